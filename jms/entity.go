package jms

import "time"

// Declaration is a queue, a topic or a subscription as somebody wants it.
type Declaration struct {
	Address  Address
	Settings Settings
	// Rules, unless nil, are all of a subscription's rules. With nil it keeps
	// those that it has, or starts with [DefaultRule].
	Rules []Rule
}

// Description is an entity as it is now.
type Description struct {
	Address Address
	// Settings are its own, and Effective adds what it inherits.
	Settings, Effective Settings
	// Accessed is its last use, or the broker's start.
	Created, Updated, Accessed Time
	// Bytes is the size of its messages, dead letters and session states. A
	// topic's includes those of its subscriptions.
	Bytes int64
	// Active counts locked and deferred messages too.
	Active, Scheduled, DeadLetters int
	Locked, Deferred               int
	// Consumers, for a topic, are those of its non-durable subscriptions.
	Consumers int
	// Oldest is since when the oldest message has been due that is not deferred, or zero.
	Oldest   Time
	Counters Counters
	// Notices say why messages may be stuck. A list leaves them out.
	Notices []string
	// The rest is a topic's.
	Subscriptions, SQLFilters, CorrelationFilters int
}

// Depth returns the counts by state.
func (d *Description) Depth() Depth {
	return Depth{
		Ready: d.Active - d.Locked - d.Deferred, Locked: d.Locked, Deferred: d.Deferred,
		Scheduled: d.Scheduled, DeadLetters: d.DeadLetters, Bytes: d.Bytes,
	}
}

// Page is a part of a list.
type Page struct{ Skip, Top int }

// MaxPage is the most that a [Page] holds, whatever its Top.
const MaxPage = 1000

// Paging is a [Page] as it is being filled.
type Paging struct {
	Page
	// More says that the page is full, and that the list goes on.
	More bool
}

// Begin starts to fill the page.
func (p Page) Begin() Paging {
	return Paging{Page: Page{Skip: max(p.Skip, 0), Top: min(p.Top, MaxPage)}}
}

// Takes reports whether the next item of the list belongs on the page.
func (p *Paging) Takes() bool {
	if p.Skip > 0 {
		p.Skip--
		return false
	}
	p.Top, p.More = p.Top-1, p.Top <= 0
	return !p.More
}

// Lookup says how a connection's addresses find their entities.
type Lookup struct {
	// FoldCase takes an entity whose name differs in case, if none has the exact one.
	FoldCase bool
	// NoCreate turns off creation on first use.
	NoCreate bool
}

// AutoDelete is the AutoDeleteOnIdle of the entities that a connection creates on first use.
type AutoDelete struct{ Queues, Topics, Subscriptions time.Duration }
