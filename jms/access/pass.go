package access

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"jetbus/jms"
)

const (
	// Grace is how long a connection that has not logged in may take to present a token. It is Azure's.
	Grace = 20 * time.Second
	// MaxTokens limits those that one connection holds, each for a scope of its own.
	MaxTokens = 10_000
)

// Pass is what one connection may do in a namespace. The zero Pass allows nothing.
type Pass struct {
	unlimited bool
	policy    *Policy
	namespace string
	// name is what refusals call the client, and subject that of a certificate which is no user's.
	name, subject string
	login         claim
	tokens        map[string]claim // by scope
	// graceEnd is set until the connection has proved anything.
	graceEnd jms.Time
	// due is no later than the first of graceEnd and the tokens' ends.
	due jms.Time
}

// claim is a user that a connection may act as, for as long as that keeps the secret that proved it.
type claim struct {
	name, secret string
	user         *User // nil if the claim is void
	expires      jms.Time
}

// Identify returns the identity of a client that has proved to be one of the users.
func (p *Policy) Identify(name string, proof jms.Proof) jms.Identity {
	return jms.Identity{User: name, Proof: proof, Seal: sealOf(p.Users[name].Secrets[proof])}
}

func sealOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func (p *Policy) claim(name, seal string, expires jms.Time) claim {
	if u := p.Users[name]; u != nil {
		for _, secret := range u.Secrets {
			if secret != "" && sealOf(secret) == seal {
				return claim{name, secret, u, expires}
			}
		}
	}
	return claim{}
}

// under returns the claim under a new policy. A key may have moved from primary to secondary.
func (c claim) under(p *Policy, now jms.Time) claim {
	if c.user = p.Users[c.name]; c.user == nil || c.secret == "" || !slices.Contains(c.user.Secrets[:], c.secret) || c.expires.Due(now) {
		return claim{}
	}
	return c
}

// Admit gives a client its pass.
func (p *Policy) Admit(id jms.Identity, namespace string, now jms.Time) Pass {
	if p == nil || id.Self {
		return Pass{unlimited: true}
	}
	pass := Pass{policy: p, namespace: namespace, name: id.User, subject: id.Subject, login: p.claim(id.User, id.Seal, 0)}
	if pass.login.user == nil {
		pass.graceEnd = now.Add(Grace)
		pass.due = pass.graceEnd
	}
	for _, t := range id.Tokens {
		_, _ = pass.Add(t, now) // one that is no good here gives no rights
	}
	return pass
}

// Add takes a token in place of any for the same scope. It reports whether that may have cost a right.
func (p *Pass) Add(t jms.Token, now jms.Time) (narrowed bool, err error) {
	if p.unlimited {
		return false, nil
	}
	c := p.policy.claim(t.User, t.Seal, t.Expires).under(p.policy, now)
	old, replaces := p.tokens[t.Scope]
	switch {
	case c.user == nil:
		return false, jms.Errorf(jms.Unauthorized, "the shared access signature is no longer valid")
	case t.Namespace != p.namespace:
		return false, jms.Errorf(jms.Unauthorized, "the shared access signature is for the namespace %q, not %q", t.Namespace, p.namespace)
	case !replaces && len(p.tokens) == MaxTokens:
		return false, jms.Errorf(jms.LimitExceeded, "a connection may hold tokens for %d entities", MaxTokens)
	case p.tokens == nil:
		p.tokens = map[string]claim{}
	}
	p.tokens[t.Scope], p.name, p.graceEnd, p.due = c, cmp.Or(p.name, t.User), 0, jms.Earlier(p.due, t.Expires)
	return replaces && old.name != c.name, nil
}

// Due returns when to call [Pass.Renew] even if the policy is the same, or zero.
func (p *Pass) Due() jms.Time { return p.due }

