package nats

import (
	"crypto/subtle"
	"crypto/tls"
	"crypto/x509"
	"math"

	"github.com/nats-io/nats-server/v2/server"
)

// loginSeconds is how long a client has for the TLS handshake, and to be let in. The server's
// own two seconds are too few for a password that waits to be hashed.
const loginSeconds = 10

// Login is what a NATS client presents.
type Login struct {
	User, Password string
	// Verified has its certificate's chains, if it has one.
	Verified [][]*x509.Certificate
	Remote   string
}

// Door says who gets in at the port for NATS clients.
type Door struct {
	// Admit is nil if all do.
	Admit func(Login) bool
	// TLS is nil without a certificate. TLSOnly refuses the clients that do not start it.
	TLS     *tls.Config
	TLSOnly bool
}

// doorman stands in for the server's own list of users, which cannot change.
type doorman struct {
	admit func(Login) bool
	// password is that of this process's own connections.
	password string
	server   func() *server.Server
}

func (d Door) configure(o *server.Options, s *Substrate, password string) {
	if d.TLS != nil {
		o.TLSConfig, o.AllowNonTLS, o.TLSTimeout = d.TLS, !d.TLSOnly, loginSeconds
	}
	if d.Admit == nil {
		o.NoAuthUser = clientAccount
		return
	}
	o.Users, o.AuthTimeout = nil, loginSeconds
	o.CustomClientAuthentication = doorman{d.Admit, password, func() *server.Server { return s.server }}
}

// inProcess is the network of a connection that came through no socket.
const inProcess = "pipe"

func (d doorman) Check(c server.ClientAuthentication) bool {
	remote, options := c.RemoteAddress(), c.GetOpts()
	if remote == nil || c.Kind() != server.CLIENT {
		return false
	}
	if remote.Network() == inProcess {
		return subtle.ConstantTimeCompare([]byte(options.Password), []byte(d.password)) == 1 && d.register(c, options.Username)
	}
	login := Login{User: options.Username, Password: options.Password, Remote: remote.String()}
	if state := c.GetTLSConnectionState(); state != nil {
		login.Verified = state.VerifiedChains
	}
	if d.admit(login) {
		return d.register(c, clientAccount)
	}
	// The server logs the name that a refused client gave, which may be a password.
	c.RegisterUser(&server.User{Username: "withheld"})
	return false
}

func (d doorman) register(c server.ClientAuthentication, name string) bool {
	account, err := d.server().LookupAccount(name)
	if err == nil {
		c.RegisterUser(&server.User{Account: account})
	}
	return err == nil
}

// DropClients hangs up on the clients of the embedded server's port. Those that still may log in come back by themselves.
func (s *Substrate) DropClients() error {
	all, err := s.server.Connz(&server.ConnzOptions{Limit: math.MaxInt32})
	if err != nil {
		return err
	}
	for _, c := range all.Conns {
		if c.IP != "" {
			_ = s.server.DisconnectClientByID(c.Cid) // it fails for one that has left
		}
	}
	return nil
}
