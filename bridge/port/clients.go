package port

// Clients is how a port words its refusals for those who are expected on it.
type Clients struct {
	// tlsRequired is what one that does not start TLS hears, in its own protocol.
	tlsRequired string
	// These two complete the log's reasons.
	startTLS, whoStartsTLS string
}

// The clients of each protocol.
var (
	AMQPClients = Clients{
		tlsRequired:  "AMQP\x02\x01\x00\x00",
		startTLS:     "use amqps:// or https://, and a connection string without UseDevelopmentEmulator=true",
		whoStartsTLS: "as the Service Bus admin clients always do",
	}
	STOMPClients = Clients{
		tlsRequired:  "ERROR\ncontent-type:text/plain\nmessage:" + stompNeedsTLS + "\n\n" + stompNeedsTLS + "\x00\n",
		startTLS:     "turn on the client's TLS or SSL option, or use wss://",
		whoStartsTLS: "by its TLS or SSL option or a wss:// URL",
	}
)

// stompNeedsTLS has nothing that a version of STOMP would escape.
const stompNeedsTLS = "this port requires TLS; turn on the client's TLS or SSL option, or connect to the plain STOMP port"
