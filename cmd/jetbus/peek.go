package main

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"jetbus/bridge/web/api"
	"jetbus/jms"
	"jetbus/jms/message"
)

type peekName struct {
	Address string `arg:"" predictor:"holder" help:"A queue, or a subscription as TOPIC::NAME or TOPIC/Subscriptions/NAME. With /$$DeadLetterQueue after it, its dead letters. /topic/NAME is what is scheduled on a topic."`
}

func (n peekName) target() (target, error) { return parseTarget(n.Address, jms.Queue) }

type peekCommand struct {
	entityFlags[peekName]
	browseFlags
	Count   int  `default:"10" placeholder:"N" help:"Show up to this many, or with 0 all (default ${default})."`
	MaxBody size `default:"64KiB" placeholder:"SIZE" help:"Cut each body short at this size (default ${default})."`
}

// Run neither locks a message nor counts as its delivery.
func (c *peekCommand) Run(ctx context.Context, stdio *streams) error {
	broker, t, err := c.open()
	if err != nil {
		return err
	}
	b := browsing{browseFlags: c.browseFlags, in: t, limit: c.Count, maxBody: c.MaxBody}
	return b.print(ctx, stdio, broker, c.JSON, func(r *report, page []api.Message) {
		for i := range page {
			r.message(&page[i])
		}
	}, b.conclude)
}

func (r *report) message(m *api.Message) {
	r.line("#%d  %s, enqueued %s, delivered %s, %v", m.Sequence, m.State, instant(m.Enqueued), plural(int(m.DeliveryCount), "time"), size(m.Size))
	var t table
	for _, header := range [][2]string{
		{"message id", m.MessageID}, {"correlation id", m.CorrelationID}, {"to", m.To}, {"reply to", m.ReplyTo},
		{"type", m.Type}, {"content type", m.ContentType}, {"group", m.GroupID}, {"due", instant(m.Due)}, {"expires", instant(m.Expires)},
	} {
		if header[1] != "" {
			t.add(header[0], header[1])
		}
	}
	if m.Priority != nil && *m.Priority != message.DefaultPriority {
		t.add("priority", strconv.Itoa(int(*m.Priority)))
	}
	for _, property := range describeProperties(m.Properties) {
		t.add("property", property)
	}
	r.table("  ", t)
	// The bar keeps a body from passing for a header or for another message.
	for line := range strings.Lines(bodyText(m)) {
		r.line("  | %s", strings.TrimSuffix(line, "\n"))
	}
	if m.Truncated {
		r.line("  (cut short: raise --max-body)")
	}
	r.line("")
}

// describeProperties writes each value as JSON, so that the text "5" and the number 5, which a filter tells apart, look different.
func describeProperties(object json.RawMessage) (each []string) {
	var properties map[string]json.RawMessage
	_ = json.Unmarshal(object, &properties) // there may be none
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		each = append(each, name+" = "+readableJSON(properties[name]))
	}
	return each
}

// readableJSON undoes the escapes that only a web page needs.
func readableJSON(text json.RawMessage) string {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // it was part of a valid answer
	line, _ := marshal(value, "")
	return string(line)
}

func bodyText(m *api.Message) string {
	switch {
	case m.Text != nil:
		return *m.Text
	case m.Value != nil:
		return readableJSON(m.Value)
	}
	return string(m.Bytes)
}
