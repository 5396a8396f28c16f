package message_test

import (
	"slices"
	"testing"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

func TestChangedFieldsReachEveryReader(t *testing.T) {
	changes := message.MergeChanges(
		message.NewChanges(nil, entry("k", "v"),
			message.FieldChange{Place: message.SubjectPlace, Value: "older"},
			message.FieldChange{Place: message.GroupIDPlace, Value: "group"}),
		message.NewChanges(nil, nil,
			message.FieldChange{Place: message.SubjectPlace, Value: "newer"},
			message.FieldChange{Place: message.CorrelationIDPlace, Value: "request"},
			message.FieldChange{Place: message.ToPlace}))
	for replyTo, fields := range map[string][]byte{
		"":     nil,
		"kept": section(properties, []any{nil, nil, "removed", "sent", "kept"}),
	} {
		d := jms.Delivery{Encoded: slices.Concat(fields, section(value, "body")), Changes: changes}
		head, tail := message.Outgoing(nil, &d, 0)
		out, err := message.Parse(append(head, tail...))
		if err != nil {
			t.Fatal(err)
		}
		for _, got := range []message.Received{message.Read(&d), message.Read(&jms.Delivery{Encoded: out.Encoded()})} {
			p := got.Properties
			equal(t, "fields", []string{p.To, p.Subject, p.ReplyTo, p.CorrelationID.JMSCorrelationID(), p.GroupID},
				[]string{"", "newer", replyTo, "request", "group"})
		}
		v := message.ViewOf(d.Encoded, changes, 0)
		equal(t, "subject", v.Subject(), stringField("newer"))
		equal(t, "property", v.Property("k"), stringField("v"))
		correlation, group, _ := v.Keys()
		equal(t, "keys", []uint32{correlation, group}, []uint32{message.Key([]byte("request")), message.Key([]byte("group"))})
	}
}

func TestViewEndsAGroupAsTheMessageDoes(t *testing.T) {
	for group, want := range map[any]bool{"g": true, nil: false} {
		_, _, ends := viewOf(t, section(properties, []any{10: group, 11: ^uint32(0)})).Keys()
		equal(t, "ends", ends, want)
	}
}

func TestAnEmptySessionIDIsOne(t *testing.T) {
	for group, want := range map[any]bool{"g": true, "": true, nil: false} {
		_, ok := viewOf(t, section(properties, []any{10: group})).SessionID()
		equal(t, "has a session", ok, want)
	}
}

func TestRawMessageID(t *testing.T) {
	for _, c := range []struct {
		sent any
		want []byte
	}{
		{nil, nil}, {"", nil}, {[]byte{}, nil}, {"id", []byte("id")}, {uint64(7), codec.AppendUlong(nil, 7)},
	} {
		equal(t, "id", viewOf(t, section(properties, []any{c.sent})).RawMessageID(), c.want)
	}
	equal(t, "without the section", viewOf(t, section(value, "body")).RawMessageID(), nil)
}

func TestOnlyTheServiceBusAnnotationSchedules(t *testing.T) {
	for _, c := range []struct {
		name codec.Symbol
		at   codec.Timestamp
		want bool
	}{
		{"x-opt-scheduled-enqueue-time", 5, true}, {"x-opt-scheduled-enqueue-time", 0, false}, {"x-opt-delivery-time", 5, false},
	} {
		m, err := message.Parse(section(annotations, entry(c.name, c.at)))
		if err != nil {
			t.Fatal(err)
		}
		equal(t, string(c.name), m.Scheduled(), c.want)
	}
}
