package access

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/url"
	"strconv"
	"strings"
	"time"

	"jetbus/jms"
)

// SignaturePrefix begins a shared access signature.
const SignaturePrefix = "SharedAccessSignature "

// maxScope has room for the names of a topic, a subscription and a rule.
const maxScope = 4 * jms.MaxNameLength

// Signature is a shared access signature, as a client presents it. No error repeats any part of one.
type Signature struct {
	// User is the name of the key.
	User string
	// Host and Scope are what it was made for.
	Host, Scope string
	Expires     jms.Time

	// signed is the resource and the expiry exactly as they came, since each SDK escapes in its own way.
	signed, digest string
}

// ParseSignature reads a signature, and refuses one that has expired.
func ParseSignature(token string, now jms.Time) (Signature, error) {
	text, ok := strings.CutPrefix(token, SignaturePrefix)
	if !ok {
		return Signature{}, jms.Errorf(jms.Unauthorized, "the token is no shared access signature, and no other kind is accepted")
	}
	var resource, expiry string
	var s Signature
	for field := range strings.SplitSeq(text, "&") {
		switch key, value, _ := strings.Cut(field, "="); key {
		case "sr":
			resource = value
		case "se":
			expiry = value
		case "skn":
			s.User, _ = url.QueryUnescape(value) // what is malformed names no key
		case "sig":
			s.digest, _ = url.PathUnescape(value) // which leaves a + alone
		}
	}
	seconds, err := strconv.ParseInt(expiry, 10, 64)
	if err != nil {
		return Signature{}, jms.Errorf(jms.Unauthorized, "the shared access signature has no expiry: it needs se, in seconds since 1970")
	}
	if s.Expires = jms.Time(min(max(seconds, 0), jms.EndOfTime/1000) * 1000); s.Expires <= now {
		return Signature{}, jms.Errorf(jms.Unauthorized, "the shared access signature expired at %s", time.UnixMilli(int64(s.Expires)).UTC().Format(time.RFC3339))
	}
	uri, err := url.QueryUnescape(resource)
	if err != nil {
		return Signature{}, jms.Errorf(jms.Unauthorized, "the sr of the shared access signature is not percent-encoded")
	}
	if s.Host, s.Scope = splitResource(uri); len(s.Scope) > maxScope {
		return Signature{}, jms.Errorf(jms.Unauthorized, "the sr of the shared access signature is longer than any entity's path")
	}
	s.signed = resource + "\n" + expiry
	return s, nil
}

// splitResource takes a URI with any scheme or none, and drops its port and query.
func splitResource(uri string) (host, scope string) {
	uri, _, _ = strings.Cut(uri, "?")
	if _, rest, ok := strings.Cut(uri, "://"); ok {
		uri = rest
	}
	host, path, _ := strings.Cut(uri, "/")
	// The admin clients sign a URL, which is escaped once more.
	if plain, err := url.PathUnescape(path); err == nil {
		path = plain
	}
	return strings.ToLower((&url.URL{Host: host}).Hostname()), Scope(path)
}

// Scope returns a path as tokens know it. An entity's $management node counts as the entity.
func Scope(path string) string {
	return strings.TrimSuffix(strings.Trim(strings.ToLower(path), "/"), "/$management")
}

// Within reports whether a scope is at or below another.
func Within(inner, outer string) bool { return outer == "" || strings.HasPrefix(inner+"/", outer+"/") }

// SignedBy reports whether a key, which may be empty, made the signature. The key is used as text, and not decoded.
func (s *Signature) SignedBy(key string) bool {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(s.signed))
	return hmac.Equal([]byte(base64.StdEncoding.EncodeToString(mac.Sum(nil))), []byte(s.digest)) && key != ""
}
