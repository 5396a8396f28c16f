package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"jetbus/bridge/web/api"
	"jetbus/cmd/jetbus/internal/admin"
	"jetbus/cmd/jetbus/internal/exit"
	"jetbus/jms"
)

// peekPage is the most messages that the API gives at once.
const peekPage = 250

// browseFlags say which messages to look at.
type browseFlags struct {
	Selector selectorText `placeholder:"SELECTOR" help:"Only those that match this JMS selector, such as \"region = 'west'\"."`
	From     sequence     `placeholder:"SEQUENCE" help:"Begin at this sequence number."`
}

// browse reads up to limit messages, or with 0 all, and says where more may be.
func (f *browseFlags) browse(ctx context.Context, stdio *streams, broker *admin.Client, t target, limit count, maxBody size) (api.Messages, error) {
	if limit < 0 {
		return api.Messages{}, exit.Errorf(exit.Usage, "--count cannot be negative; 0 means all")
	}
	progress := stdio.progress()
	defer progress.clear()
	path, noun := t.messages()
	query := url.Values{"max-body": {strconv.FormatInt(int64(maxBody), 10)}}
	if f.Selector != "" {
		query.Set("selector", string(f.Selector))
	}
	for found := (api.Messages{Items: []api.Message{}, Next: uint64(f.From)}); ; {
		want := peekPage
		if limit > 0 {
			want = min(want, int(limit)-len(found.Items))
		}
		query.Set("count", strconv.Itoa(want))
		query.Set("from", strconv.FormatUint(found.Next, 10))
		var page api.Messages
		if err := broker.Do(ctx, http.MethodGet, path+"?"+query.Encode(), nil, &page); ctx.Err() != nil {
			return found, fmt.Errorf("interrupted with %s found before sequence number %d", plural(len(found.Items), noun), found.Next)
		} else if err != nil {
			return found, t.explain(ctx, broker, err)
		}
		found = api.Messages{Items: append(found.Items, page.Items...), Next: page.Next}
		if found.Next == 0 || (limit > 0 && len(found.Items) >= int(limit)) {
			return found, nil
		}
		progress.set("%s found before sequence number %d", plural(len(found.Items), noun), found.Next)
	}
}

// browsed closes a report of messages.
func (r *report) browsed(t target, f *browseFlags, found api.Messages) {
	switch _, noun := t.messages(); {
	case found.Next != 0:
		r.line("For more, add --from %d.", found.Next)
	case len(found.Items) > 0:
	case f.Selector != "" || f.From != 0:
		r.line("There are no such %ss in %v.", noun, t)
	default:
		r.line("There are no %ss in %v.", noun, t)
	}
}

type peekName struct {
	Address string `arg:"" predictor:"holder" help:"A queue, or a subscription as TOPIC::NAME or TOPIC/Subscriptions/NAME. With /$$DeadLetterQueue after it, its dead letters. /topic/NAME is what is scheduled on a topic."`
}

func (n peekName) target() (target, error) { return parseTarget(n.Address, jms.Queue) }

type peekCommand struct {
	entityFlags[peekName]
	browseFlags
	Count   count `default:"10" placeholder:"N" help:"Show up to this many, or with 0 all (default ${default})."`
	MaxBody size  `default:"64KiB" placeholder:"SIZE" help:"Cut each body short at this size (default ${default})."`
}

// Run neither locks a message nor counts as its delivery.
func (c *peekCommand) Run(ctx context.Context, stdio *streams) error {
	broker, t, err := c.open()
	if err != nil {
		return err
	}
	found, err := c.browse(ctx, stdio, broker, t, c.Count, c.MaxBody)
	if err != nil {
		return err
	}
	return c.print(stdio, found.Items, func(r *report) {
		for i := range found.Items {
			r.message(&found.Items[i])
		}
		r.browsed(t, &c.browseFlags, found)
	})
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
	if m.Priority != nil && *m.Priority != defaultPriority {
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
