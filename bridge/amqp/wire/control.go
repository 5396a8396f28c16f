package wire

import "jetbus/jms/message/codec"

// Control is the body of a message to a transaction coordinator.
type Control struct {
	// Code is CodeDeclare or CodeDischarge.
	Code Code
	// Global says that a declare has a global-id, and so asks for a distributed transaction.
	Global bool
	// TxnID and Fail belong to discharge. The id aliases the body.
	TxnID []byte
	Fail  bool
}

// ParseControl reads the value of an amqp-value section.
func ParseControl(value []byte) (Control, error) {
	r := codec.NewReader(value)
	code, f := enterOneOf(&r, CodeDeclare, CodeDischarge)
	c := Control{Code: code}
	switch code {
	case CodeDeclare:
		c.Global = !f.Null()
	case CodeDischarge:
		c.TxnID, c.Fail = mandatory(&f, "txn-id").Binary(), f.Bool()
	}
	if r.End(&f); r.Err() != nil {
		return c, Errorf(DecodeError, "a message to a coordinator must be a declare or a discharge: %v", r.Err())
	}
	return c, nil
}

// Append writes the value.
func (c *Control) Append(b []byte) []byte {
	b, start := begin(b, c.Code)
	if c.Code == CodeDischarge {
		return codec.End(codec.AppendBool(codec.AppendBinary(b, c.TxnID), c.Fail), start, 2)
	}
	if c.Global {
		return codec.End(codec.AppendBinary(b, c.TxnID), start, 1)
	}
	return codec.End(b, start, 0)
}
