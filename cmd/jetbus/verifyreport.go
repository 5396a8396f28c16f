package main

import (
	"fmt"
	"strings"

	"jetbus"
)

// Text for people is cut short at so many of a kind. JSON has all.
const (
	maxRanges = 8
	maxLines  = 20
)

func describeStore(r *report, found *jetbus.StoreReport, salvage string) {
	if found.Node != "" {
		r.line("This is the node %s of a cluster. Other nodes may have later records.", found.Node)
	}
	for i := range found.Namespaces {
		describeJournal(r, &found.Namespaces[i])
	}
	for _, s := range found.Streams {
		r.line("The NATS stream %s is %s.", s.Name, soundness(len(s.Flaws) > 0))
		someLines(r, s.Flaws)
	}
	switch {
	case salvage == "":
		return
	case len(found.Streams) > 0 && found.Node != "":
		r.line("The NATS streams are the cluster's, and are left out of the salvage.")
	case len(found.Streams) > 0:
		r.line("The NATS streams are copied as they are.")
	}
	r.line("Wrote the salvage. Serve it with: jetbus serve --data %s", salvage)
}

func soundness(damaged bool) string {
	if damaged {
		return "damaged"
	}
	return "sound"
}

func describeJournal(r *report, ns *jetbus.NamespaceReport) {
	holds := fmt.Sprintf("%s in %d queues, topics and subscriptions", plural(ns.Messages, "message"), ns.Entities)
	if ns.Entities == 1 {
		holds = plural(ns.Messages, "message") + " in 1 queue or topic"
	}
	if ns.Damaged {
		r.line("The namespace %s is damaged. A salvage has %s.", ns.Namespace, holds)
	} else {
		r.line("The namespace %s is sound: %s, with %s.", ns.Namespace, plural(ns.Records.To+1-ns.Records.From, "record"), holds)
	}
	if ns.TornBytes > 0 {
		r.line("  A crash tore its last write, of %s. That was never confirmed, and the next start drops it.", plural(ns.TornBytes, "byte"))
	}
	if ns.Behind > 0 {
		r.line("  This replica lacks the last %s that the node saw stored.", plural(ns.Behind, "record"))
	}
	someLines(r, ns.Flaws)
	someLines(r, damageLines(ns))
	someLines(r, lossLines(ns))
	if ns.Damaged && !affected(ns) {
		r.line("  Nothing is known to be lost.")
	}
}

func affected(ns *jetbus.NamespaceReport) bool {
	for _, d := range ns.Damage {
		if len(d.Held) > 0 {
			return true
		}
	}
	return len(ns.Losses) > 0 || ns.Behind > 0
}

func damageLines(ns *jetbus.NamespaceReport) (lines []string) {
	for _, d := range ns.Damage {
		line := fmt.Sprintf("Record %s", d.Records)
		if !d.After.IsZero() {
			line += ", stored after " + d.After.Local().Format(toTheMillisecond)
		}
		if !d.Before.IsZero() {
			line += ", before " + d.Before.Local().Format(toTheMillisecond)
		}
		lines = append(lines, line+": "+d.Cause+".")
		if len(d.Held) == 0 {
			lines = append(lines, "  It held only garbage.")
		}
		for _, held := range d.Held {
			lines = append(lines, fmt.Sprintf("  It held %s%s.", held, consequences[string(held)]))
		}
	}
	return lines
}

// consequences are those that no entity's own line shows.
var consequences = map[string]string{
	"operations":              ". Whatever they sent, settled, created or changed is undone",
	"a page of entities":      ". Queues, topics and subscriptions may be missing, or have older settings",
	"a page of duplicate ids": ". A message that is sent again may pass for new",
	"a page of bookmarks":     ". A route may read its stream from an earlier place",
}

const toTheMillisecond = "2006-01-02T15:04:05.000Z07:00"

// lossLines puts what is certain first.
func lossLines(ns *jetbus.NamespaceReport) []string {
	var certain, possible []string
	for _, l := range ns.Losses {
		name := fmt.Sprintf("%s %q: ", l.Kind, l.Entity)
		if len(l.Missing) > 0 {
			certain = append(certain, name+"missing are the messages "+listed(l.Missing))
		}
		for _, note := range l.Notes {
			certain = append(certain, name+note)
		}
		if len(l.MayBeMissing) > 0 {
			possible = append(possible, name+"may be missing the messages "+listed(l.MayBeMissing))
		}
		if len(l.MayComeBack) > 0 {
			possible = append(possible, name+"keeps messages that may have been settled, among "+listed(l.MayComeBack))
		}
	}
	return append(certain, possible...)
}

func listed[Range any](items []Range) string {
	var texts []string
	for _, item := range items[:min(len(items), maxRanges)] {
		texts = append(texts, fmt.Sprint(item))
	}
	if len(items) > maxRanges {
		texts = append(texts, fmt.Sprintf("and %d more ranges", len(items)-maxRanges))
	}
	return strings.Join(texts, ", ")
}

func someLines(r *report, lines []string) {
	for _, line := range lines[:min(len(lines), maxLines)] {
		r.line("  %s", line)
	}
	if len(lines) > maxLines {
		r.line("  ... and %s more, which --json has", plural(len(lines)-maxLines, "line"))
	}
}
