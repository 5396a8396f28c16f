package users

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/crypto/bcrypt"

	"jetbus/jms"
	"jetbus/jms/access"
)

// maxWait is how long a login waits for its turn to be hashed.
const maxWait = 8 * time.Second

// A refusal is the same whether or not the user exists, and repeats nothing that
// the client gave: what stands in place of a name may be a password.
var (
	errWrong     = jms.Errorf(jms.Unauthorized, "the user name or the password is wrong")
	errNoLogin   = jms.Errorf(jms.Unauthorized, "the broker takes no anonymous clients: log in")
	errSignature = jms.Errorf(jms.Unauthorized, "the shared access signature was made by no key of that name in the broker's users file")
	errSlowed    = jms.Errorf(jms.Slowed, "too many logins have failed: try again in %v", failurePause)
	errBusy      = jms.Errorf(jms.Slowed, "too many logins are waiting: try again later")
)

// Gate checks credentials. Until it has users, it accepts any and takes the name as given.
type Gate struct {
	roster atomic.Pointer[roster]
	// namespace returns the one that a host's name leads to.
	namespace func(host string) string
	sources   sources
	// hashing leaves half of the processors to messages.
	hashing chan struct{}
	log     zerolog.Logger
}

// roster is one reading of the file.
type roster struct {
	*access.Policy
	bySubject map[string]string
	// decoy is the dearest hash, which stands in for that of a user who has none.
	decoy string
	// verified has, by name, a salted digest of the password that matched the hash.
	verified sync.Map
	salt     string
}

// NewGate returns a gate with no users.
func NewGate(namespace func(host string) string, log zerolog.Logger) *Gate {
	return &Gate{
		namespace: namespace, sources: newSources(), hashing: make(chan struct{}, max(runtime.GOMAXPROCS(0)/2, 1)),
		log: log.Sample(&zerolog.BurstSampler{Burst: 2 * freeFailures, Period: 10 * time.Second}),
	}
}

// Set replaces the users.
func (g *Gate) Set(p *access.Policy) {
	r, dearest := &roster{Policy: p, bySubject: map[string]string{}, salt: rand.Text()}, 0
	for name, u := range p.Users {
		if subject := u.Secrets[jms.Certificate]; subject != "" {
			r.bySubject[subject] = name
		}
		if cost, _ := bcrypt.Cost([]byte(u.Secrets[jms.Password])); cost > dearest { // of no hash it is zero
			r.decoy, dearest = u.Secrets[jms.Password], cost
		}
	}
	g.roster.Store(r)
}

// Policy returns the users, or nil.
func (g *Gate) Policy() *access.Policy {
	if r := g.roster.Load(); r != nil {
		return r.Policy
	}
	return nil
}

// Authenticate fails with [jms.Unauthorized] or [jms.Slowed]. It waits only for a password.
func (g *Gate) Authenticate(ctx context.Context, c access.Credentials) (id jms.Identity, err error) {
	r := g.roster.Load()
	switch {
	case r == nil:
		return jms.Identity{User: c.User}, nil
	case c.Token != "":
		id, err = g.byToken(r, &c)
	case c.User != "" || c.Password != "":
		id, err = g.byPassword(ctx, r, &c)
	default:
		return g.unnamed(r, &c)
	}
	if err != nil {
		entry := g.log.Warn().Str("remote", c.Remote).Err(err)
		if c.User != "" && r.Users[c.User] != nil {
			entry.Str("user", c.User)
		}
		entry.Msg("a login failed")
	} else if g.roster.Load() != r {
		return g.Authenticate(ctx, c) // what was checked may have been withdrawn meanwhile
	}
	return id, err
}

