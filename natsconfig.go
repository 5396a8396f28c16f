package jetbus

import "cmp"

// The prefixes of a [NATS] that names none.
const (
	DefaultStreamPrefix  = "JETBUS"
	DefaultSubjectPrefix = "jetbus"
)

// NATS says how a broker meets NATS. With none of Listen, URL and Leaf, it keeps its embedded server to itself.
type NATS struct {
	// Listen is the host:port at which the embedded server takes NATS clients.
	Listen string
	// URL names existing servers that keep the journals in place of the embedded one, with commas between.
	URL string
	// Leaf names, likewise, servers that the embedded one joins as a leaf node.
	Leaf string

	// User with Password, Token, NKey or Creds signs in at URL or Leaf. NKey and Creds name files.
	User, Password, Token, NKey, Creds string
	// TLSCA, TLSCert and TLSKey name the PEM files of the authority to trust there, and of a client certificate.
	TLSCA, TLSCert, TLSKey string

	// Domain is the JetStream domain at URL, or the one beyond Leaf that has the streams of topics and routes.
	Domain string
	// Replicas is how many servers keep each stream that the broker makes. Zero means the default.
	Replicas int
	// Tags are those that a server needs to keep such a stream.
	Tags []string
	// StreamPrefix begins the names of those streams, and SubjectPrefix the subjects of the entities.
	StreamPrefix, SubjectPrefix string
}

// bridged reports whether any NATS client can reach the broker.
func (n *NATS) bridged() bool { return n.Listen != "" || n.URL != "" || n.Leaf != "" }

func (n *NATS) streamPrefix() string  { return cmp.Or(n.StreamPrefix, DefaultStreamPrefix) }
func (n *NATS) subjectPrefix() string { return cmp.Or(n.SubjectPrefix, DefaultSubjectPrefix) }
