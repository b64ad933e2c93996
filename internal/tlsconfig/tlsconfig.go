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
	return c, nil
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
