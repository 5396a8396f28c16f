package wire

import (
	"fmt"
	"strings"

	"jetbus/jms/message/codec"
)

// Code is the numeric descriptor of a composite type.
type Code uint8

// The composite types.
const (
	CodeOpen        Code = 0x10
	CodeBegin       Code = 0x11
	CodeAttach      Code = 0x12
	CodeFlow        Code = 0x13
	CodeTransfer    Code = 0x14
	CodeDisposition Code = 0x15
	CodeDetach      Code = 0x16
	CodeEnd         Code = 0x17
	CodeClose       Code = 0x18
	CodeError       Code = 0x1d

	CodeReceived Code = 0x23
	CodeAccepted Code = 0x24
	CodeRejected Code = 0x25
	CodeReleased Code = 0x26
	CodeModified Code = 0x27
	CodeSource   Code = 0x28
	CodeTarget   Code = 0x29

	CodeCoordinator        Code = 0x30
	CodeDeclare            Code = 0x31
	CodeDischarge          Code = 0x32
	CodeDeclared           Code = 0x33
	CodeTransactionalState Code = 0x34

	CodeSASLMechanisms Code = 0x40
	CodeSASLInit       Code = 0x41
	CodeSASLChallenge  Code = 0x42
	CodeSASLResponse   Code = 0x43
	CodeSASLOutcome    Code = 0x44
)

var codeNames = [256]string{
	CodeOpen: "open", CodeBegin: "begin", CodeAttach: "attach", CodeFlow: "flow", CodeTransfer: "transfer",
	CodeDisposition: "disposition", CodeDetach: "detach", CodeEnd: "end", CodeClose: "close", CodeError: "error",
	CodeReceived: "received", CodeAccepted: "accepted", CodeRejected: "rejected", CodeReleased: "released",
	CodeModified: "modified", CodeSource: "source", CodeTarget: "target",
	CodeCoordinator: "coordinator", CodeDeclare: "declare", CodeDischarge: "discharge",
	CodeDeclared: "declared", CodeTransactionalState: "transactional-state",
	CodeSASLMechanisms: "sasl-mechanisms", CodeSASLInit: "sasl-init", CodeSASLChallenge: "sasl-challenge",
	CodeSASLResponse: "sasl-response", CodeSASLOutcome: "sasl-outcome",
}

func (c Code) String() string { return codeNames[c] }

// Symbol returns the symbolic form of the descriptor.
func (c Code) Symbol() string { return "amqp:" + c.String() + ":list" }

var codeOfSymbol = func() map[string]Code {
	codes := map[string]Code{}
	for code, name := range codeNames {
		if name != "" {
			codes[Code(code).Symbol()] = Code(code)
		}
	}
	return codes
}()

// enter reads a composite's descriptor, in either form, and enters its fields.
func enter(r *codec.Reader) (Code, codec.Reader) {
	number, symbol := r.Descriptor()
	code := Code(number)
	switch {
	case r.Err() != nil:
	case symbol != nil:
		if code = codeOfSymbol[string(symbol)]; code == 0 {
			r.Fail(fmt.Errorf("descriptor %.64q is unknown", symbol))
		}
	case uint64(code) != number || codeNames[code] == "":
		r.Fail(fmt.Errorf("descriptor 0x%x is unknown", number))
	}
	return code, r.List()
}

// enterOneOf enters a composite that must be of one of the wanted types.
func enterOneOf(r *codec.Reader, wanted ...Code) (Code, codec.Reader) {
	code, fields := enter(r)
	names := make([]string, len(wanted))
	for i, w := range wanted {
		if code == w {
			return code, fields
		}
		names[i] = w.String()
	}
	r.Fail(fmt.Errorf("expected %s, found %s", strings.Join(names, " or "), code))
	return 0, codec.Reader{}
}

// begin opens a composite, which [codec.End] closes.
func begin(b []byte, code Code) (_ []byte, start int) {
	return codec.BeginList(codec.AppendDescriptor(b, uint64(code)))
}

// failure returns what went wrong in reading a performative, if anything did.
func failure(code Code, fields *codec.Reader) error {
	if err := fields.Err(); err != nil {
		return Errorf(DecodeError, "cannot decode %s: %v", code, err)
	}
	return nil
}
