package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io/fs"
	"net/netip"
	"path/filepath"
	"time"

	"jetbus/cmd/jetbus/internal/exit"
	"jetbus/internal/users"
)

// certLifetime is under the 825 days that macOS accepts.
const certLifetime = 820 * 24 * time.Hour

// issue makes an authority and has it sign the certificates. The files are its
// own, the server's, the server's key, and then one for each client.
func issue(dir string, hosts, clients []string, now time.Time) ([]pemFile, error) {
	// The name is its own, so that a client can trust several of these.
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "jetbus local CA " + rand.Text()[:8]},
		IsCA:    true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign,
	}
	ca, authorityKey, err := sign(authority, authority, nil, now)
	if err != nil {
		return nil, err
	}
	leaf := func(subject *x509.Certificate) (cert, key []byte, err error) {
		subject.KeyUsage = x509.KeyUsageDigitalSignature
		cert, private, err := sign(subject, authority, authorityKey, now)
		if err == nil {
			key, err = x509.MarshalPKCS8PrivateKey(private)
		}
		return encodePEM("CERTIFICATE", cert), encodePEM("PRIVATE KEY", key), err
	}
	server := &x509.Certificate{Subject: pkix.Name{CommonName: hosts[0]}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}
	for _, h := range hosts {
		if ip, err := netip.ParseAddr(h); err == nil {
			server.IPAddresses = append(server.IPAddresses, ip.AsSlice())
		} else {
			server.DNSNames = append(server.DNSNames, h)
		}
	}
	cert, key, err := leaf(server)
	if err != nil {
		return nil, err
	}
	files := []pemFile{
		{filepath.Join(dir, "ca.pem"), 0o644, encodePEM("CERTIFICATE", ca)},
		{filepath.Join(dir, "cert.pem"), 0o644, cert},
		{filepath.Join(dir, "key.pem"), 0o600, key},
	}
	for _, name := range clients {
		if err := users.CheckName(name); err != nil {
			return nil, exit.Errorf(exit.Usage, "--client: %w", err)
		}
		if cert, key, err = leaf(&x509.Certificate{Subject: pkix.Name{CommonName: name}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}); err != nil {
			return nil, err
		}
		files = append(files, pemFile{filepath.Join(dir, "client-"+name+".pem"), 0o600, append(cert, key...)})
	}
	return files, nil
}

func encodePEM(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}

// sign completes a certificate for a new key. With no issuerKey it signs itself.
func sign(subject, issuer *x509.Certificate, issuerKey *ecdsa.PrivateKey, now time.Time) ([]byte, *ecdsa.PrivateKey, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	public, err := key.PublicKey.Bytes()
	if err != nil {
		return nil, nil, err
	}
	id := sha256.Sum256(public)
	subject.SubjectKeyId, subject.BasicConstraintsValid = id[:20], true
	subject.NotBefore, subject.NotAfter = now.Add(-24*time.Hour), now.Add(certLifetime) // a client's clock may be behind
	if issuerKey == nil {
		issuerKey = key
	}
	der, err := x509.CreateCertificate(rand.Reader, subject, issuer, &key.PublicKey, issuerKey)
	return der, key, err
}

type pemFile struct {
	path string
	mode fs.FileMode
	text []byte
}
