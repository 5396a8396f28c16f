package selector

import (
	"sync"

	"jetbus/jms/message"
)

// renderedIDs holds a message's ids as text during one evaluation. They are
// pooled and not kept per selector, where one message with a huge id would
// leave a huge buffer in every subscription.
type renderedIDs struct {
	// buf holds the ids that are not in the message as they stand.
	buf                    []byte
	messageID, correlation value
	initial                [256]byte
}

var idPool = sync.Pool{New: func() any {
	ids := new(renderedIDs)
	ids.buf = ids.initial[:0]
	return ids
}}

// id renders each id once, however many terms name it.
func (e *evaluator) id(field op, v *message.View) value {
	if e.ids == nil {
		e.ids = idPool.Get().(*renderedIDs)
	}
	ids := e.ids
	if field == opMessageID {
		if ids.messageID.Type == message.NullField {
			ids.messageID, ids.buf = v.MessageID(ids.buf)
		}
		return ids.messageID
	}
	if ids.correlation.Type == message.NullField {
		ids.correlation, ids.buf = v.CorrelationID(ids.buf)
	}
	return ids.correlation
}

func (e *evaluator) release() {
	if ids := e.ids; ids != nil {
		ids.buf, ids.messageID, ids.correlation = ids.buf[:0], value{}, value{}
		idPool.Put(ids)
	}
}