func (g *Gate) unnamed(r *roster, c *access.Credentials) (jms.Identity, error) {
	name, known := r.bySubject[c.Subject]
	switch {
	case known:
		return r.Identify(name, jms.Certificate), nil
	case c.Subject != "":
		g.log.Info().Str("remote", c.Remote).Str("subject", c.Subject).Msg("a client's certificate is no user's")
	}
	switch {
	case r.Users[""] != nil:
		return r.Identify("", jms.Anonymous), nil
	case c.Subject != "":
		return jms.Identity{}, jms.Errorf(jms.Unauthorized, "no user has the certificate's subject, %.300q", c.Subject)
	}
	return jms.Identity{}, errNoLogin
}

var keyProofs = [...]jms.Proof{jms.PrimaryKey, jms.SecondaryKey}

func (r *roster) secrets(name string) (none [jms.Proofs]string) {
	if u := r.Users[name]; u != nil {
		return u.Secrets
	}
	return none
}

// byToken leaves the name that it was given in c, for the log.
func (g *Gate) byToken(r *roster, c *access.Credentials) (jms.Identity, error) {
	s, err := access.ParseSignature(c.Token, jms.TimeOf(time.Now()))
	if err != nil {
		return jms.Identity{}, err
	}
	c.User = s.User
	_, account := g.sources.find(c.Remote, s.User)
	if account.slowed() {
		return jms.Identity{}, errSlowed
	}
	for _, proof := range keyProofs {
		if s.SignedBy(r.secrets(s.User)[proof]) {
			token := jms.Token{User: s.User, Seal: r.Identify(s.User, proof).Seal, Namespace: g.namespace(s.Host), Scope: s.Scope, Expires: s.Expires}
			return jms.Identity{User: s.User, Tokens: []jms.Token{token}}, nil
		}
	}
	account.fail()
	return jms.Identity{}, errSignature
}

func (g *Gate) byPassword(ctx context.Context, r *roster, c *access.Credentials) (jms.Identity, error) {
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	source, account := g.sources.find(c.Remote, c.User)
	account.turn.Lock()
	defer account.turn.Unlock()
	if account.slowed() {
		return jms.Identity{}, errSlowed
	}
	passwords := []string{c.Password}
	if c.Alternative != "" {
		passwords = append(passwords, c.Alternative)
	}
	proof, err := r.recognize(c.User, passwords), error(nil)
	if proof == jms.Unproven {
		proof, err = jms.Password, g.verify(ctx, r, source, c.User, passwords)
	}
	if err != nil {
		account.fail() // also if it was not hashed: that it was not recognized tells as much
		return jms.Identity{}, err
	}
	return r.Identify(c.User, proof), nil
}

func (r *roster) digest(password string) string {
	sum := sha256.Sum256([]byte(r.salt + password))
	return string(sum[:])
}

// recognize knows a key, and a password that has been verified before.
func (r *roster) recognize(name string, passwords []string) jms.Proof {
	same := func(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
	for _, password := range passwords {
		digest := r.digest(password)
		if known, ok := r.verified.Load(name); ok && same(digest, known.(string)) {
			return jms.Password
		}
		for _, proof := range keyProofs {
			if key := r.secrets(name)[proof]; same(digest, r.digest(key)) && key != "" {
				return proof
			}
		}
	}
	return jms.Unproven
}

// verify hashes, once it is the source's turn and then the process's.
func (g *Gate) verify(ctx context.Context, r *roster, s *source, name string, passwords []string) error {
	for _, turn := range [...]chan struct{}{s.hashing, g.hashing} {
		select {
		case turn <- struct{}{}:
			defer func() { <-turn }()
		case <-ctx.Done():
			return errBusy
		}
	}
	hash, own := r.secrets(name)[jms.Password], true
	if hash == "" {
		hash, own = r.decoy, false
	}
	for _, password := range passwords {
		// To bcrypt, a password that goes on past its limit, or repeats after a zero, is the same.
		whole := len(password) <= maxPassword && !strings.Contains(password, "\x00")
		if bcrypt.CompareHashAndPassword([]byte(hash), []byte(password)) == nil && own && whole {
			r.verified.Store(name, r.digest(password))
			return nil
		}
	}
	return errWrong
}
