package servicebus

import (
	"math"

	"jetbus/bridge/amqp"
	"jetbus/jms"
	"jetbus/jms/message/codec"
)

// .NET counts time in ticks of 100 ns, from the year 1.
const (
	ticksPerMillisecond = 10_000
	ticksAtUnixEpoch    = 621355968000000000
)

// decode returns the value of a [codec.Raw], or nil if it has none. Any other value is its own.
func decode(value any) any {
	if raw, ok := value.(codec.Raw); ok {
		r := codec.NewReader(raw)
		return r.Value()
	}
	return value
}

// integerOf takes an integer of any type, since the SDKs do not agree on them.
func integerOf(value any) (int64, bool) {
	switch v := value.(type) {
	case int8:
		return int64(v), true
	case int16:
		return int64(v), true
	case int32:
		return int64(v), true
	case int64:
		return v, true
	case uint8:
		return int64(v), true
	case uint16:
		return int64(v), true
	case uint32:
		return int64(v), true
	case uint64:
		return int64(v), v <= math.MaxInt64
	default:
		return 0, false
	}
}

// uuidOf returns a lock token as $management carries it.
func uuidOf(token jms.LockToken) codec.UUID { return swapGUID(amqp.DeliveryTag(token)) }

func tokenOf(id codec.UUID) jms.LockToken { return amqp.LockToken(swapGUID(id)) }

// swapGUID converts either way between a UUID and the bytes of a .NET GUID,
// which is what the SDKs take a delivery tag for.
func swapGUID(b [16]byte) [16]byte {
	b[0], b[1], b[2], b[3], b[4], b[5], b[6], b[7] = b[3], b[2], b[1], b[0], b[5], b[4], b[7], b[6]
	return b
}
