package wire

import (
	"bytes"

	"jetbus/jms/message/codec"
)

// SASLMechanisms lists the mechanisms that a server offers.
type SASLMechanisms struct{ Mechanisms []string }

// Parse reads the fields.
func (m *SASLMechanisms) Parse(f *codec.Reader) error {
	m.Mechanisms = mandatory(f, "sasl-server-mechanisms").Symbols()
	return failure(CodeSASLMechanisms, f)
}

// Append writes the performative.
func (m *SASLMechanisms) Append(b []byte) []byte {
	b, start := begin(b, CodeSASLMechanisms)
	return codec.End(codec.AppendSymbols(b, m.Mechanisms), start, 1)
}

// SASLInit is a client's choice of mechanism.
type SASLInit struct {
	Mechanism       string
	InitialResponse []byte
	Hostname        string
}

// Parse reads the fields.
func (i *SASLInit) Parse(f *codec.Reader) error {
	i.Mechanism = mandatory(f, "mechanism").Text()
	i.InitialResponse = bytes.Clone(f.Binary())
	i.Hostname = f.Text()
	return failure(CodeSASLInit, f)
}

// Append writes the performative.
func (i *SASLInit) Append(b []byte) []byte {
	b, start := begin(b, CodeSASLInit)
	b = codec.AppendSymbol(b, i.Mechanism)
	b = appendBinaryOrNull(b, i.InitialResponse)
	b = appendStringOrNull(b, i.Hostname)
	return codec.End(b, start, 3)
}

// SASLChallenge asks the client for more.
type SASLChallenge struct{ Challenge []byte }

// Parse reads the fields.
func (c *SASLChallenge) Parse(f *codec.Reader) error {
	c.Challenge = bytes.Clone(mandatory(f, "challenge").Binary())
	return failure(CodeSASLChallenge, f)
}

// Append writes the performative.
func (c *SASLChallenge) Append(b []byte) []byte {
	b, start := begin(b, CodeSASLChallenge)
	return codec.End(codec.AppendBinary(b, c.Challenge), start, 1)
}

// SASLResponse answers a challenge.
type SASLResponse struct{ Response []byte }

// Parse reads the fields.
func (r *SASLResponse) Parse(f *codec.Reader) error {
	r.Response = bytes.Clone(mandatory(f, "response").Binary())
	return failure(CodeSASLResponse, f)
}

// Append writes the performative.
func (r *SASLResponse) Append(b []byte) []byte {
	b, start := begin(b, CodeSASLResponse)
	return codec.End(codec.AppendBinary(b, r.Response), start, 1)
}

// SASLCode is how authentication ended.
type SASLCode uint8

// The codes: success, wrong credentials, and three kinds of system error.
const (
	SASLOK SASLCode = iota
	SASLAuth
	SASLSys
	SASLSysPerm
	SASLSysTemp
)

// SASLOutcome ends the SASL exchange.
type SASLOutcome struct {
	Code           SASLCode
	AdditionalData []byte
}

// Parse reads the fields.
func (o *SASLOutcome) Parse(f *codec.Reader) error {
	o.Code = SASLCode(readChoice(mandatory(f, "code"), "sasl-code", 0, uint8(SASLSysTemp)))
	o.AdditionalData = bytes.Clone(f.Binary())
	return failure(CodeSASLOutcome, f)
}

// Append writes the performative.
func (o *SASLOutcome) Append(b []byte) []byte {
	b, start := begin(b, CodeSASLOutcome)
	b = codec.AppendUbyte(b, uint8(o.Code))
	b = appendBinaryOrNull(b, o.AdditionalData)
	return codec.End(b, start, 2)
}
