package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"

	"jetbus/cmd/jetbus/internal/admin"
	"jetbus/cmd/jetbus/internal/client"
	"jetbus/cmd/jetbus/internal/exit"
	"jetbus/internal/textfile"
)

// loginFlags say who connects and whom to trust, in any protocol. A client's certificate
// is not --tls-cert, since that variable is the broker's own.
type loginFlags struct {
	User       string `group:"Connection" env:"JETBUS_USER" placeholder:"NAME" help:"Log in as this user (default: the URL's)."`
	Password   secret `group:"Connection" env:"JETBUS_PASSWORD" placeholder:"TEXT" help:"The password. Prefer the variable: others can read a command line."`
	TLSCA      string `group:"Connection" env:"JETBUS_TLS_CA" name:"tls-ca" placeholder:"FILE" help:"The authority to trust, in PEM form (default: the system's)."`
	ClientCert string `group:"Connection" env:"JETBUS_CLIENT_CERT" placeholder:"FILE" help:"Log in with this certificate, in PEM form."`
	ClientKey  string `group:"Connection" env:"JETBUS_CLIENT_KEY" placeholder:"FILE" help:"Its private key (default: in the same file)."`
}

// tlsConfig is nil if no flag asks for TLS.
func (f *loginFlags) tlsConfig() (config *tls.Config, err error) {
	if f.TLSCA+f.ClientCert+f.ClientKey != "" {
		config = &tls.Config{}
		err = errors.Join(f.trust(config), f.present(config))
	}
	if err != nil {
		return nil, exit.With(exit.Usage, err)
	}
	return config, nil
}

func (f *loginFlags) trust(config *tls.Config) error {
	if f.TLSCA == "" {
		return nil
	}
	text, err := textfile.Read(f.TLSCA, maxTextSize)
	if err != nil {
		return fmt.Errorf("--tls-ca cannot be read: %w", err)
	}
	if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(text) {
		return fmt.Errorf("--tls-ca %s has no CERTIFICATE in PEM form", f.TLSCA)
	}
	return nil
}

func (f *loginFlags) present(config *tls.Config) error {
	if f.ClientCert == "" {
		if f.ClientKey != "" {
			return errors.New("--client-key needs --client-cert")
		}
		return nil
	}
	cert, err := textfile.Read(f.ClientCert, maxTextSize)
	if err != nil {
		return fmt.Errorf("--client-cert cannot be read: %w", err)
	}
	key := cert
	if f.ClientKey != "" {
		if key, err = textfile.Read(f.ClientKey, maxTextSize); err != nil {
			return fmt.Errorf("--client-key cannot be read: %w", err)
		}
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return fmt.Errorf("--client-cert and --client-key must be a certificate and its unencrypted key, in PEM form (%w)", err)
	}
	config.Certificates = []tls.Certificate{pair}
	// Package tls would withhold one that the broker does not ask for, and go on as nobody.
	config.GetClientCertificate = func(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
		if err := request.SupportsCertificate(&pair); err != nil {
			return nil, exit.Errorf(exit.NotAllowed, "the broker does not take the client certificate %s: check its --tls-client-ca (%w)", f.ClientCert, err)
		}
		return &pair, nil
	}
	return nil
}

// adminFlags are embedded by each command that calls the REST API.
type adminFlags struct {
	URL       string `group:"Connection" env:"JETBUS_ADMIN_URL" default:"http://${http}" placeholder:"URL" help:"The broker's HTTP port: http:// or https://, with any USER:PASSWORD@ (default ${default})."`
	Namespace string `group:"Connection" env:"JETBUS_NAMESPACE" placeholder:"NAME" help:"The namespace (default: the one named default)."`
	loginFlags
}

func (f *adminFlags) client() (*admin.Client, error) {
	config, err := f.tlsConfig()
	if err != nil {
		return nil, err
	}
	return admin.New(admin.Options{URL: f.URL, Namespace: f.Namespace, User: f.User, Password: string(f.Password), TLS: config})
}

// brokerFlags are embedded by each command that speaks AMQP or STOMP to one broker.
type brokerFlags struct {
	URL       string `group:"Connection" env:"JETBUS_URL" default:"amqp://127.0.0.1:5672" placeholder:"URL" help:"The broker: amqp://[USER:PASSWORD@]HOST[:PORT], or amqps://, stomp:// or stomps:// likewise (default ${default})."`
	Namespace string `group:"Connection" env:"JETBUS_NAMESPACE" placeholder:"NAME" help:"The namespace (default: the URL's host). A name that the broker lacks means its default one."`
	loginFlags
}

func (f *brokerFlags) options() (client.Options, error) {
	config, err := f.tlsConfig()
	return client.Options{URL: f.URL, Namespace: f.Namespace, User: f.User, Password: string(f.Password), TLS: config}, err
}
