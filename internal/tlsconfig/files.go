package tlsconfig

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/youmark/pkcs8"

	"github.com/sorrel-db/sorrel/internal/config"
)

const maxFileSize = 16 << 20

// readPEM returns a file without the byte order mark that would hide its first block.
func readPEM(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(text) > maxFileSize {
		err = fmt.Errorf("%s is larger than %d MiB", path, maxFileSize>>20)
	}
	return []byte(strings.TrimPrefix(string(text), "\ufeff")), errors.Join(err, file.Close())
}

func loadCertificate(cfg *config.Config) (tls.Certificate, error) {
	if cfg.TLS.CertFile == "" || cfg.TLS.KeyFile == "" {
		return tls.Certificate{}, errors.New("tls-port needs tls-cert-file and tls-key-file")
	}
	chain, err := readPEM(cfg.Path(cfg.TLS.CertFile))
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("tls-cert-file: %w", err)
	}
	key, err := readPEM(cfg.Path(cfg.TLS.KeyFile))
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("tls-key-file: %w", err)
	}
	if key, err = decryptKey(key, []byte(cfg.TLS.KeyFilePass)); err != nil {
		return tls.Certificate{}, fmt.Errorf("tls-key-file-pass does not open tls-key-file: %w", err)
	}
	certificate, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return certificate, fmt.Errorf("tls-cert-file and tls-key-file: %w", err)
	}
	return certificate, nil
}

// decryptKey opens a key in either of the forms that OpenSSL encrypts to, and leaves any other as it is.
func decryptKey(text, passphrase []byte) ([]byte, error) {
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		var der []byte
		var err error
		switch {
		case block.Type == "ENCRYPTED PRIVATE KEY":
			var key any
			if key, err = pkcs8.ParsePKCS8PrivateKey(block.Bytes, passphrase); err == nil {
				der, err = x509.MarshalPKCS8PrivateKey(key)
			}
		case x509.IsEncryptedPEMBlock(block): //nolint:staticcheck // the weakness is a padding oracle, which a local file offers nobody
			der, err = x509.DecryptPEMBlock(block, passphrase) //nolint:staticcheck // as above
		default:
			continue
		}
		return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), err
	}
	return text, nil
}

// hashedName matches the only files that OpenSSL trusts in a folder of authorities.
var hashedName = regexp.MustCompile(`^[0-9a-f]{8}\.\d+$`)

func loadAuthorities(cfg *config.Config) (*x509.CertPool, error) {
	pool := x509.NewCertPool()
	if cfg.TLS.CAFile != "" {
		if err := addAuthorities(pool, cfg.Path(cfg.TLS.CAFile)); err != nil {
			return nil, fmt.Errorf("tls-ca-cert-file: %w", err)
		}
	}
	if cfg.TLS.CADir != "" {
		if err := addFolder(pool, cfg.Path(cfg.TLS.CADir)); err != nil {
			return nil, fmt.Errorf("tls-ca-cert-dir: %w", err)
		}
	}
	return pool, nil
}

func addFolder(pool *x509.CertPool, dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !hashedName.MatchString(entry.Name()) {
			continue
		}
		// A link may outlast the certificate that it was made for.
		if err := addAuthorities(pool, filepath.Join(dir, entry.Name())); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if pool.Equal(x509.NewCertPool()) {
		return fmt.Errorf("%s has no certificate under a name such as 1a2b3c4d.0; run openssl rehash on it", dir)
	}
	return nil
}

func addAuthorities(pool *x509.CertPool, path string) error {
	text, err := readPEM(path)
	if err == nil && !pool.AppendCertsFromPEM(text) {
		return fmt.Errorf("%s holds no certificate in PEM", path)
	}
	return err
}
