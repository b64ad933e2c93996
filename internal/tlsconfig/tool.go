package tlsconfig

import (
	"crypto/tls"

	"github.com/sorrel-db/sorrel/internal/config"
)

// LoadTool returns the configuration of a command-line client. Authorities in the settings are trusted as
// by [LoadClient]. Without any, the system's are; they vouch for strangers too, so the server's name is checked.
func LoadTool(settings config.TLS, insecure bool) (c *tls.Config, err error) {
	c = &tls.Config{InsecureSkipVerify: insecure} //nolint:gosec // the user has asked for it
	if authorities := (config.TLS{CAFile: settings.CAFile, CADir: settings.CADir}); !insecure && authorities != (config.TLS{}) {
		if c, err = LoadClient(&config.Config{TLS: authorities}); err != nil {
			return nil, err
		}
	}
	if settings.CertFile != "" {
		certificate, err := loadCertificate(&config.Config{TLS: settings})
		if err != nil {
			return nil, err
		}
		c.Certificates = []tls.Certificate{certificate}
	}
	return c, nil
}
