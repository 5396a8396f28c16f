package message_test

import (
	"reflect"
	"testing"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

func TestOnlyAMessageThatNoLongerExpiresLosesItsAbsoluteExpiry(t *testing.T) {
	sent := message.Properties{Subject: "before", AbsoluteExpiry: 5000, GroupID: "after"}
	m, err := (&message.Draft{Properties: sent}).Build()
	if err != nil {
		t.Fatal(err)
	}
	for _, expires := range []jms.Time{5000, 0} {
		changes := message.NewChanges(nil, codec.Map{{Key: "k", Value: "v"}})
		head, tail := message.Outgoing(nil, &jms.Delivery{Encoded: m.Encoded(), Changes: changes, Expires: expires}, 1000)
		want := message.Read(&jms.Delivery{Encoded: m.Encoded()}).Properties
		want.AbsoluteExpiry = expires
		if got := message.Read(&jms.Delivery{Encoded: append(head, tail...)}).Properties; !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
