package durable

import (
	"encoding/binary"
	"fmt"

	"jetbus/jms"
	"jetbus/jms/op"
)

// A batch is a run of items. Most are operations; these kinds are the store's own.
const (
	// itemLocation, in a page of bodies, says where one lies.
	itemLocation op.Kind = iota + 64
	// itemPage holds the items that rebuild one page.
	itemPage
	// itemManifest ends a checkpoint.
	itemManifest
)

// The optional parts of a Put.
const (
	hasExpiry = 1 << iota
	hasState
	hasChanges
	hasCorrelation
	hasGroup
	endsGroup
	isDeadLetter
	isDeferred
	isScheduled
	hasHops
	knownParts = 1<<iota - 1
)

// The four parts from endsGroup on are an entry's flags, in their own order.
const flagParts = endsGroup | isDeadLetter | isDeferred | isScheduled

// item is a decoded item. A page's or manifest's content is in Data.
type item struct {
	op.Op
	location extent
}

func appendNumbers(b []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		b = binary.AppendUvarint(b, n)
	}
	return b
}

func appendBytes[S string | []byte](b []byte, data S) []byte {
	return append(binary.AppendUvarint(b, uint64(len(data))), data...)
}

func appendOp(b []byte, o *op.Op) []byte {
	b = append(b, byte(o.Kind))
	switch o.Kind {
	case op.Define:
		return appendDefinition(appendNumbers(b, uint64(o.Entity)), o.Definition)
	case op.Body:
		return appendBytes(appendNumbers(b, uint64(o.Entry.Body)), o.Data)
	case op.Delete:
		return appendNumbers(b, uint64(o.Entity))
	case op.Remember:
		return appendBytes(appendNumbers(b, o.Seq, uint64(o.Until)), o.Data)
	case op.Forget:
		return appendNumbers(b, o.Seq)
	case op.Bookmark:
		mark := o.Bookmark()
		return appendNumbers(appendBytes(b, mark.Name), uint64(mark.Created), mark.Sequence, uint64(mark.Time), uint64(mark.Expires))
	}
	b = appendNumbers(b, uint64(o.Entity), o.Seq)
	switch o.Kind {
	case op.Put:
		return appendEntry(b, &o.Entry, o.Data)
	case op.Mark:
		return appendState(b, o.Entry.State)
	case op.Change:
		return appendBytes(b, o.Data)
	case op.Delay:
		return appendNumbers(b, uint64(o.Until))
	case op.Session:
		return appendBytes(appendNumbers(b, uint64(o.Entry.Body), uint64(o.Entry.Size), uint64(o.Entry.Enqueued)), o.Data)
	case op.Rule:
		return appendRule(b, o.Rule)
	}
	return b
}

func appendEntry(b []byte, e *op.Entry, changes []byte) []byte {
	parts := flag(e.Expires != 0, hasExpiry) | flag(e.State != op.State{}, hasState) | flag(len(changes) > 0, hasChanges) |
		flag(e.Correlation != 0, hasCorrelation) | flag(e.Group != 0, hasGroup) | flag(e.Hops != 0, hasHops) |
		uint64(e.Flags)*endsGroup&flagParts
	b = appendNumbers(b, uint64(e.Body), uint64(e.Size), uint64(e.Priority), uint64(e.Enqueued), parts)
	if parts&hasExpiry != 0 {
		b = appendNumbers(b, uint64(e.Expires))
	}
	if parts&hasState != 0 {
		b = appendState(b, e.State)
	}
	if parts&hasChanges != 0 {
		b = appendBytes(b, changes)
	}
	if parts&hasCorrelation != 0 {
		b = appendNumbers(b, uint64(e.Correlation))
	}
	if parts&hasGroup != 0 {
		b = appendNumbers(b, uint64(e.Group))
	}
	if parts&hasHops != 0 {
		b = appendNumbers(b, uint64(e.Hops))
	}
	return b
}

