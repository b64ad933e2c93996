package server

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strconv"
	"strings"

	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// Why CONFIG SET refuses to move a listener. The log has the cause.
const (
	errUnableToListen = resp.Error("Unable to listen on this port. Check server logs.")
	errUnableToBind   = resp.Error("Failed to bind to specified addresses.")
)

// A tlsListener's connections speak TLS.
type tlsListener struct{ *net.TCPListener }

// Listen opens the TCP, TLS and Unix listeners that the settings ask for.
func Listen(cfg *config.Config) ([]net.Listener, error) {
	listeners, err := listenOn(cfg, plainPort)
	if err == nil {
		listeners, err = ListenOthers(cfg, listeners)
	}
	if err == nil && len(listeners) == 0 {
		return nil, errors.New("there is nowhere to listen: set port and bind, tls-port or unixsocket")
	}
	return listeners, err
}

// ListenOthers appends to the plain TCP listeners all others that the settings ask for. If it fails, it closes them all.
func ListenOthers(cfg *config.Config, listeners []net.Listener) ([]net.Listener, error) {
	secure, err := listenOn(cfg, tlsPort)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("tls-port: %w", err), CloseAll(listeners))
	}
	return ListenUnix(cfg, append(listeners, secure...))
}

// listenOn opens the plain port, the TLS port or both, on every address or on none.
func listenOn(cfg *config.Config, which ...port) ([]net.Listener, error) {
	var listeners []net.Listener
	for _, kind := range which {
		number := [...]int{plainPort: cfg.Port, tlsPort: cfg.TLS.Port}[kind]
		for i := 0; number != 0 && i < len(cfg.Bind); i++ {
			host, optional := strings.CutPrefix(cfg.Bind[i], "-")
			switch l, err := listenTCP(host, number); {
			case err == nil && kind == tlsPort:
				listeners = append(listeners, tlsListener{l.(*net.TCPListener)})
			case err == nil:
				listeners = append(listeners, l)
			case !isUnsupported(err) && (!optional || !errors.Is(err, errNoSuchAddress)):
				return nil, errors.Join(err, CloseAll(listeners))
			}
		}
	}
	return listeners, nil
}

// listenTCP keeps IPv4 and IPv6 apart, as Redis does, so that each can be bound on its own.
func listenTCP(host string, port int) (net.Listener, error) {
	network := "tcp4"
	if strings.Contains(host, ":") {
		network = "tcp6"
	}
	if host == "*" || host == "::*" {
		host = ""
	}
	return net.Listen(network, net.JoinHostPort(host, strconv.Itoa(port)))
}

// isUnsupported reports whether the machine lacks a whole protocol, such as IPv6.
func isUnsupported(err error) bool {
	return errors.Is(err, errNoSuchFamily) || errors.Is(err, errNoSuchProtocol)
}

// ListenUnix appends the Unix listener, if the settings ask for one. If it fails, it closes the others.
func ListenUnix(cfg *config.Config, listeners []net.Listener) ([]net.Listener, error) {
	if cfg.UnixSocket == "" {
		return listeners, nil
	}
	path := cfg.Path(cfg.UnixSocket)
	removeStaleSocket(path)
	l, err := net.Listen("unix", path)
	if err == nil {
		listeners = append(listeners, l)
		if cfg.UnixSocketPerm != 0 {
			err = os.Chmod(path, cfg.UnixSocketPerm)
		}
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("unixsocket: %w", err), CloseAll(listeners))
	}
	return listeners, nil
}

// removeStaleSocket removes what a killed server left behind, and never a live socket or another kind of file.
func removeStaleSocket(path string) {
	if info, err := os.Lstat(path); err != nil || info.Mode().Type() != fs.ModeSocket {
		return
	}
	if conn, err := net.Dial("unix", path); err == nil {
		_ = conn.Close() // it was only a probe
	} else if errors.Is(err, errRefused) {
		_ = os.Remove(path) // if it stays, listening fails and says why
	}
}

// CloseAll is for listeners that will not be served.
func CloseAll(listeners []net.Listener) error {
	var errs []error
	for _, l := range listeners {
		errs = append(errs, l.Close())
	}
	return errors.Join(errs...)
}
