package message_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

func parse(t *testing.T, sections ...[]byte) *message.Message {
	t.Helper()
	m, err := message.Parse(slices.Concat(sections...))
	if err != nil {
		t.Fatal(err)
	}
	return &m
}

func TestDeliveryTime(t *testing.T) {
	const now = 1000
	for _, test := range []struct {
		section uint64
		name    string
		value   any
		want    jms.Time
	}{
		{application, "AMQ_SCHEDULED_DELAY", int64(500), 1500},
		{application, "AMQ_SCHEDULED_DELAY", int32(500), 1500},
		{application, "AMQ_SCHEDULED_DELAY", " 500 ", 1500},
		{application, "AMQ_SCHEDULED_DELAY", int64(-5), now},
		{application, "AMQ_SCHEDULED_DELAY", nil, now},
		{application, "AMQ_SCHEDULED_DELAY", int64(math.MaxInt64), now + 253402300799999},
		{application, "_AMQ_SCHED_DELIVERY", int64(7000), 7000},
		{application, "_AMQ_SCHED_DELIVERY", int64(7), now},
		{application, "AMQ_SCHEDULED_TIME", "7000", 7000},
		{application, "AMQ_SCHEDULED_REPEAT", int32(0), now},
		{annotations, "x-opt-delivery-delay", uint32(500), 1500},
		{annotations, "x-opt-delivery-time", codec.Timestamp(7000), 7000},
	} {
		equal(t, test.name, parse(t, section(test.section, entry(test.name, test.value))).DeliveryTime(now), test.want)
	}
}

func TestAScheduleThatCannotBeKeptIsRefused(t *testing.T) {
	for _, test := range []struct {
		section uint64
		name    string
		value   any
		code    jms.Code
	}{
		{application, "AMQ_SCHEDULED_CRON", "0 * * * *", jms.NotImplemented},
		{application, "AMQ_SCHEDULED_REPEAT", int32(-1), jms.NotImplemented},
		{application, "AMQ_SCHEDULED_PERIOD", int64(10), jms.NotImplemented},
		{annotations, "x-opt-delivery-cron", "0 * * * *", jms.NotImplemented},
		{application, "AMQ_SCHEDULED_DELAY", "5s", jms.Invalid},
		{annotations, "x-opt-delivery-time", []any{}, jms.Invalid},
	} {
		_, err := message.Parse(section(test.section, entry(test.name, test.value)))
		if err == nil || jms.CodeOf(err) != test.code || !strings.Contains(err.Error(), test.name) {
			t.Errorf("%s = %v gives %v, want code %d and the name", test.name, test.value, err, test.code)
		}
	}
}

func TestADelayIsNotPassedOn(t *testing.T) {
	m := parse(t, section(application, codec.Map{{Key: "AMQ_SCHEDULED_DELAY", Value: int64(5)}, {Key: "kept", Value: "v"}}))
	later := message.MergeChanges(m.ArrivalChanges(), message.NewChanges(nil, entry("added", "w")))
	head, tail := message.Outgoing(nil, &jms.Delivery{Encoded: m.Encoded(), Changes: later}, 0)
	got := message.Read(&jms.Delivery{Encoded: slices.Concat(head, tail)})
	equal(t, "properties", len(applicationOf(&got)), 2)
	equal(t, "the next hop's delivery time", parse(t, head, tail).DeliveryTime(1000), jms.Time(1000))
}

func TestKeysAreThoseOfTheTextThatASelectorSees(t *testing.T) {
	for _, id := range []any{"plain", "ID:x", "ID:AMQP_ULONG:7", uint64(7), []byte{1, 0xab}, codec.UUID{1}, codec.Symbol("s"), nil} {
		correlation, _, _ := parse(t, section(properties, []any{nil, nil, nil, nil, nil, id})).Keys()
		equal(t, "key", correlation, message.Key([]byte(message.ID(codec.AppendValue(nil, id)).JMSCorrelationID())))
	}
	equal(t, "the stored form", message.Key([]byte("123456789")), uint32(0xcbf43926))
}

func TestADuplicateIDIsTheSameAsTextAndAsBytes(t *testing.T) {
	for _, id := range []any{"id", []byte("id")} {
		equal(t, "id", parse(t, section(application, entry("_AMQ_DUPL_ID", id))).DuplicateID(), []byte("id"))
	}
	equal(t, "a null", len(parse(t, section(application, entry("_AMQ_DUPL_ID", nil))).DuplicateID()), 0)
}
