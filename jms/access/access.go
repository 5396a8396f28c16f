// Package access decides who may do what. A [Policy] has the users and their
// rights, and gives each connection a [Pass]. It does no I/O and reads no clock.
//
// Rights only add up: nothing is allowed that no grant names. A pass rests on the
// secret that proved it, and loses its user's rights under a policy that lacks that.
package access

import (
	"slices"

	"jetbus/jms"
)

// Right is something that a user may do.
type Right uint8

// The rights. Manage includes the others.
const (
	Send Right = iota
	Listen
	Manage
	// Monitor is to see settings, counts and connections, and no message. A user has it everywhere or where it manages.
	Monitor
)

func (r Right) String() string { return [...]string{"Send", "Listen", "Manage", "Monitor"}[r] }

// Grants has the names on which a user has each of Send, Listen and Manage.
type Grants [Monitor][]Pattern

// EveryNamespace stands for them all in User.Grants.
const EveryNamespace = "*"

// User is an entry of the users file.
type User struct {
	// Secrets has a password's hash, the keys, and a certificate's subject. One that is empty proves nothing.
	Secrets [jms.Proofs]string
	// Grants are by namespace.
	Grants  map[string]Grants
	Monitor bool
	// NATS lets the user in at the port for NATS clients.
	NATS bool
}

// Policy is the users, and does not change. With a nil Policy everybody may do everything.
type Policy struct {
	// Users has, under the empty name, what anonymous clients may do. Everybody else may do that too.
	Users map[string]*User
}

// Credentials are what a client presents. The first that is set of Token, User and Subject counts.
type Credentials struct {
	// Token is a shared access signature.
	Token string
	// Password may be a key. Alternative is another reading of it, where a protocol leaves a doubt.
	User, Password, Alternative string
	// Subject is that of the client's certificate, which has been verified.
	Subject string
	// Remote is the client's host:port.
	Remote string
}

// allows takes a nil user, who has no rights.
func (u *User) allows(namespace string, right Right, n name) bool {
	if u == nil {
		return false
	}
	if right == Monitor && u.Monitor {
		return true
	}
	covers := func(p Pattern) bool { return p.covers(n) }
	for _, g := range [...]Grants{u.Grants[namespace], u.Grants[EveryNamespace]} {
		if slices.ContainsFunc(g[Manage], covers) || right < Manage && slices.ContainsFunc(g[right], covers) {
			return true
		}
	}
	return false
}

// has reports whether the user was granted a right on any name at all.
func (u *User) has(namespace string, right Right) bool {
	return u != nil && len(u.Grants[namespace][right])+len(u.Grants[EveryNamespace][right]) > 0
}
