package tlsconfig

import (
	"crypto/tls"
	"errors"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/config"
)

// LoadBus returns the configurations of both ends of a cluster's bus, or none if that has no TLS.
// As in Redis, a node shows a certificate whatever tls-auth-clients says.
func LoadBus(cfg *config.Config) (server, client *tls.Config, err error) {
	if !cfg.Cluster.Enabled || !cfg.Cluster.TLS {
		return nil, nil, nil
	}
	if cfg.TLS.CAFile == "" && cfg.TLS.CADir == "" {
		return nil, nil, errors.New("tls-cluster needs tls-ca-cert-file or tls-ca-cert-dir")
	}
	own := *cfg
	own.TLS.AuthClients, own.TLS.SessionCaching = config.CertificateRequired, false
	if server, err = Load(&own, clock.System{}); err == nil {
		client, err = LoadClient(&own)
	}
	return server, client, err
}
