// Package tlsconfig turns Redis's TLS settings, which are OpenSSL's, into a configuration for crypto/tls.
//
// It reads all the files at once, so a result is whole and never changes. Each has
// ticket keys of its own: no session outlives the authorities that it was checked against.
// What crypto/tls cannot do is refused, in an error that names the setting.
package tlsconfig

import (
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/config"
)

// Load returns the configuration of a server. The clock is for the age of sessions.
func Load(cfg *config.Config, clk clock.Clock) (*tls.Config, error) {
	settings := cfg.TLS
	c := &tls.Config{
		ClientAuth: [...]tls.ClientAuthType{
			config.NoCertificate:       tls.NoClientCert,
			config.CertificateRequired: tls.RequireAndVerifyClientCert,
			config.CertificateOptional: tls.VerifyClientCertIfGiven,
		}[settings.AuthClients],
		SessionTicketsDisabled: !settings.SessionCaching,
		// Small first records help a browser to start early, but a reply is of no use in part.
		DynamicRecordSizingDisabled: true,
	}
	limitSessions(c, clk, settings.SessionTimeout)

	if err := restrict(c, &settings); err != nil {
		return nil, err
	}
	certificate, err := loadCertificate(cfg)
	if err != nil {
		return nil, err
	}
	c.Certificates = []tls.Certificate{certificate}
	// Without a pool of its own, crypto/tls would trust every authority that the system does.
	if c.ClientAuth != tls.NoClientCert && settings.CAFile == "" && settings.CADir == "" {
		return nil, errors.New("tls-auth-clients needs tls-ca-cert-file or tls-ca-cert-dir, unless it is no")
	}
	if c.ClientCAs, err = loadAuthorities(cfg); err != nil {
		return nil, err
	}
	preferQuickCurves(c)
	return c, nil
}

// preferQuickCurves keeps P-384 and P-521, which are many times slower in Go, for clients
// that have no other. Left alone, crypto/tls takes whichever the client tried first.
func preferQuickCurves(c *tls.Config) {
	quick := c.Clone()
	quick.CurvePreferences = []tls.CurveID{tls.X25519MLKEM768, tls.SecP256r1MLKEM768, tls.X25519, tls.CurveP256}
	c.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		if slices.Contains(hello.SupportedCurves, tls.X25519) || slices.Contains(hello.SupportedCurves, tls.CurveP256) {
			return quick, nil
		}
		return c, nil
	}
}

// restrict sets the versions and the ciphers.
func restrict(c *tls.Config, settings *config.TLS) (err error) {
	if c.MinVersion, c.MaxVersion, err = parseProtocols(settings.Protocols); err != nil {
		return fmt.Errorf("tls-protocols: %w", err)
	}
	if c.CipherSuites, err = parseCiphers(settings.Ciphers); err != nil {
		return fmt.Errorf("tls-ciphers: %w", err)
	}
	if err = checkCipherSuites(settings.CipherSuites); err != nil {
		return fmt.Errorf("tls-ciphersuites: %w", err)
	}
	return nil
}

// limitSessions writes into each ticket when it expires.
func limitSessions(c *tls.Config, clk clock.Clock, timeout time.Duration) {
	c.WrapSession = func(conn tls.ConnectionState, session *tls.SessionState) ([]byte, error) {
		session.Extra = [][]byte{binary.BigEndian.AppendUint64(nil, uint64(clk.Now().Add(timeout).UnixMilli()))}
		return c.EncryptTicket(conn, session)
	}
	c.UnwrapSession = func(ticket []byte, conn tls.ConnectionState) (*tls.SessionState, error) {
		session, err := c.DecryptTicket(ticket, conn)
		if session == nil || clk.Now().UnixMilli() > int64(binary.BigEndian.Uint64(session.Extra[0])) {
			return nil, err
		}
		return session, nil
	}
}
