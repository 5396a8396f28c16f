package queue

import (
	"jetbus/jms"
	"jetbus/jms/op"
	"jetbus/jms/paged"
)

// Store is what a queue may ask of the place where its messages lie.
type Store interface {
	// Body returns a message if it is in memory.
	Body(id op.BodyID) (encoded []byte, ok bool)
	// Admit says why there is no room for so many more bytes, if there is none.
	Admit(bytes int) error
}

// Ledger collects the operations for one store. Its owner must hand them over
// before it runs a queue, so that the store has the bodies.
type Ledger struct {
	Store Store
	Ops   []op.Op
	// Totals sum the queues whose messages lie in the store. The depth is as of each one's last run.
	Totals jms.Figures
	// Entries counts those of its queues as they are now. The owner adds what it has replayed.
	Entries int
}

// Output is all that the queues of a namespace leave for their owner to do.
type Output struct {
	Durable, Transient Ledger
	// Position is that of the newest durable operation.
	Position op.Position
	// Stored is that of the newest one on disk. The owner keeps it up to date.
	Stored op.Position
	// Binding is that of the newest one that has to be stored before it is
	// confirmed, which those of express entities do not.
	Binding op.Position
	// Overdue is that of the newest one of an express entity that should be stored
	// by now. Express confirmations wait for it.
	Overdue op.Position
	// LastBody is the newest body's id, in either ledger.
	LastBody op.BodyID
	Effects  []Effect
	// Touched lists the queues that need to be run.
	Touched []*Queue

	// Consumers has the open ones of all queues, browsers too, in the order of opening.
	Consumers    paged.Table[*Consumer]
	lastConsumer uint64

	express express
	// entered counts the entries that were ever made, as a measure of work.
	entered int
	// settings has those that were given lately.
	settings map[jms.Settings]*jms.Settings
}

const maxSharedSettings = 256

// share lets queues with the same settings keep one copy of them.
func (out *Output) share(s jms.Settings) *jms.Settings {
	if shared := out.settings[s]; shared != nil {
		return shared
	}
	if out.settings == nil || len(out.settings) == maxSharedSettings {
		out.settings = map[jms.Settings]*jms.Settings{}
	}
	out.settings[s] = new(s)
	return out.settings[s]
}

// Record adds an operation to one of the two ledgers.
func (out *Output) Record(ledger *Ledger, o op.Op) {
	ledger.Ops = append(ledger.Ops, o)
	if ledger == &out.Durable {
		out.Position++
		out.Binding = out.Position
	}
}

// EffectKind says what an [Effect] asks for.
type EffectKind uint8

// The kinds of effect.
const (
	// Deliver sends Delivery to Consumer.
	Deliver EffectKind = iota
	// Drained tells Consumer that its credit is used up, at Count deliveries.
	Drained
	// Granted tells Consumer that it has its session.
	Granted
	// Evicted tells Consumer that it was closed, for the reason Err.
	Evicted
	// Load asks for Bodies to be brought into memory, and then for a call of Loaded.
	// The first is needed, and the rest are likely to be.
	Load
	// Discarded reports a dead letter that Queue had nowhere to put, for the reason Err.
	Discarded
)

// Effect is something to do outside the state machine.
type Effect struct {
	Kind EffectKind
	// After is the operation that must be stored before a client sees the effect.
	After    op.Position
	Consumer *Consumer
	Delivery jms.Delivery
	Count    uint32
	Err      error
	Queue    *Queue
	Bodies   []op.BodyID
	Loaded   func()
}
