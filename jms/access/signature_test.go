package access

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/url"
	"strings"
	"testing"

	"jetbus/internal/fuzztest"
	"jetbus/jms"
)

// FuzzSignature holds that no change to a token widens what its key signed, and that no refusal repeats a token.
func FuzzSignature(f *testing.F) {
	const (
		key      = "the key"
		resource = "sb%3A%2F%2Fshop.example%3A5671%2FOrders%2F%24management"
		expiry   = "2000000000"
		now      = jms.Time(1_000_000_000_000)
	)
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(resource + "\n" + expiry))
	digest := url.QueryEscape(base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	genuine := SignaturePrefix + "sr=" + resource + "&sig=" + digest + "&se=" + expiry + "&skn=app"
	if s, err := ParseSignature(genuine, now); err != nil || !s.SignedBy(key) {
		f.Fatalf("the genuine token is refused: %v", err)
	}
	for _, addition := range []string{"", "&sr=sb%3A%2F%2Fshop.example", "&se=9223372036854775807", "&se=1", "&sr=%", "&sr=[::1]:1/%252F?a"} {
		f.Add(genuine + addition)
	}
	f.Fuzz(func(t *testing.T, token string) {
		fuzztest.LimitAllocation(t, len(token))
		switch s, err := ParseSignature(token, now); {
		case err != nil:
			if jms.CodeOf(err) != jms.Unauthorized || strings.Contains(err.Error(), digest) {
				t.Fatalf("unfit error %q", err)
			}
		case s.Expires <= now || len(s.Scope) > maxScope || s.SignedBy("") || s.SignedBy("another key"):
			t.Fatalf("accepted %+v", s)
		case s.SignedBy(key) && (s.Host != "shop.example" || s.Scope != "orders" || s.Expires != 2*now):
			t.Fatalf("the key did not sign %+v", s)
		}
	})
}
