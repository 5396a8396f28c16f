package natstest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"
)

// Account is the one account of a server in operator mode.
type Account struct {
	// Conf is for [Start].
	Conf string
	key  nkeys.KeyPair
}

// NewAccount makes an operator, a system account, and an account with these limits on JetStream.
func NewAccount(limit func(*jwt.OperatorLimits)) Account {
	operator, system, key := must(nkeys.CreateOperator()), must(nkeys.CreateAccount()), must(nkeys.CreateAccount())
	systemClaims, claims := jwt.NewAccountClaims(must(system.PublicKey())), jwt.NewAccountClaims(must(key.PublicKey()))
	limit(&claims.Limits)
	return Account{key: key, Conf: fmt.Sprintf("operator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload {%[2]s: %q, %s: %q}\n",
		must(jwt.NewOperatorClaims(must(operator.PublicKey())).Encode(operator)),
		systemClaims.Subject, must(systemClaims.Encode(operator)), claims.Subject, must(claims.Encode(operator)))}
}

// User returns the creds file of a new user, who may do anything unless changed.
func (a Account) User(t testing.TB, changes ...func(*jwt.UserClaims)) (path string) {
	key := must(nkeys.CreateUser())
	claims := jwt.NewUserClaims(must(key.PublicKey()))
	for _, change := range changes {
		change(claims)
	}
	return File(t, must(jwt.FormatUserConfig(must(claims.Encode(a.key)), must(key.Seed()))))
}

// NKey returns the public key and the seed file of a new user.
func NKey(t testing.TB) (public, path string) {
	key := must(nkeys.CreateUser())
	return must(key.PublicKey()), File(t, must(key.Seed()))
}

// Certificate returns the files of a self-signed certificate for an IP address, and of its key.
func Certificate(t testing.TB, ip string) (cert, key string) {
	private := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{Subject: pkix.Name{CommonName: rand.Text()}, IPAddresses: []net.IP{net.ParseIP(ip)}, NotAfter: time.Now().Add(time.Hour)}
	write := func(kind string, der []byte) string {
		return File(t, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	return write("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, template, private.Public(), private))),
		write("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(private)))
}
