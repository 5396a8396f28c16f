package wire

import (
	"bytes"
	"slices"

	"jetbus/jms/message/codec"
)

// Values of a terminus's symbolic fields.
const (
	ExpiryNever      = "never"
	DistributionCopy = "copy"
)

// Terminus is what a source and a target have in common.
type Terminus struct {
	// Address is empty if it is null.
	Address string
	// Durable is zero if nothing of the terminus is to be kept.
	Durable uint32
	// ExpiryPolicy is empty for the default, session-end.
	ExpiryPolicy          string
	Timeout               uint32
	Dynamic               bool
	DynamicNodeProperties Map
	Capabilities          []string
}

// Has reports whether the terminus lists a capability.
func (t *Terminus) Has(capability string) bool { return slices.Contains(t.Capabilities, capability) }

// read reads the six fields that both kinds start with.
func (t *Terminus) read(f *codec.Reader) {
	t.Address = f.Text()
	t.Durable = f.Uint()
	t.ExpiryPolicy = f.Text()
	t.Timeout = f.Uint()
	t.Dynamic = f.Bool()
	t.DynamicNodeProperties = readMap(f)
}

func (t *Terminus) append(b []byte) []byte {
	b = appendStringOrNull(b, t.Address)
	b = codec.AppendUint(b, t.Durable)
	b = appendSymbolOrNull(b, t.ExpiryPolicy)
	b = codec.AppendUint(b, t.Timeout)
	b = codec.AppendBool(b, t.Dynamic)
	return t.DynamicNodeProperties.append(b)
}

// Source is where a link's messages come from.
type Source struct {
	Terminus
	DistributionMode string
	Filter           Map
	DefaultOutcome   State
	Outcomes         []string
}

func readSource(r *codec.Reader) *Source {
	if r.Null() {
		return nil
	}
	_, f := enterOneOf(r, CodeSource)
	s := new(Source)
	s.read(&f)
	s.DistributionMode = f.Text()
	s.Filter = readMap(&f)
	s.DefaultOutcome.read(&f)
	s.DefaultOutcome.TxnID = bytes.Clone(s.DefaultOutcome.TxnID)
	s.Outcomes = f.Symbols()
	s.Capabilities = f.Symbols()
	r.End(&f)
	return s
}

func (s *Source) append(b []byte) []byte {
	if s == nil {
		return codec.AppendNull(b)
	}
	b, start := begin(b, CodeSource)
	b = s.Terminus.append(b)
	b = appendSymbolOrNull(b, s.DistributionMode)
	b = s.Filter.append(b)
	b = s.DefaultOutcome.append(b)
	b = codec.AppendSymbols(b, s.Outcomes)
	b = codec.AppendSymbols(b, s.Capabilities)
	return codec.End(b, start, 11)
}

// Target is where a link's messages go.
type Target struct {
	Terminus
	// Coordinator marks a transaction coordinator, which has only capabilities.
	Coordinator bool
}

func readTarget(r *codec.Reader) *Target {
	if r.Null() {
		return nil
	}
	code, f := enterOneOf(r, CodeTarget, CodeCoordinator)
	t := &Target{Coordinator: code == CodeCoordinator}
	if !t.Coordinator {
		t.read(&f)
	}
	t.Capabilities = f.Symbols()
	r.End(&f)
	return t
}

func (t *Target) append(b []byte) []byte {
	if t == nil {
		return codec.AppendNull(b)
	}
	if t.Coordinator {
		b, start := begin(b, CodeCoordinator)
		return codec.End(codec.AppendSymbols(b, t.Capabilities), start, 1)
	}
	b, start := begin(b, CodeTarget)
	return codec.End(codec.AppendSymbols(t.Terminus.append(b), t.Capabilities), start, 7)
}
