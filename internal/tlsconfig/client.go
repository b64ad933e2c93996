package tlsconfig

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"

	"github.com/sorrel-db/sorrel/internal/config"
)

// LoadClient returns the configuration for connecting to another server. As in Redis, that server's
// certificate must come from one of the configured authorities, and the names in it are not checked.
func LoadClient(cfg *config.Config) (*tls.Config, error) {
	own := *cfg
	settings := &own.TLS
	if settings.CAFile == "" && settings.CADir == "" {
		return nil, errors.New("tls-replication needs tls-ca-cert-file or tls-ca-cert-dir")
	}
	authorities, err := loadAuthorities(cfg)
	if err != nil {
		return nil, err
	}
	c := &tls.Config{
		InsecureSkipVerify: true, //nolint:gosec // VerifyConnection does all of it but the name
		VerifyConnection: func(state tls.ConnectionState) error {
			opts := x509.VerifyOptions{Roots: authorities, Intermediates: x509.NewCertPool()}
			for _, certificate := range state.PeerCertificates[1:] {
				opts.Intermediates.AddCert(certificate)
			}
			_, err := state.PeerCertificates[0].Verify(opts)
			return err
		},
	}
	if err := restrict(c, settings); err != nil {
		return nil, err
	}
	if settings.ClientCertFile != "" {
		settings.CertFile, settings.KeyFile, settings.KeyFilePass = settings.ClientCertFile, settings.ClientKeyFile, settings.ClientKeyFilePass
	}
	if settings.CertFile != "" {
		certificate, err := loadCertificate(&own)
		if err != nil {
			return nil, fmt.Errorf("the certificate for the primary: %w", err)
		}
		c.Certificates = []tls.Certificate{certificate}
	}
	return c, nil
}

// Dial connects, and then shakes hands unless secure is nil. The dialer's timeout covers both.
func Dial(ctx context.Context, dialer *net.Dialer, network, addr string, secure *tls.Config) (net.Conn, error) {
	if secure == nil {
		return dialer.DialContext(ctx, network, addr)
	}
	return (&tls.Dialer{NetDialer: dialer, Config: secure}).DialContext(ctx, network, addr)
}
