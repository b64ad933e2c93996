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
)

// Listen opens the TCP and Unix listeners that the settings ask for.
func Listen(cfg *config.Config) ([]net.Listener, error) {
	var listeners []net.Listener
	for i := 0; cfg.Port != 0 && i < len(cfg.Bind); i++ {
		host, optional := strings.CutPrefix(cfg.Bind[i], "-")
		l, err := listenTCP(host, cfg.Port)
		if err == nil {
			listeners = append(listeners, l)
		} else if !isUnsupported(err) && (!optional || !errors.Is(err, errNoSuchAddress)) {
			return nil, errors.Join(err, closeAll(listeners))
		}
	}
	listeners, err := ListenUnix(cfg, listeners)
	if err == nil && len(listeners) == 0 {
		return nil, errors.New("there is nowhere to listen: set port and bind, or unixsocket")
	}
	return listeners, err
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
		return nil, errors.Join(fmt.Errorf("unixsocket: %w", err), closeAll(listeners))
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

func closeAll(listeners []net.Listener) error {
	var errs []error
	for _, l := range listeners {
		errs = append(errs, l.Close())
	}
	return errors.Join(errs...)
}

func tcpPort(listeners []net.Listener) int {
	for _, l := range listeners {
		if addr, ok := l.Addr().(*net.TCPAddr); ok {
			return addr.Port
		}
	}
	return 0
}
