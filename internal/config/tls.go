package config

import "time"

// TLS is the settings of the TLS port. Package tlsconfig checks those that are text. For its files, see [Config.Path].
type TLS struct {
	Port                                             int // 0 means none
	CertFile, KeyFile, KeyFilePass                   string
	ClientCertFile, ClientKeyFile, ClientKeyFilePass string
	CAFile, CADir                                    string
	AuthClients                                      ClientCertificates
	UserFromName                                     bool
	Protocols                                        string
	Ciphers, CipherSuites                            string
	SessionCaching                                   bool
	SessionTimeout                                   time.Duration
}

// ClientCertificates says whether clients must show a certificate.
type ClientCertificates uint8

// The values of tls-auth-clients.
const (
	NoCertificate ClientCertificates = iota
	CertificateRequired
	CertificateOptional
)

var tlsSettings = []setting{
	field("tls-port", portNumber, 0, func(c *Config) *int { return &c.TLS.Port },
		"The port for TLS, on the addresses of `bind`. 0 turns TLS off."),
	field("tls-cert-file", anyText, "", func(c *Config) *string { return &c.TLS.CertFile },
		"The server's certificate and its chain, in PEM."),
	field("tls-key-file", anyText, "", func(c *Config) *string { return &c.TLS.KeyFile },
		"Its private key, in PEM."),
	field("tls-key-file-pass", anyText, "", func(c *Config) *string { return &c.TLS.KeyFilePass },
		"That key's passphrase, if it has one."),
	field("tls-ca-cert-file", anyText, "", func(c *Config) *string { return &c.TLS.CAFile },
		"The authorities that clients' certificates may come from, in PEM."),
	field("tls-ca-cert-dir", anyText, "", func(c *Config) *string { return &c.TLS.CADir },
		"A folder of more of them, named as `openssl rehash` does it."),
	field("tls-auth-clients", enum[ClientCertificates]([]string{"no", "yes", "optional"}), CertificateRequired,
		func(c *Config) *ClientCertificates { return &c.TLS.AuthClients },
		"Whether a client must have a certificate. An optional one must still be valid."),
	field("tls-auth-clients-user", either("CN", "off"), false, func(c *Config) *bool { return &c.TLS.UserFromName },
		"Log a client in as the user that its certificate's common name names."),
	field("tls-protocols", anyText, "", func(c *Config) *string { return &c.TLS.Protocols },
		"The versions to accept, without a gap. The default is `\"TLSv1.2 TLSv1.3\"`."),
	field("tls-ciphers", anyText, "", func(c *Config) *string { return &c.TLS.Ciphers },
		"The [ciphers](security.md#tls) for TLS 1.2 and older, by OpenSSL's names."),
	field("tls-ciphersuites", anyText, "", func(c *Config) *string { return &c.TLS.CipherSuites },
		"Those for TLS 1.3. A list must have all three that Go offers."),
	field("tls-session-caching", yesNo, true, func(c *Config) *bool { return &c.TLS.SessionCaching },
		"Let clients resume sessions, with tickets."),
	field("tls-session-cache-timeout", seconds, 300*time.Second, func(c *Config) *time.Duration { return &c.TLS.SessionTimeout },
		"For how long a ticket is good."),
}
