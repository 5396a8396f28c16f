package selector_test

import (
	"testing"
	"unicode/utf8"

	"jetbus/internal/fuzztest"
	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
	"jetbus/jms/selector"
)

func FuzzSelector(f *testing.F) {
	seed := sections{
		header:      []any{true, uint8(7)},
		annotations: codec.Map{{Key: codec.Symbol("x-opt-delivery-time"), Value: int64(5)}},
		fields:      fields{messageID: codec.UUID{1}, userID: []byte("u"), subject: "car", correlationID: "x", groupID: "g"},
		props:       props{"a": int32(1000), "b": true, "f": float32(1), "d": 2.5, "s": "größe"},
	}.encode()
	for _, text := range []string{
		"JMSCorrelationID = 'x' AND (a + 1) * -f / 0x1F % d >= 7E3 OR NOT b",
		`"s" NOT LIKE '%ö_!%' ESCAPE '!' /* c */ AND s IN ('it''s', '') -- d`,
		"JMSMessageID LIKE 'ID:%' AND JMSPriority NOT BETWEEN 017 AND 9L AND JMSXUserID IS NOT NULL",
		"JMSDeliveryTime > JMSTimestamp - JMSExpiration + JMSXGroupSeq OR JMSType = JMSDeliveryMode",
		"b AND JMSCorrelationID IN ('x')",
		converting + hyphenated + "a-b OR -s * '1.5' BETWEEN a AND JMSType",
	} {
		f.Add(text, seed)
	}
	for text := range refusals {
		f.Add(text, seed)
	}
	f.Fuzz(func(t *testing.T, text string, encoded []byte) {
		fuzztest.LimitAllocation(t, len(text)+len(encoded))
		s, err := selector.Compile(text)
		if err != nil {
			if jms.CodeOf(err) != jms.Invalid || !utf8.ValidString(err.Error()) {
				t.Fatalf("unfit error %q", err)
			}
			return
		}
		m, err := message.Parse(encoded)
		if err != nil {
			return
		}
		arrived, stored := m.View(), message.ViewOf(encoded, nil, 0)
		matched := s.Matches(&arrived)
		if s.Matches(&arrived) != matched || s.Matches(&stored) != matched {
			t.Fatal("views of one message disagree")
		}
		if why := s.Miss(&stored); (why == "") != matched || !utf8.ValidString(why) {
			t.Fatalf("matched is %v, but the explanation is %q", matched, why)
		}
		if want, ok := s.CorrelationID(); ok && matched {
			if got, _ := stored.CorrelationID(nil); got.Type != message.StringField || string(got.Text) != want {
				t.Fatalf("matched correlation id %q, but demands %q", got.Text, want)
			}
		}
	})
}
