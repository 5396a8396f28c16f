package textual

import (
	"sync"

	"jetbus/jms/message"
)

// largeStructure is the size from which a map or a stream takes its turn.
const largeStructure = 64 << 10

// decoding lets one large map or stream be taken apart at a time. Its values take over ten times
// their bytes, and up to a second, so many at once could have all the memory and every core.
var decoding sync.Mutex

func takeTurn(body []byte) (done func()) {
	if len(body) < largeStructure {
		return func() {}
	}
	decoding.Lock()
	return decoding.Unlock
}

// JSON returns a map or a stream as JSON, and otherwise nil. Reshape, if set, has the value first.
func JSON(body message.Body, reshape func(any) any) []byte {
	if body.Type != message.MapBody && body.Type != message.StreamBody {
		return nil
	}
	defer takeTurn(body.Data)()
	value, ok := body.Structure()
	if !ok {
		return nil
	}
	if reshape != nil {
		value = reshape(value)
	}
	return message.AppendJSON(nil, value)
}
