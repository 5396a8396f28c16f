package users

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/crypto/bcrypt"

	"jetbus/jms"
	"jetbus/jms/access"
)

const here, there = "192.0.2.1:1", "192.0.2.2:1"

var (
	longest = strings.Repeat("x", maxPassword)
	annsKey = NewKey()
)

func testGate() *Gate {
	hash := func(password string) string {
		return string(must(bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)))
	}
	f := File{Users: map[string]*Entry{"ann": {Password: hash("pw"), SecondaryKey: annsKey}, "long": {Password: hash(longest)}, "cert": {Certificate: "CN=c"}}}
	g := NewGate(func(string) string { return DefaultNamespace }, zerolog.Nop())
	g.Set(f.Policy())
	return g
}

func TestOnlyAUsersOwnSecretLetsItIn(t *testing.T) {
	g := testGate()
	for _, c := range []struct {
		access.Credentials
		want jms.Proof
	}{
		{access.Credentials{User: "ann", Password: "pw\x00pw"}, jms.Unproven},
		{access.Credentials{User: "ann", Password: "other", Alternative: "pw"}, jms.Password},
		{access.Credentials{User: "ann", Password: "pw"}, jms.Password},
		{access.Credentials{User: "ann", Password: annsKey}, jms.SecondaryKey},
		{access.Credentials{User: "ann", Password: "Pw"}, jms.Unproven},
		{access.Credentials{User: "ann"}, jms.Unproven},
		{access.Credentials{User: "ann", Subject: "CN=c"}, jms.Unproven},
		{access.Credentials{User: "long", Password: longest}, jms.Password},
		{access.Credentials{User: "long", Password: longest + "y"}, jms.Unproven},
		// One of these two is the password of the decoy.
		{access.Credentials{User: "nobody", Password: "pw", Alternative: longest}, jms.Unproven},
		{access.Credentials{User: "cert", Password: "pw", Alternative: longest}, jms.Unproven},
		{access.Credentials{Password: "pw", Alternative: longest}, jms.Unproven},
		{access.Credentials{Subject: "CN=c"}, jms.Certificate},
		{access.Credentials{Subject: "CN=d"}, jms.Unproven},
		{access.Credentials{Token: "Bearer x"}, jms.Unproven},
		{access.Credentials{}, jms.Unproven},
	} {
		id, err := g.Authenticate(t.Context(), c.Credentials)
		if refused := jms.CodeOf(err) == jms.Unauthorized; id.Proof != c.want || refused != (c.want == jms.Unproven) {
			t.Errorf("%+v: got %+v and %v", c.Credentials, id, err)
		}
	}
}

func TestAKnownPasswordNeedsNoHashAndAnyOtherWaitsItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, ann := testGate(), access.Credentials{User: "ann", Password: "pw"}
		must(g.Authenticate(t.Context(), ann))
		for range cap(g.hashing) {
			g.hashing <- struct{}{}
		}
		must(g.Authenticate(t.Context(), ann))
		for _, name := range []string{"ann", "nobody"} {
			if _, err := g.Authenticate(t.Context(), access.Credentials{User: name, Password: "guess"}); jms.CodeOf(err) != jms.Slowed {
				t.Errorf("%s did not wait for a hash: %v", name, err)
			}
		}
	})
}

func TestFailuresSlowOneNameFromOneSourceAndAreForgiven(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := testGate()
		login := func(remote, password string) error {
			_, err := g.Authenticate(t.Context(), access.Credentials{User: "ann", Password: password, Remote: remote})
			return err
		}
		for range freeFailures + 1 {
			if err := login(here, "pw"); err != nil {
				t.Fatal(err)
			}
		}
		var lookedAt atomic.Int32
		var guesses sync.WaitGroup
		for range 5 * freeFailures {
			guesses.Go(func() {
				if jms.CodeOf(login(here, "guess")) == jms.Unauthorized {
					lookedAt.Add(1)
				}
			})
		}
		if guesses.Wait(); lookedAt.Load() != freeFailures {
			t.Errorf("%d guesses were looked at", lookedAt.Load())
		}
		if near, far := login("192.0.2.1:2", "pw"), login(there, "pw"); jms.CodeOf(near) != jms.Slowed || far != nil {
			t.Errorf("the right password got %v from that source, and %v from another", near, far)
		}
		<-time.After(failurePause)
		if err := login(here, "pw"); err != nil {
			t.Error(err)
		}
	})
}

func TestSourcesAreBoundedAndAnIPv6NetworkIsOne(t *testing.T) {
	all := newSources()
	first, _ := all.find("[2001:db8::1]:1", "")
	if second, _ := all.find("[2001:db8::2]:1", ""); second != first {
		t.Error("two addresses of one network are two sources")
	}
	for i := range 2 * maxSources {
		all.find(fmt.Sprintf("[2001:db8:%x::1]:1", i), "")
	}
	if n := all.recent.Len(); n != maxSources {
		t.Errorf("%d sources are remembered", n)
	}
}
