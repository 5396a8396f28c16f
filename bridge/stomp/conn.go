package stomp

import (
	"crypto/rand"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"jetbus/bridge/internal/login"
	"jetbus/bridge/stomp/frame"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
)

// sessionLength gives a session's name 80 random bits, which make the ids of
// its messages unique.
const sessionLength = 16

func newSession() string { return rand.Text()[:sessionLength] }

func isSession(text string) bool {
	return len(text) == sessionLength && !strings.ContainsFunc(text, func(r rune) bool { return (r < 'A' || r > 'Z') && (r < '2' || r > '7') })
}

type conn struct {
	// These do not change after login.
	server      *Server
	log         zerolog.Logger
	socket      socket
	core        *broker.Broker
	broker      *broker.Conn
	session     string
	beats       heartBeats
	hasClientID bool

	// The reader's own.
	in           *frame.Reader
	visit        login.Visit
	arrival      *broker.Arrival // nil until the client has logged in
	producers    map[producerKey]*producer
	byID         map[string]*subscription // by the client's id
	byNumber     map[uint64]*subscription // by the number in a message's ack header
	transactions map[string]*transaction  // by the client's name
	coordinator  *broker.Link             // nil until the first transaction
	subscribed   uint64                   // how many subscriptions there have been
	sent         uint64                   // how many message ids it has made
	properties   []message.Property       // scratch

	// The writer's own.
	out       frame.Encoder
	frameEnds []int       // in out.Buf, if the socket is framed
	beat      *time.Timer // nil without heart-beats
	broken    bool        // a write failed

	room      chan struct{} // tells the reader that answers has room, or ending is set
	collected chan struct{} // tells the writer that the reader took events

	// mu guards what follows, and the mutable fields of a subscription.
	mu        sync.Mutex
	taken     []broker.Event // scratch
	unwritten []broker.Event
	answers   answers
	owed      []*subscription // their credit is due for renewal
	ending    bool
	cause     error   // of the ending; nil if the client left
	farewell  receipt // DISCONNECT's
	// Only the reader changes these two, so it may read them at any time.
	temporaries    map[string]*temporary // by the client's name
	temporaryNames map[string]string     // the client's name, by the broker's
	habit          replyHabit
}

// end starts the end of the connection, which the writer completes on the
// broker's last event. Any goroutine may call it, and the first call counts.
func (c *conn) end(how jms.Ending, cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endLocked(how, cause)
}

func (c *conn) endLocked(how jms.Ending, cause error) {
	if c.ending {
		return
	}
	c.ending, c.cause = true, cause
	c.broker.Close(how)
	signal(c.room)
	_ = c.socket.SetWriteDeadline(time.Now().Add(endTimeout))
}
