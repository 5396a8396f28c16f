// Package frame reads and writes STOMP frames. It knows their syntax, which
// differs by [Version], and nothing of their meaning.
//
// The [Reader] holds every frame to its [Limits], and takes memory only for
// bytes that have arrived. The [Encoder] appends to a byte slice, and cannot be
// made to end a header or a frame early, whatever text it is given.
package frame

// The commands.
const (
	Connect     = "CONNECT"
	Stomp       = "STOMP"
	Connected   = "CONNECTED"
	Send        = "SEND"
	Subscribe   = "SUBSCRIBE"
	Unsubscribe = "UNSUBSCRIBE"
	Ack         = "ACK"
	Nack        = "NACK"
	Begin       = "BEGIN"
	Commit      = "COMMIT"
	Abort       = "ABORT"
	Disconnect  = "DISCONNECT"
	Message     = "MESSAGE"
	Receipt     = "RECEIPT"
	Error       = "ERROR"
)

// ContentLength is the one header that belongs to the syntax.
const ContentLength = "content-length"

// HeartBeat is what an idle peer sends between frames.
const HeartBeat = '\n'

func isCommand(line []byte) bool {
	switch string(line) {
	case Connect, Stomp, Connected, Send, Subscribe, Unsubscribe, Ack, Nack,
		Begin, Commit, Abort, Disconnect, Message, Receipt, Error:
		return true
	}
	return false
}

func hasBody(command string) bool { return command == Send || command == Message || command == Error }

// Frame is a frame that has been read. Its strings are valid UTF-8 and share
// one allocation, so clone any that is kept for long.
type Frame struct {
	Command string
	// Headers are in the order of the wire, repeats included.
	Headers []Header
	Body    []byte
}

// Header is a name and a value, both unescaped.
type Header struct{ Name, Value string }

// Lookup returns the first header of that name, which is the one that counts.
func (f *Frame) Lookup(name string) (value string, ok bool) {
	for i := range f.Headers {
		if f.Headers[i].Name == name {
			return f.Headers[i].Value, true
		}
	}
	return "", false
}

// Get is Lookup for a header that means the same whether empty or absent.
func (f *Frame) Get(name string) string {
	value, _ := f.Lookup(name)
	return value
}

// First returns the first of the named headers that is not empty.
func (f *Frame) First(names ...string) Header {
	for _, name := range names {
		if value := f.Get(name); value != "" {
			return Header{name, value}
		}
	}
	return Header{}
}
