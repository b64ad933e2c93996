package tlsconfig

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/youmark/pkcs8"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/tlsconfig/tlstest"
)

func TestLoad(t *testing.T) {
	dir := t.TempDir()
	id, err := tlstest.New(dir, "server", nil)
	require.NoError(t, err)
	write := func(name, prefix string, block *pem.Block) {
		text := prefix + strings.ReplaceAll(string(pem.EncodeToMemory(block)), "\n", "\r\n")
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	sealed, err := pkcs8.MarshalPrivateKey(id.PrivateKey, []byte("phrase"), nil)
	require.NoError(t, err)
	write("pkcs8.key", "", &pem.Block{Type: "ENCRYPTED PRIVATE KEY", Bytes: sealed})
	plain, err := x509.MarshalPKCS8PrivateKey(id.PrivateKey)
	require.NoError(t, err)
	legacy, err := x509.EncryptPEMBlock(rand.Reader, "EC PRIVATE KEY", plain, []byte("phrase"), x509.PEMCipherAES256) //nolint:staticcheck // OpenSSL writes it
	require.NoError(t, err)
	write("legacy.key", "", legacy)
	write("0123abcd.0", "\ufeff", &pem.Block{Type: "CERTIFICATE", Bytes: id.Leaf.Raw})
	require.NoError(t, os.Mkdir(filepath.Join(dir, "empty"), 0o700))

	for directives, want := range map[string]string{
		"tls-key-file pkcs8.key\ntls-key-file-pass phrase":    "",
		"tls-key-file legacy.key\ntls-key-file-pass phrase":   "",
		"tls-ca-cert-file ''\ntls-ca-cert-dir .":              "",
		"tls-ca-cert-file ''\ntls-auth-clients no":            "",
		"tls-ciphers DEFAULT:!MEDIUM":                         "",
		"tls-key-file pkcs8.key":                              "tls-key-file-pass does not open",
		"tls-key-file server.crt":                             "tls-cert-file and tls-key-file:",
		"tls-cert-file missing":                               "tls-cert-file: open",
		"tls-cert-file ''":                                    "needs tls-cert-file",
		"tls-ca-cert-file ''":                                 "tls-auth-clients needs",
		"tls-ca-cert-file server.key":                         "holds no certificate",
		"tls-ca-cert-file ''\ntls-ca-cert-dir empty":          "openssl rehash",
		"tls-protocols 'TLSv1 TLSv1.3'":                       "tls-protocols: the versions must have no gap",
		"tls-protocols SSLv3":                                 `tls-protocols: "SSLv3"`,
		"tls-ciphers DHE-RSA-AES128-SHA":                      "tls-ciphers: it leaves no cipher",
		"tls-ciphers HIGH:!AES129":                            `tls-ciphers: "AES129"`,
		"tls-ciphers ECDHE-RSA-AES128-SHA:DHE-RSA-AES128-SHA": "",
		"tls-ciphers RC4":                                     "tls-ciphers: it leaves no cipher",
		"tls-ciphersuites TLS_AES_256_GCM_SHA384":             "tls-ciphersuites: TLS_AES_128_GCM_SHA256 cannot be turned off",
	} {
		cfg := config.Default()
		cfg.Dir = dir
		require.NoError(t, cfg.Read("test", strings.NewReader("tls-cert-file server.crt\ntls-key-file server.key\ntls-ca-cert-file server.crt\n"+directives)))
		if _, err := Load(cfg, clock.System{}); want == "" {
			require.NoError(t, err, directives)
		} else {
			require.ErrorContains(t, err, want, directives)
		}
	}
}

func TestCiphers(t *testing.T) {
	got, err := parseCiphers("!AES128:ECDHE+AESGCM:CHACHA20:-aECDSA:ECDHE-ECDSA-CHACHA20-POLY1305:@STRENGTH")
	require.NoError(t, err)
	require.ElementsMatch(t, []uint16{
		tls.TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384, tls.TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256, tls.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256,
	}, got)
}

func FuzzLists(f *testing.F) {
	f.Add("HIGH:!aNULL,+RSA -")
	f.Add("TLSv1.2 tlsv1.3")
	f.Fuzz(func(t *testing.T, text string) {
		if ids, err := parseCiphers(text); err == nil {
			require.NotEmpty(t, ids, "none would mean the defaults")
		}
		if oldest, newest, err := parseProtocols(text); err == nil {
			require.LessOrEqual(t, oldest, newest)
		}
	})
}