// Renew drops what has expired or is no longer in the policy. With an error, the connection has to end.
func (p *Pass) Renew(policy *Policy, now jms.Time) error {
	if p.unlimited {
		return nil
	}
	was := p.login
	p.policy, p.login, p.due = policy, was.under(policy, now), p.graceEnd
	for scope, c := range p.tokens {
		if p.tokens[scope] = c.under(policy, now); p.tokens[scope].user == nil {
			delete(p.tokens, scope)
		} else {
			p.due = jms.Earlier(p.due, c.expires)
		}
	}
	switch {
	case p.graceEnd.Due(now):
		return jms.Errorf(jms.Unauthorized, "the client has neither logged in nor presented a token within %v", Grace)
	case was.user != nil && p.login.user == nil && len(p.tokens) == 0:
		return jms.Errorf(jms.Unauthorized, "the login of %s is no longer valid", p.who())
	}
	return nil
}

// Unlimited reports whether the pass allows everything, and always will.
func (p *Pass) Unlimited() bool { return p.unlimited }

// Allows reports whether the connection has a right on an address. On one with wildcards it needs
// the right on all that they can match, and on one with no name, on everything.
func (p *Pass) Allows(right Right, a jms.Address) bool {
	if p.unlimited {
		return true
	}
	// Its name cannot be guessed, so a reply may come from whoever was told it. Only its owner can receive.
	if a.Temporary() && right < Manage {
		return p.CheckAny() == nil
	}
	n := nameOf(a)
	if p.login.user.allows(p.namespace, right, n) || p.anonymous().allows(p.namespace, right, n) {
		return true
	}
	if len(p.tokens) == 0 {
		return false
	}
	for scope := strings.ToLower(a.String()); ; scope = scope[:max(strings.LastIndexByte(scope, '/'), 0)] {
		if allowed := p.tokens[scope].user.allows(p.namespace, right, n); allowed || scope == "" {
			return allowed
		}
	}
}

func (p *Pass) anonymous() *User {
	if p.login.user == nil && len(p.tokens) == 0 {
		return nil
	}
	return p.policy.Users[""]
}

// Has reports whether the connection has one of some rights on any name at all.
func (p *Pass) Has(rights ...Right) bool {
	has := func(u *User) bool {
		return slices.ContainsFunc(rights, func(r Right) bool {
			return u.has(p.namespace, Manage) || r < Manage && u.has(p.namespace, r) || r == Monitor && u != nil && u.Monitor
		})
	}
	if p.unlimited || has(p.login.user) || has(p.anonymous()) {
		return true
	}
	for _, c := range p.tokens {
		if has(c.user) {
			return true
		}
	}
	return false
}

// Check is [Pass.Allows] with a refusal, which is the same whether or not the entity exists.
func (p *Pass) Check(right Right, a jms.Address) error {
	if p.Allows(right, a) {
		return nil
	}
	what := fmt.Sprintf("%.300q", a)
	switch {
	case a.Name == "":
		what = "all names (#)"
	case a.Wildcard():
		what = "all that " + what + " can match"
	}
	return p.refuse(fmt.Sprintf("lacks the %v right on %s", right, what))
}

// CheckAny refuses a connection that may send and receive nowhere.
func (p *Pass) CheckAny() error {
	if p.Has(Send, Listen) {
		return nil
	}
	return p.refuse("may neither send nor listen")
}

func (p *Pass) refuse(why string) error {
	var hint string
	switch {
	case p.subject != "":
		hint = fmt.Sprintf(": no user has its certificate's subject, %.300q", p.subject)
	case p.name == "":
		hint = ": log in"
	case p.login.name == "":
		hint = ", or has no token for that which is still valid"
	}
	return jms.Errorf(jms.Unauthorized, "%s %s in the namespace %q%s", p.who(), why, p.namespace, hint)
}

func (p *Pass) who() string {
	switch {
	case p.subject != "":
		return "the client"
	case p.name == "":
		return "an anonymous client"
	}
	return fmt.Sprintf("the user %.100q", p.name)
}
