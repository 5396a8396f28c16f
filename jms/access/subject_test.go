package access

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"testing"
)

// The wanted texts are what OpenSSL 3 prints for such certificates.
func TestASubjectReadsAsOpenSSLPrintsIt(t *testing.T) {
	attribute := func(id ...int) func(string) []pkix.AttributeTypeAndValue {
		return func(value string) []pkix.AttributeTypeAndValue {
			return []pkix.AttributeTypeAndValue{{Type: id, Value: value}}
		}
	}
	cn, o, ou, email := attribute(2, 5, 4, 3), attribute(2, 5, 4, 10), attribute(2, 5, 4, 11), attribute(1, 2, 840, 113549, 1, 9, 1)
	dc, uid := attribute(0, 9, 2342, 19200300, 100, 1, 25), attribute(0, 9, 2342, 19200300, 100, 1, 1)
	for want, names := range map[string]pkix.RDNSequence{
		"O=Example,CN=till": {cn("till"), o("Example")},
		"CN=till,CN=admin":  {cn("admin"), cn("till")},
		`CN=a\,O=b`:         {cn("a,O=b")},
		"UID=7+CN=a":        {append(cn("a"), uid("7")...)},
		`emailAddress=z@example.com,CN=Zoë,OU=a\, b,DC=example,DC=com`: {dc("com"), dc("example"), ou("a, b"), cn("Zoë"), email("z@example.com")},
	} {
		if got := Subject([][]*x509.Certificate{{{RawSubject: must(asn1.Marshal(names))}}}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
