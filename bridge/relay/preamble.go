package relay

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"jetbus/jms"
)

const (
	// version changes only when an older node would misread a preamble. It
	// ignores fields that it does not know, so adding one needs no new version.
	version = 1

	maxPreamble     = 64 << 10
	preambleTimeout = 10 * time.Second
)

// Protocol is what a client speaks.
type Protocol string

// The protocols, with what the owner reads first.
const (
	AMQP  Protocol = "amqp"  // the open frame
	STOMP Protocol = "stomp" // CONNECT, without the credentials
	Admin Protocol = "admin" // an HTTP request to the Service Bus admin API
	REST  Protocol = "rest"  // one to the REST API
)

// Client is what only the node that accepted a client can know of it.
type Client struct {
	Protocol Protocol     `json:"protocol"`
	Identity jms.Identity `json:"identity"`
	Remote   string       `json:"remote"`
	// Secure says that an HTTP request came over TLS.
	Secure bool `json:"secure,omitempty"`
	// WebSocket says that the protocol came inside one.
	WebSocket bool `json:"websocket,omitempty"`
	// Framed says that each of the owner's writes must reach the client as one write.
	Framed bool `json:"framed,omitempty"`
	// Failover has the URLs at which this client could connect as well.
	Failover []string `json:"failover,omitempty"`
}

// Listed returns the protocol's name in the list of connections.
func (c *Client) Listed() string {
	if c.WebSocket {
		return string(c.Protocol) + "-ws"
	}
	return string(c.Protocol)
}

// preamble is the first record to the owner. Its first record in return is
// empty, or else the reason why it refuses.
type preamble struct {
	Version int `json:"version"`
	Client
}

// Introduce asks the owner to serve a client. On failure it closes the
// connection, and the error has the code [jms.Stopping], on which clients try again.
func Introduce(ctx context.Context, owner net.Conn, client Client) error {
	defer context.AfterFunc(ctx, func() { owner.Close() })()
	if err := introduce(owner, client); err != nil {
		owner.Close()
		return jms.Errorf(jms.Stopping, "the node that owns the namespace did not take the connection (%v); connect again later", err)
	}
	return nil
}

func introduce(owner net.Conn, client Client) error {
	_ = owner.SetDeadline(time.Now().Add(preambleTimeout)) // if the connection is dead, its use says so
	text, err := json.Marshal(preamble{version, client})
	if err != nil {
		return err
	}
	if err := writeRecord(owner, text); err != nil {
		return err
	}
	refusal, err := readRecord(owner, maxPreamble)
	if err != nil {
		return err
	}
	if len(refusal) > 0 {
		return fmt.Errorf("%.200s", refusal)
	}
	return owner.SetDeadline(time.Time{})
}

// Conn is a relayed client's connection, as the owner has it.
type Conn struct {
	net.Conn
	Client
}

// Accept is the owner's side of [Introduce].
func Accept(ctx context.Context, conn net.Conn) (*Conn, error) {
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	_ = conn.SetDeadline(time.Now().Add(preambleTimeout)) // as above
	client, err := readPreamble(conn)
	if err != nil {
		_ = writeRecord(conn, []byte(err.Error())) // err is the one to report
		return nil, err
	}
	if err := writeRecord(conn, nil); err != nil {
		return nil, err
	}
	return &Conn{conn, client}, conn.SetDeadline(time.Time{})
}

func readPreamble(r io.Reader) (Client, error) {
	text, err := readRecord(r, maxPreamble)
	if err != nil {
		return Client{}, err
	}
	var p preamble
	switch err := json.Unmarshal(text, &p); {
	case p.Version != version && p.Version != 0:
		return Client{}, fmt.Errorf("the owner relays by version %d, and the other node by version %d: finish the upgrade", version, p.Version)
	case err != nil:
		return Client{}, fmt.Errorf("the preamble is malformed: %w", err)
	case !slices.Contains([]Protocol{AMQP, STOMP, Admin, REST}, p.Protocol):
		return Client{}, fmt.Errorf("the owner does not know the protocol %.40q: finish the upgrade", p.Protocol)
	}
	return p.Client, nil
}

func (c *Conn) Write(p []byte) (int, error) {
	if !c.Framed {
		return c.Conn.Write(p)
	}
	if err := writeRecord(c.Conn, p); err != nil {
		return 0, err
	}
	return len(p), nil
}

// CloseWrite ends the direction to the client.
func (c *Conn) CloseWrite() error { return closeWrite(c.Conn) }

// RemoteAddr returns the client's address, and not that of the node between.
func (c *Conn) RemoteAddr() net.Addr { return address(c.Remote) }

type address string

func (address) Network() string  { return "tcp" }
func (a address) String() string { return string(a) }
