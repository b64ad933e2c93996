// Package httpport serves health checks, Prometheus metrics, profiles and the console over HTTP.
//
// The port opens before the data is loaded, so that a supervisor can tell a slow start from a
// dead process. The metrics are read from INFO, so the two cannot disagree. Prometheus's client
// library was turned down: to print these few lines it would add 4 MB to the program and 2.6 MB to an idle process.
//
// Only the sorrel command imports it, since net/http/pprof registers itself with the default mux.
package httpport

import (
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/netutil"
)

const (
	maxConnections = 32
	maxHeaderBytes = 8 << 10
	readTimeout    = 5 * time.Second
	writeTimeout   = 30 * time.Second
)

var errLoading = errors.New("the data is being loaded")

// A Subject is the server that a port reports on.
type Subject interface {
	// Ready returns why the server should get no traffic, or nil.
	Ready() error
	// Info returns every section of INFO.
	Info() (string, error)
	// IsAdmin reports whether a password is that of a user who may run every administrative command.
	// It fails if too many logins have.
	IsAdmin(user, password string, from netip.AddrPort) (bool, error)
}

// A Port is a running HTTP server.
type Port struct {
	http      http.Server
	addr      net.Addr
	subject   atomic.Pointer[Subject]
	console   atomic.Pointer[http.Handler]
	profiling sync.Mutex
}

// Open starts to serve. Until [Port.Attach], the server counts as loading.
func Open(addr netip.AddrPort, log *slog.Logger) (*Port, error) {
	network := "tcp6" // for "tcp", Go would take 0.0.0.0 to mean IPv6 too
	if addr.Addr().Unmap().Is4() {
		network = "tcp4"
	}
	listener, err := net.Listen(network, addr.String())
	if err != nil {
		return nil, err
	}
	p, mux := &Port{addr: listener.Addr()}, http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { sayOK(w) })
	mux.HandleFunc("GET /readyz", p.whenAttached(ready))
	mux.HandleFunc("GET /metrics", p.whenAttached(serveMetrics))
	mux.HandleFunc("GET /debug/pprof/{name...}", p.whenAttached(p.profile))
	mux.HandleFunc("GET /{$}", p.whenAttached(p.serveConsole))
	mux.HandleFunc("/console/", p.whenAttached(p.serveConsole))
	p.http = http.Server{
		Handler: mux, MaxHeaderBytes: maxHeaderBytes, ReadTimeout: readTimeout, WriteTimeout: writeTimeout,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug),
	}
	p.http.SetKeepAlivesEnabled(false) // idle connections would keep health checks out
	go func() {
		if err := p.http.Serve(netutil.LimitListener(listener, maxConnections)); !errors.Is(err, http.ErrServerClosed) {
			log.Warn("The HTTP port has stopped", "error", err)
		}
	}()
	return p, nil
}

// Addr returns where the port listens.
func (p *Port) Addr() net.Addr { return p.addr }

// Attach gives the port a server that has loaded its data.
func (p *Port) Attach(s Subject) { p.subject.Store(&s) }

// SetConsole gives the port a handler for / and for all under /console/.
func (p *Port) SetConsole(h http.Handler) { p.console.Store(&h) }

// Close closes the listener and every connection.
func (p *Port) Close() error { return p.http.Close() }

// whenAttached answers 503 to a request that fails before it has written anything.
func (p *Port) whenAttached(handle func(Subject, http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		err := errLoading
		if s := p.subject.Load(); s != nil {
			err = handle(*s, w, r)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		}
	}
}

func (p *Port) serveConsole(_ Subject, w http.ResponseWriter, r *http.Request) error {
	if console := p.console.Load(); console != nil {
		(*console).ServeHTTP(w, r)
	} else {
		http.NotFound(w, r)
	}
	return nil
}

func ready(s Subject, w http.ResponseWriter, _ *http.Request) error {
	err := s.Ready()
	if err == nil {
		sayOK(w)
	}
	return err
}

func sayOK(w http.ResponseWriter) { _, _ = io.WriteString(w, "ok\n") } // it fails only if the client has gone
