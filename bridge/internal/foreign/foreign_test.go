package foreign_test

import (
	"testing"

	"jetbus/bridge/internal/foreign"
)

func TestOtherOpeningsAreNotBlamedOnAnotherBroker(t *testing.T) {
	for _, opening := range []string{
		"", "\x00\x00", "AMQP", "AMQP\x00\x01\x00\x00", "AMQP\x02\x01\x00\x00", "AMQP\x03\x01\x00\x00",
		"CONNECT\n", "GET / HT", "\x16\x03\x01\x02\x00\x01\x00\x01",
	} {
		if err := foreign.Refusal(opening); err != nil {
			t.Errorf("%q: %v", opening, err)
		}
	}
}
