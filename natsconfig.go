package jetbus

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"jetbus/nats"

	natsbridge "jetbus/bridge/nats"
)

// The prefixes of a [NATS] that names none.
const (
	DefaultStreamPrefix  = "JETBUS"
	DefaultSubjectPrefix = "jetbus"
)

// DefaultNATSDisk is the MaxDisk of a [NATS] that sets none.
const DefaultNATSDisk = 16 << 30

// NATS says how a broker meets NATS. With none of Listen, URL and Leaf, it keeps its embedded server to itself.
type NATS struct {
	// Listen is the host:port at which the embedded server takes NATS clients.
	Listen string
	// MaxDisk is how many bytes the embedded server's streams may take, the journals aside.
	MaxDisk int64
	// MaxPayload is the size of its clients' largest message. Zero means that of the hub at Leaf, or else 1 MiB.
	MaxPayload int64
	// URL names existing servers that keep the journals in place of the embedded one, with commas between.
	URL string
	// Leaf names, likewise, servers that the embedded one joins as a leaf node.
	Leaf string
	// Monitor names, likewise, the HTTP monitoring ports of the servers at URL, which show whether they sync each write.
	Monitor string

	// User with Password, Token, NKey or Creds signs in at URL or Leaf. NKey and Creds name files.
	User, Password, Token, NKey, Creds string
	// TLSCA, TLSCert and TLSKey name the PEM files of the authority to trust there, and of a client certificate.
	TLSCA, TLSCert, TLSKey string
	// TLSFirst is for servers with handshake_first.
	TLSFirst bool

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

// minPayload leaves room for JetStream's own requests.
const minPayload = 4 << 10

// maxReplicas is JetStream's own limit.
const maxReplicas = 5

var (
	// Without an underscore, one prefix never begins the stream names of another.
	isStreamPrefix = regexp.MustCompile(`^[A-Z0-9-]{1,32}$`).MatchString
	// isNATSName is for a node or a domain, each of which stands in subjects as one token.
	isNATSName = regexp.MustCompile(`^[\w-]{1,63}$`).MatchString
	isTag      = regexp.MustCompile(`^[[:graph:]]{1,255}$`).MatchString
)

const natsNameRule = "1 to 63 letters, digits, - and _"

// given is a setting, and whether it is set.
type given struct {
	setting string
	set     bool
}

// among returns the settings that are set.
func among(settings ...given) (set []string) {
	for _, s := range settings {
		if s.set {
			set = append(set, s.setting)
		}
	}
	return set
}

// needing refuses settings that would be ignored, unless they have what they need.
func needing(what string, has bool, settings ...given) *ConfigError {
	if set := among(settings...); len(set) > 0 && !has {
		return mistake(set[0], "needs %s", what)
	}
	return nil
}

const wayToNATS = "--nats-listen, --nats-url or --nats-leaf"

func (n *NATS) check(cluster *Cluster) *ConfigError {
	if embedded := among(given{"nats-listen", n.Listen != ""}, given{"nats-leaf", n.Leaf != ""}, given{"cluster-listen", cluster.Listen != ""}); n.URL != "" && embedded != nil {
		return mistake(embedded[0], "is for the embedded server, which --nats-url replaces: leave out one of the two")
	}
	if n.MaxPayload != 0 && (n.MaxPayload < minPayload || n.MaxPayload > nats.MaxPayload) {
		return mistake("nats-max-payload", "must be from %s to %s", size(minPayload), size(nats.MaxPayload))
	}
	return cmp.Or(
		n.checkURLs("nats-url", n.URL, "nats", "tls", "ws", "wss"),
		n.checkURLs("nats-leaf", n.Leaf, "nats", "tls", "ws", "wss", "nats-leaf"),
		n.checkMonitor(),
		needing("--nats-listen or --nats-leaf", n.Listen != "" || n.Leaf != "", given{"nats-max-disk", n.MaxDisk != 0}, given{"nats-max-payload", n.MaxPayload != 0}),
		n.checkCredentials(),
		n.checkNames(),
		n.checkPlacement(cluster),
	)
}

// checkURLs quotes no part of one: where it is malformed, any part may be a password.
func (n *NATS) checkURLs(setting, list string, schemes ...string) *ConfigError {
	if list == "" {
		return nil
	}
	for text := range strings.SplitSeq(list, ",") {
		u, err := url.Parse(text)
		switch {
		case err != nil || !slices.Contains(schemes, u.Scheme) || !isServer(u) || u.RawQuery+u.Fragment != "" ||
			strings.Trim(u.Path, "/") != "" && !strings.HasPrefix(u.Scheme, "ws"):
			return mistake(setting, "must be nats://HOST[:PORT], or tls://, ws:// or wss:// likewise, with commas between several, "+
				"and with any USER:PASSWORD@ before the host and percent-encoded")
		case u.User != nil && n.logins() != nil:
			return mistake(n.logins()[0], "cannot stand beside the credentials in --%s: keep one of the two", setting)
		}
	}
	return nil
}

func (n *NATS) checkMonitor() *ConfigError {
	if n.Monitor == "" {
		return nil
	}
	for text := range strings.SplitSeq(n.Monitor, ",") {
		if u, err := url.Parse(text); err != nil || u.Scheme != "http" && u.Scheme != "https" || !isServer(u) {
			return mistake("nats-monitor", "must be http://HOST:PORT or https://HOST:PORT, with commas between several")
		}
	}
	return needing("--nats-url: the embedded server always syncs", n.URL != "", given{"nats-monitor", true})
}

// isServer reports whether u has a host, and a usable port if any.
func isServer(u *url.URL) bool { return u.Hostname() != "" && (u.Port() == "" || isPort(u.Port())) }

// logins returns the ways to sign in that are set.
func (n *NATS) logins() []string {
	return among(given{"nats-user", n.User != ""}, given{"nats-token", n.Token != ""}, given{"nats-nkey", n.NKey != ""}, given{"nats-creds", n.Creds != ""})
}

func (n *NATS) checkCredentials() *ConfigError {
	const remote = "--nats-url or --nats-leaf"
	hasRemote := n.URL != "" || n.Leaf != ""
	cert, key := given{"nats-tls-cert", n.TLSCert != ""}, given{"nats-tls-key", n.TLSKey != ""}
	switch logins := n.logins(); {
	case len(logins) > 0 && !hasRemote:
		return mistake(logins[0], "needs %s, where it signs in; who may use --nats-listen is for --users to say", remote)
	case len(logins) > 1:
		return mistake(logins[1], "cannot stand beside --%s: sign in one way", logins[0])
	}
	return cmp.Or(
		needing("--nats-user", n.User != "", given{"nats-password", n.Password != ""}),
		needing(remote, hasRemote, given{"nats-tls-ca", n.TLSCA != ""}, cert, key, given{"nats-tls-first", n.TLSFirst}, given{"nats-domain", n.Domain != ""}),
		needing("--nats-tls-key", key.set, cert),
		needing("--nats-tls-cert", cert.set, key),
	)
}

func (n *NATS) checkNames() *ConfigError {
	switch err := natsbridge.CheckPrefix(n.subjectPrefix()); {
	case err != nil:
		return mistake("nats-subject-prefix", "cannot be used: %v", err)
	case !isStreamPrefix(n.streamPrefix()):
		return mistake("nats-stream-prefix", "must be 1 to 32 upper-case letters, digits and -")
	case n.Domain != "" && !isNATSName(n.Domain):
		return mistake("nats-domain", "must be %s", natsNameRule)
	case n.Leaf != "" && n.Domain == strings.ToLower(n.streamPrefix()):
		return mistake("nats-domain", "%s is the embedded server's own: name the hub's, or choose another --nats-stream-prefix", n.Domain)
	}
	return needing(wayToNATS, n.bridged(), given{"nats-stream-prefix", n.StreamPrefix != ""}, given{"nats-subject-prefix", n.SubjectPrefix != ""})
}

func (n *NATS) checkPlacement(cluster *Cluster) *ConfigError {
	// Only then is any stream on servers other than the embedded ones.
	const remote = "--nats-url, or --nats-leaf with --nats-domain"
	hasRemote := n.URL != "" || n.Leaf != "" && n.Domain != ""
	switch {
	case n.Replicas < 0 || n.Replicas > maxReplicas:
		return mistake("nats-replicas", "must be from 1 to %d", maxReplicas)
	case n.Replicas > 1 && cluster.Listen == "" && !hasRemote:
		return mistake("nats-replicas", "above 1 needs --cluster-listen, %s", remote)
	case len(cluster.Peers) > 0 && n.Replicas > len(cluster.Peers):
		return mistake("nats-replicas", "must be at most the %d nodes of --cluster-peers", len(cluster.Peers))
	}
	for _, tag := range n.Tags {
		if !isTag(tag) {
			return mistake("nats-tag", "%.100q is not a tag such as ssd or region:eu, of up to 255 characters and no spaces", tag)
		}
	}
	return needing(remote+": an embedded server has no tags", hasRemote, given{"nats-tag", len(n.Tags) > 0})
}
