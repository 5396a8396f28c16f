//go:build interop

package faults

import (
	"time"

	"jetbus/interop/internal/history"
)

// The queues of testdata/entities.yaml.
var (
	// orders has consumers that compete, and settle in every way.
	orders     = &history.Queue{Address: "orders"}
	deadOrders = &history.Queue{Address: "orders/$DeadLetterQueue"}
	// ledger carries the bulk, and its producers wait at its max-size.
	ledger = &history.Queue{Address: "ledger", Ordered: true}
	// archive is read only at the end. So reclaiming must keep moving it, and no
	// consumer of an old owner can hide, by taking it, a message that only that owner has.
	archive   = &history.Queue{Address: "archive", Ordered: true}
	tickets   = &history.Queue{Address: "tickets", Ordered: true, Deleting: true}
	leases    = &history.Queue{Address: "leases", Lock: 300 * time.Millisecond}
	forwarded = &history.Queue{Address: "forwarded"}
	east      = &history.Queue{Address: "prices/Subscriptions/east"}
	west      = &history.Queue{Address: "prices/Subscriptions/west"}
	// Transactions turn tasks into a debit and a credit.
	tasks   = &history.Queue{Address: "tasks"}
	debits  = &history.Queue{Address: "debits"}
	credits = &history.Queue{Address: "credits"}
	// ticks are mostly settled before they are written, and unreadTicks must all be written.
	ticks       = &history.Queue{Address: "ticks", Express: true}
	unreadTicks = &history.Queue{Address: "unread-ticks", Express: true}
	// ballast fills the store, and probes show that it serves.
	ballast = &history.Queue{Address: "ballast"}
	probes  = &history.Queue{Address: "probes"}
)

// route is an address, and the queues that a message for it must reach.
type route struct {
	address string
	queues  []*history.Queue
}

func direct(q *history.Queue) route { return route{q.Address, []*history.Queue{q}} }

var (
	inbound = route{"inbound", []*history.Queue{forwarded}}
	prices  = route{"/topic/prices", []*history.Queue{east, west}}

	// routes reach every queue but deadOrders.
	routes = []route{
		direct(orders), direct(ledger), direct(archive), direct(tickets), direct(leases), inbound, prices,
		direct(tasks), direct(debits), direct(credits), direct(ticks), direct(unreadTicks), direct(ballast), direct(probes),
	}
)
