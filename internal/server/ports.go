package server

import (
	"crypto/tls"
	"errors"
	"net"
	"slices"
	"strings"
	"sync"

	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/tlsconfig"
)

// A port is the listeners of one kind.
type port int

const (
	plainPort port = iota
	tlsPort
	unixPort
	numPorts
)

func portOf(l net.Listener) port {
	switch l.(type) {
	case tlsListener:
		return tlsPort
	case *net.UnixListener:
		return unixPort
	}
	return plainPort
}

// ports are the listeners that are being served.
type ports struct {
	mu     sync.Mutex
	stops  [numPorts][]func() error
	closed bool
}

func (p *ports) stop(which ...port) error {
	var errs []error
	for _, kind := range which {
		for _, stop := range p.stops[kind] {
			errs = append(errs, stop())
		}
		p.stops[kind] = nil
	}
	return errors.Join(errs...)
}

func (p *ports) close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	return p.stop(plainPort, tlsPort, unixPort)
}

// serve takes over listeners. The caller holds the lock of the ports.
func (s *Server) serve(listeners []net.Listener) error {
	var errs []error
	for _, l := range listeners {
		kind, open := portOf(l), s.open
		if kind == tlsPort {
			open = s.openTLS
		}
		stop, err := s.transport.Serve(l, open)
		if errs = append(errs, err); err == nil {
			s.ports.stops[kind] = append(s.ports.stops[kind], stop)
		}
	}
	return errors.Join(errs...)
}

// startServing loads the users, the certificates and the data, and takes the listeners over even if that fails.
func (s *Server) startServing(opts Options) error {
	cfg, listeners := opts.Config, opts.Listeners
	if err := errors.Join(s.fitToSystem(cfg), s.secure(cfg)); err != nil {
		return errors.Join(err, CloseAll(listeners))
	}
	if cfg.RequirePass != "" && s.shared.Users.AreOpen() { // Redis's CONFIG REWRITE leaves such a line
		s.shared.Log.Warn("No password is needed in spite of requirepass, since the default user is declared with nopass")
	}
	if cfg.TLS.Port != 0 {
		loaded, err := tlsconfig.Load(cfg, s.shared.Clock)
		if err != nil {
			return errors.Join(err, CloseAll(listeners))
		}
		s.tlsConfig.Store(loaded)
	}
	return s.loadAndServe(opts)
}

// changeNetwork moves the listeners and reloads the certificates, or
// does neither. To name any TLS setting reloads its files, even with the value that it had. Connections stay open.
func (s *Server) changeNetwork(old, next *config.Config, names []string) (culprit string, err error) {
	var reloaded *tls.Config
	if at := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, "tls-") }); at >= 0 {
		if _, _, err = tlsconfig.LoadBus(next); err == nil && next.TLS.Port != 0 { // the node loads its own
			reloaded, err = tlsconfig.Load(next, s.shared.Clock)
		}
		if err != nil {
			return names[at], err
		}
	}
	var moved []port
	rebound := !slices.Equal(old.Bind, next.Bind)
	if old.TLS.Port != next.TLS.Port || rebound {
		moved, culprit = append(moved, tlsPort), "tls-port"
	}
	if old.Port != next.Port || rebound {
		moved, culprit = append(moved, plainPort), "port"
	}
	refusal := errUnableToListen
	if rebound {
		culprit, refusal = "bind", errUnableToBind
	}

	s.ports.mu.Lock()
	defer s.ports.mu.Unlock()
	if s.ports.closed {
		return culprit, nil
	}
	// The new addresses may overlap the old, which must therefore be given up first.
	err = s.ports.stop(moved...)
	listeners, listenErr := listenOn(next, moved...)
	if listenErr == nil && reloaded != nil {
		s.tlsConfig.Store(reloaded)
	} else if listenErr != nil {
		var backErr error
		listeners, backErr = listenOn(old, moved...)
		err = errors.Join(err, listenErr, backErr)
	}
	if err = errors.Join(err, s.serve(listeners)); err != nil {
		s.shared.Log.Warn("Cannot move a listener", "error", err)
	}
	if listenErr != nil {
		return culprit, refusal
	}
	return "", nil
}
