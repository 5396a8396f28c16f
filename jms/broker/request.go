package broker

import (
	"context"

	"jetbus/jms"
)

// Request is an operation that needs no link: it names its entity by address,
// and never creates that on first use. Each is all or nothing.
type Request interface{ request() }

// Answer is the result of a [Request], which says what fields it sets.
type Answer struct {
	// Deliveries use no credit, and are not reported by [Conn.Written].
	Deliveries []jms.Delivery
	Times      []jms.Time
	Sequences  []uint64
	Count      int
	// State is nil if the session has none.
	State    []byte
	Sessions []string
	Rules    []jms.Rule
	Entities []jms.Description
	// More says that a list goes on after this page.
	More bool
}

// Ask makes a request, which must not change afterwards. It is answered by
// [Answered] once all that it did or saw is stored. One that must read from the
// disk can be overtaken by later commands.
func (c *Conn) Ask(r Request, ref uint64) { c.add(command{verb: ask, ref: ref, request: r}) }

// Call makes one request on a connection of its own, and waits for the answer.
// If ctx ends first, the request may still take effect.
func (b *Broker) Call(ctx context.Context, client Client, r Request) (*Answer, error) {
	c, err := b.Connect(client)
	if err != nil {
		return nil, err
	}
	defer c.Close(jms.Clean)
	c.Ask(r, 0)
	c.Flush()
	for {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-c.Ready():
		}
		if events := c.Take(nil); len(events) > 0 {
			return events[0].Answer, events[0].Err
		}
	}
}
func (Renew) request()           {}
func (SettleByToken) request()   {}
func (Peek) request()            {}
func (ReceiveDeferred) request() {}
func (Schedule) request()        {}
func (Cancel) request()          {}
func (DeleteMessages) request()  {}
func (RenewSession) request()    {}
func (GetSessionState) request() {}
func (SetSessionState) request() {}
func (ListSessions) request()    {}
func (Create) request()          {}
func (Update) request()          {}
func (Declare) request()         {}
func (Delete) request()          {}
func (Describe) request()        {}
func (List) request()            {}
func (PutRule) request()         {}
func (DeleteRule) request()      {}
func (GetRule) request()         {}
func (ListRules) request()       {}
