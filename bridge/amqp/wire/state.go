package wire

import (
	"fmt"

	"jetbus/jms/message/codec"
)

// State is a delivery state of any type. The zero State is none.
type State struct {
	// Code is the type, which decides the fields that count. For a
	// transactional state it is that of the outcome inside, if there is one.
	Code Code
	// Transactional wraps the outcome in a transactional-state.
	Transactional bool
	// TxnID belongs to transactional-state and declared. It aliases the frame.
	TxnID []byte

	// Error belongs to rejected.
	Error *Error

	// These belong to modified.
	DeliveryFailed     bool
	UndeliverableHere  bool
	MessageAnnotations Map

	// These belong to received.
	SectionNumber uint32
	SectionOffset uint64
}

// Terminal reports whether the state is one of the four outcomes of a message.
func (s *State) Terminal() bool { return s.Code >= CodeAccepted && s.Code <= CodeModified }

func (s *State) read(r *codec.Reader) {
	*s = State{}
	s.readInto(r)
}

func (s *State) readInto(r *codec.Reader) {
	if r.Null() {
		return
	}
	code, f := enter(r)
	s.Code = code
	switch {
	case code == CodeAccepted || code == CodeReleased:
	case code == CodeRejected:
		s.Error = readError(&f)
	case code == CodeModified:
		s.DeliveryFailed, s.UndeliverableHere, s.MessageAnnotations = f.Bool(), f.Bool(), readMap(&f)
	case code == CodeReceived:
		s.SectionNumber, s.SectionOffset = f.Uint(), f.Ulong()
	case code == CodeDeclared:
		s.TxnID = mandatory(&f, "txn-id").Binary()
	case code == CodeTransactionalState && !s.Transactional:
		s.Code, s.Transactional, s.TxnID = 0, true, mandatory(&f, "txn-id").Binary()
		s.readInto(&f)
	default:
		r.Fail(fmt.Errorf("%s is not a delivery state here", code))
	}
	r.End(&f)
}

func (s *State) append(b []byte) []byte {
	if !s.Transactional {
		return s.appendPlain(b)
	}
	b, start := begin(b, CodeTransactionalState)
	return codec.End(s.appendPlain(codec.AppendBinary(b, s.TxnID)), start, 2)
}

func (s *State) appendPlain(b []byte) []byte {
	if s.Code == 0 {
		return codec.AppendNull(b)
	}
	b, start := begin(b, s.Code)
	switch s.Code {
	case CodeRejected:
		return codec.End(s.Error.append(b), start, 1)
	case CodeModified:
		b = codec.AppendBool(codec.AppendBool(b, s.DeliveryFailed), s.UndeliverableHere)
		return codec.End(s.MessageAnnotations.append(b), start, 3)
	case CodeReceived:
		return codec.End(codec.AppendUlong(codec.AppendUint(b, s.SectionNumber), s.SectionOffset), start, 2)
	case CodeDeclared:
		return codec.End(codec.AppendBinary(b, s.TxnID), start, 1)
	default:
		return append(b[:start], emptyList)
	}
}

// emptyList is the encoding list0, which is how clients write accepted and
// released, and so the one that all of them are known to read.
const emptyList = 0x45
