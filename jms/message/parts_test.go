package message_test

import (
	"reflect"
	"testing"
	"time"

	"github.com/Azure/go-amqp"

	"jetbus/jms/message"
)

func TestPartsKeepTheMessage(t *testing.T) {
	want := amqp.Message{
		Header:                &amqp.MessageHeader{Durable: true, Priority: 7, TTL: time.Minute},
		Annotations:           amqp.Annotations{"a": "b", int64(1): true},
		Properties:            &amqp.MessageProperties{MessageID: uint64(3), GroupID: new(""), GroupSequence: new(uint32(0))},
		ApplicationProperties: map[string]any{"n": int32(1), "null": nil},
		Data:                  [][]byte{[]byte("one"), []byte("two")},
		Footer:                amqp.Annotations{"f": "g"},
	}
	encoded, err := want.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	whole := message.PartsOf(encoded)
	inPieces := message.PartsOf(whole.Append(nil))
	var got amqp.Message
	if err := got.UnmarshalBinary(inPieces.Encode()); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v and the error %v, want %+v", got, err, want)
	}
}