func flag(set bool, bit uint64) uint64 {
	if set {
		return bit
	}
	return 0
}

func appendState(b []byte, s op.State) []byte {
	return appendNumbers(b, uint64(s.Holder), uint64(s.Deliveries), uint64(s.Failures))
}

func appendLocation(b []byte, id op.BodyID, at extent) []byte {
	return appendExtent(appendNumbers(append(b, byte(itemLocation)), uint64(id)), at)
}

func appendExtent(b []byte, at extent) []byte {
	return appendNumbers(b, at.record, uint64(at.offset), uint64(at.size), uint64(at.spills))
}

// item decodes the next item into it. Its Data aliases the input.
func (d *decoder) item(it *item) {
	*it = item{Op: op.Op{Kind: op.Kind(d.number())}}
	switch it.Kind {
	case op.Define:
		it.Entity, it.Definition = op.EntityID(d.number()), d.definition()
		d.checkDefined(it.Entity, it.Definition.Address)
	case op.Body:
		it.Entry.Body, it.Data = op.BodyID(d.number()), d.bytes()
	case op.Delete:
		it.Entity = op.EntityID(d.number())
	case op.Remember:
		it.Seq, it.Until, it.Data = d.number(), jms.Time(d.number()), d.bytes()
	case op.Forget:
		it.Seq = d.number()
	case op.Bookmark:
		it.Op = op.SetBookmark(jms.Bookmark{
			Name: string(d.bytes()), Created: jms.Time(d.number()), Sequence: d.number(), Time: jms.Time(d.number()), Expires: jms.Time(d.number()),
		})
	case op.Sequence, op.Put, op.Mark, op.Change, op.Remove, op.Delay, op.Defer, op.Session, op.EndSession, op.Rule, op.DropRule:
		it.Entity, it.Seq = op.EntityID(d.number()), d.number()
		d.numberedOp(&it.Op)
	case itemLocation:
		it.Entry.Body, it.location = op.BodyID(d.number()), d.extent()
	case itemPage, itemManifest:
		it.Data = d.bytes()
	default:
		d.fail(fmt.Errorf("an item has the unknown kind %d", it.Kind))
	}
}

func (d *decoder) numberedOp(o *op.Op) {
	switch e := &o.Entry; o.Kind {
	case op.Mark:
		e.State = d.state()
	case op.Change:
		o.Data = d.bytes()
	case op.Delay:
		o.Until = jms.Time(d.number())
	case op.Session:
		e.Body, e.Size, e.Enqueued, o.Data = op.BodyID(d.number()), uint32(d.number()), jms.Time(d.number()), d.bytes()
	case op.Rule:
		o.Rule = d.rule()
	case op.Put:
		e.Body, e.Size, e.Priority, e.Enqueued = op.BodyID(d.number()), uint32(d.number()), uint8(d.number()), jms.Time(d.number())
		parts := d.number()
		if parts&^knownParts != 0 {
			d.fail(fmt.Errorf("an entry has the unknown parts %#x", parts&^knownParts))
		}
		if parts&hasExpiry != 0 {
			e.Expires = jms.Time(d.number())
		}
		if parts&hasState != 0 {
			e.State = d.state()
		}
		if parts&hasChanges != 0 {
			o.Data = d.bytes()
		}
		if parts&hasCorrelation != 0 {
			e.Correlation = uint32(d.number())
		}
		if parts&hasGroup != 0 {
			e.Group = uint32(d.number())
		}
		if parts&hasHops != 0 {
			e.Hops = uint8(d.number())
		}
		e.Flags = op.Flags(parts & flagParts / endsGroup)
	}
}

func (d *decoder) state() op.State {
	return op.State{Holder: uint32(d.number()), Deliveries: uint16(d.number()), Failures: uint16(d.number())}
}

func (d *decoder) extent() extent {
	return extent{record: d.number(), offset: uint32(d.number()), size: uint32(d.number()), spills: uint32(d.number())}
}
