// Package users reads and writes the users file, and checks what clients present against it.
//
// No error or log entry repeats a password, a key or a token. A refusal is the same
// whether or not the user exists. The file is replaced in one step, and only by a
// text that reads back without a mistake.
package users

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"unicode/utf8"

	"jetbus/jms"
	"jetbus/jms/access"
)

const (
	// Anonymous names the entry for the clients that give no credentials.
	Anonymous = "anonymous"
	// DefaultNamespace is where an entry's own rights count.
	DefaultNamespace = "default"
)

// Limits of the file.
const (
	maxFileSize = 4 << 20
	// maxPassword is all that bcrypt reads, in bytes.
	maxPassword = 72
	// maxCost keeps a hash under about a second.
	maxCost = 14
	// minKey keeps out keys that could be guessed from a token.
	minKey = 32
)

// File is a users file that has been checked.
type File struct {
	Users map[string]*Entry `yaml:"users"`
}

// Entry is one user.
type Entry struct {
	// Password is a bcrypt hash.
	Password     string `yaml:"password,omitempty"`
	PrimaryKey   string `yaml:"primary-key,omitempty"`
	SecondaryKey string `yaml:"secondary-key,omitempty"`
	// Certificate is a subject, as RFC 2253 writes it.
	Certificate string `yaml:"certificate,omitempty"`
	Rights      `yaml:",inline"`
	Monitor     bool               `yaml:"monitor,omitempty"`
	NATS        bool               `yaml:"nats,omitempty"`
	Namespaces  map[string]*Rights `yaml:"namespaces,omitempty"`
}

// Rights are patterns of names.
type Rights struct {
	Send   []string `yaml:"send,omitempty,flow" json:"send,omitempty"`
	Listen []string `yaml:"listen,omitempty,flow" json:"listen,omitempty"`
	Manage []string `yaml:"manage,omitempty,flow" json:"manage,omitempty"`
}

// ByRight returns the three lists, indexed by [access.Right].
func (r *Rights) ByRight() [access.Monitor]*[]string {
	return [...]*[]string{access.Send: &r.Send, access.Listen: &r.Listen, access.Manage: &r.Manage}
}

// IsEmpty reports whether there are no rights.
func (r *Rights) IsEmpty() bool { return len(r.Send)+len(r.Listen)+len(r.Manage) == 0 }

// In returns the entry's rights in a namespace, which may be new.
func (e *Entry) In(namespace string) *Rights {
	if namespace == DefaultNamespace {
		return &e.Rights
	}
	if e.Namespaces == nil {
		e.Namespaces = map[string]*Rights{}
	}
	if e.Namespaces[namespace] == nil {
		e.Namespaces[namespace] = new(Rights)
	}
	return e.Namespaces[namespace]
}

// Policy returns who may do what.
func (f *File) Policy() *access.Policy {
	p := &access.Policy{Users: make(map[string]*access.User, len(f.Users))}
	for name, e := range f.Users {
		u := &access.User{Monitor: e.Monitor, NATS: e.NATS, Grants: map[string]access.Grants{DefaultNamespace: e.grants()}}
		u.Secrets = [jms.Proofs]string{jms.Password: e.Password, jms.PrimaryKey: e.PrimaryKey, jms.SecondaryKey: e.SecondaryKey, jms.Certificate: e.Certificate}
		for namespace, rights := range e.Namespaces {
			u.Grants[namespace] = rights.grants()
		}
		if name == Anonymous {
			name, u.Secrets[jms.Anonymous] = "", Anonymous
		}
		p.Users[name] = u
	}
	return p
}

func (r *Rights) grants() (g access.Grants) {
	for right, texts := range r.ByRight() {
		for _, text := range *texts {
			if p, err := access.ParsePattern(text); err == nil { // as it is in a file that was read
				g[right] = append(g[right], p)
			}
		}
	}
	return g
}

var (
	// A name can stand in HTTP Basic, a STOMP header and a connection string as it is.
	isSpeltRight = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.@-]*$`).MatchString
	isNamespace  = regexp.MustCompile(`^([a-z0-9-]{1,63}|\*)$`).MatchString
)

// isName counts by itself: a bounded repeat of Unicode classes takes 10 MiB to compile, at every start.
func isName(name string) bool { return isSpeltRight(name) && utf8.RuneCountInString(name) <= 256 }

// CheckName says why no user can have a name.
func CheckName(name string) error {
	if !isName(name) {
		return errors.New("a user's name is up to 256 letters, digits, _, ., @ and -, and starts with none of the last three")
	}
	return nil
}

// CheckRights says why rights cannot be given in a namespace.
func CheckRights(namespace string, r *Rights) error {
	for _, text := range slices.Concat(r.Send, r.Listen, r.Manage) {
		if _, err := access.ParsePattern(text); err != nil {
			return err
		}
	}
	return checkNamespace(namespace)
}

func checkNamespace(name string) error {
	if !isNamespace(name) {
		return fmt.Errorf(`%.100q is no namespace: that is up to 63 of a-z, 0-9 and -, or "*" for all`, name)
	}
	return nil
}
