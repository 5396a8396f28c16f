package history

import (
	"fmt"
	"time"
)

// Breach is a way to break a guarantee.
type Breach string

// The breaches that a History finds, after the number of their guarantee.
const (
	Lost        Breach = "1: lost"
	Undone      Breach = "1: back after its removal was confirmed"
	Invented    Breach = "1: delivered though refused or never sent"
	Damaged     Breach = "1: damaged"
	HeldTwice   Breach = "2: held by two at once"
	SettledLate Breach = "2: settled after its lock ran out"
	Repeated    Breach = "3: deleted, and delivered again"
	Reordered   Breach = "4: overtaken"
	Partial     Breach = "5: carried out in part"
	Forgotten   Breach = "6: forgotten, and not in the last second before a crash"
	Outlived    Breach = "7: outlived its owner"
	Unexplained Breach = "8: no reason given"
	Starved     Breach = "8: no consumer was served"
)

// Violation is a breach, and what it befell.
type Violation struct {
	Breach  Breach
	Subject string
}

func (v Violation) String() string { return fmt.Sprintf("guarantee %s: %s", v.Breach, v.Subject) }

func (c Copy) String() string {
	return fmt.Sprintf("message %d of producer %d in %s", c.ID.Seq, c.ID.Producer, c.Queue.Address)
}

func (d *Delivery) String() string {
	return fmt.Sprintf("%v, delivered at %v to the consumer from %v", d.Copy, rounded(d.at), rounded(d.to.opened))
}

func (r *Request) String() string {
	outcome := [...]string{inDoubt: "left in doubt", confirmed: "confirmed", refused: r.reason.Error()}[r.outcome]
	return fmt.Sprintf("a request from %v to %v with %d puts, %d takes and %d returns, %s",
		rounded(r.asked), rounded(r.answered), len(r.Puts), len(r.Takes), len(r.Returns), outcome)
}

func rounded(m moment) moment { return m.Round(100 * time.Microsecond) }
