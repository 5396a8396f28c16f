package brokertest

import (
	"slices"
	"strconv"
	"testing"
	"testing/synctest"

	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

// Client drives the broker's API as a bridge would, one call at a time.
type Client struct {
	*broker.Conn
	t      testing.TB
	events []broker.Event
}

// Connect opens a connection.
func Connect(t testing.TB, b *broker.Broker) *Client {
	t.Helper()
	return ConnectAs(t, b, broker.Client{})
}

// ConnectAs opens a connection of the given client.
func ConnectAs(t testing.TB, b *broker.Broker, client broker.Client) *Client {
	t.Helper()
	conn, err := b.Connect(client)
	if err != nil {
		t.Fatal(err)
	}
	return &Client{Conn: conn, t: t}
}

// Message returns a message with the given text, and pairs of a property's name
// and value. The names of JMS's headers set those, and TimeToLive is in milliseconds.
func Message(text string, properties ...string) message.Message {
	draft := message.Draft{Header: message.Header{Priority: message.DefaultPriority}, Body: message.Body{Type: message.TextBody, Data: []byte(text)}}
	for pair := range slices.Chunk(properties, 2) {
		switch name, value := pair[0], pair[1]; name {
		case "JMSCorrelationID":
			draft.Properties.CorrelationID = message.ParseID(value)
		case "JMSMessageID":
			draft.Properties.MessageID = message.ParseID(value)
		case "JMSType":
			draft.Properties.Subject = value
		case "JMSXGroupID":
			draft.Properties.GroupID = value
		case "JMSPriority":
			n, _ := strconv.Atoi(value)
			draft.Header.Priority = uint8(n)
		case "TimeToLive":
			n, _ := strconv.Atoi(value)
			draft.Header.TTL = uint32(n)
		case "JMSXGroupSeq":
			n, _ := strconv.Atoi(value)
			draft.Properties.GroupSequence = uint32(n)
		default:
			draft.Application = append(draft.Application, message.Property{Name: name, Value: value})
		}
	}
	m, err := draft.Build()
	if err != nil {
		panic(err)
	}
	return m
}

// Scheduled returns a [Message] that Service Bus would enqueue at a time.
func Scheduled(at jms.Time, text string, properties ...string) message.Message {
	m := Message(text, properties...)
	changes := message.NewChanges(codec.Map{{Key: codec.Symbol("x-opt-scheduled-enqueue-time"), Value: codec.Timestamp(at)}}, nil)
	head, tail := message.Outgoing(nil, &jms.Delivery{Encoded: m.Encoded(), Changes: changes}, 0)
	m, err := message.Parse(append(head, tail...))
	if err != nil {
		panic(err)
	}
	return m
}

// Text returns the text of a delivery.
func Text(e broker.Event) string { return string(message.Read(&e.Delivery).Body.Data) }

// Settlement returns an outcome for a delivery.
func Settlement(e broker.Event, action jms.Action) broker.Settlement {
	return broker.Settlement{Link: e.Link, Token: e.Delivery.Token, Outcome: jms.Outcome{Action: action}}
}

// Address parses an address that is known to be good.
func Address(text string) jms.Address {
	a, err := jms.ParseAddress(text, jms.AnyKind)
	if err != nil {
		panic(err)
	}
	return a
}

// Next flushes, and waits for an event.
func (c *Client) Next() broker.Event {
	for c.Flush(); len(c.events) == 0; c.events = c.Take(nil) {
		<-c.Ready()
	}
	e := c.events[0]
	c.events = c.events[1:]
	return e
}

// Quiet reports whether no event comes before the clock moves. It needs a synctest bubble.
func (c *Client) Quiet() bool {
	c.Flush()
	synctest.Wait()
	c.events = append(c.events, c.Take(nil)...)
	return len(c.events) == 0
}

// Expect returns the next event, which must be a success of the given kind.
func (c *Client) Expect(kind broker.EventKind) broker.Event {
	c.t.Helper()
	e := c.Next()
	if e.Kind != kind || e.Err != nil {
		c.t.Fatalf("got an event of kind %d with the error %v, want kind %d", e.Kind, e.Err, kind)
	}
	return e
}

// ExpectError returns the error of the next event, which must have the given kind and code.
func (c *Client) ExpectError(kind broker.EventKind, code jms.Code) error {
	c.t.Helper()
	e := c.Next()
	if e.Kind != kind || e.Err == nil || jms.CodeOf(e.Err) != code {
		c.t.Fatalf("got an event of kind %d with the error %v, want kind %d with code %d", e.Kind, e.Err, kind, code)
	}
	return e.Err
}

// Answer makes a request, which must succeed.
func (c *Client) Answer(r broker.Request) *broker.Answer {
	c.t.Helper()
	c.Ask(r, 0)
	return c.Expect(broker.Answered).Answer
}

// Refusal makes a request, which must fail with the given code, and returns the error's text.
func (c *Client) Refusal(r broker.Request, code jms.Code) string {
	c.t.Helper()
	c.Ask(r, 0)
	return c.ExpectError(broker.Answered, code).Error()
}

// Producer opens a link to send on.
func (c *Client) Producer(address string) *broker.Link {
	c.t.Helper()
	c.OpenProducer(Address(address), jms.ProducerOptions{}, nil)
	return c.Expect(broker.Opened).Link
}

// Consumer opens a link to receive on, with credit.
func (c *Client) Consumer(address string, options jms.ConsumerOptions, credit uint32) *broker.Link {
	c.t.Helper()
	c.OpenConsumer(Address(address), options, nil)
	l := c.Expect(broker.Opened).Link
	c.Flow(l, 0, credit, false)
	c.Flush()
	return l
}

// SendText sends a text, and does not wait.
func (c *Client) SendText(l *broker.Link, text string, ref uint64) {
	c.Send(broker.Send{Link: l, Message: Message(text)}, ref)
}

// Put sends a [Message], and waits until it is confirmed.
func (c *Client) Put(l *broker.Link, text string, properties ...string) {
	c.t.Helper()
	c.Send(broker.Send{Link: l, Message: Message(text, properties...)}, 0)
	c.Expect(broker.Sent)
}

// Coordinator opens a link to run transactions on.
func (c *Client) Coordinator() *broker.Link {
	c.t.Helper()
	c.OpenCoordinator(nil)
	return c.Expect(broker.Opened).Link
}

// Transaction begins one.
func (c *Client) Transaction(coordinator *broker.Link) *broker.Transaction {
	c.t.Helper()
	t := c.Begin(coordinator, 0)
	c.Expect(broker.Begun)
	return t
}

// Detach closes a link, and waits for that.
func (c *Client) Detach(l *broker.Link) {
	c.t.Helper()
	c.CloseLink(l)
	c.Expect(broker.Closed)
}

// SendAll sends texts, and waits until they are confirmed.
func (c *Client) SendAll(address string, texts ...string) {
	c.t.Helper()
	l := c.Producer(address)
	for _, text := range texts {
		c.SendText(l, text, 0)
	}
	for range texts {
		c.Expect(broker.Sent)
	}
}

// Browse returns all that a queue has ready, and leaves it as it was.
func (c *Client) Browse(address string) (deliveries []broker.Event) {
	c.t.Helper()
	l := c.Consumer(address, jms.ConsumerOptions{}, 0)
	defer c.Detach(l)
	return c.Drain(l, 0)
}

// Drain returns all that a consumer can have now, having seen so many.
func (c *Client) Drain(l *broker.Link, seen uint32) (deliveries []broker.Event) {
	c.t.Helper()
	c.Flow(l, seen, 1<<30, true)
	for e := c.Next(); e.Kind != broker.Drained; e = c.Next() {
		if e.Kind != broker.Delivered {
			c.t.Fatalf("got an event of kind %d with the error %v while draining", e.Kind, e.Err)
		}
		c.Written(l, &e.Delivery)
		deliveries = append(deliveries, e)
	}
	return deliveries
}

// Texts returns the texts of all that a queue has ready.
func (c *Client) Texts(address string) (texts []string) {
	c.t.Helper()
	for _, e := range c.Browse(address) {
		texts = append(texts, Text(e))
	}
	return texts
}
