// Package tlstest makes throwaway certificates, for tests and the benchmark.
package tlstest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"
)

// An Identity is a certificate for 127.0.0.1 that can sign others, and the files that hold it.
type Identity struct {
	tls.Certificate
	CertFile, KeyFile string
}

// New writes an identity with a common name into a folder. Without an issuer, it signs itself.
func New(dir, name string, issuer *Identity) (*Identity, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(0, 0, 1), IsCA: true, BasicConstraintsValid: true,
	}
	parent, signer := template, any(key)
	if issuer != nil {
		parent, signer = issuer.Leaf, issuer.PrivateKey
	}
	certDER, certErr := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	keyDER, keyErr := x509.MarshalPKCS8PrivateKey(key)
	id := &Identity{CertFile: filepath.Join(dir, name+".crt"), KeyFile: filepath.Join(dir, name+".key")}
	err = errors.Join(certErr, keyErr,
		os.WriteFile(id.CertFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}), 0o600),
		os.WriteFile(id.KeyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), 0o600))
	if err == nil {
		id.Certificate, err = tls.LoadX509KeyPair(id.CertFile, id.KeyFile)
	}
	return id, err
}

// Trust returns the configuration of a client that trusts only this identity.
func (id *Identity) Trust() *tls.Config {
	roots := x509.NewCertPool()
	roots.AddCert(id.Leaf)
	return &tls.Config{RootCAs: roots, ServerName: "127.0.0.1"}
}
