// Package console serves a read-only web page on a running server: charts, logs, clients and keys.
//
// The page asks only for the queries that this package names. Each runs as ordinary commands in a
// [server.Visit] of the signed-in user, so access control is decided where it is for any client.
// Reading the server's structures directly was turned down: every rule would be written twice.
//
// A session's token travels in a header that the page sets. A cookie would also go to every other
// port of the host, and with requests that other sites make.
package console

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/server"
)

const (
	maxRequestBytes = 16 << 10
	// maxQueries leaves most of the port's connections to health checks, however long a key is held.
	maxQueries   = 8
	queryTimeout = 5 * time.Second

	// The last two directives make the browser refuse innerHTML and its kin.
	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; " +
		"form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)

//go:embed page
var files embed.FS

// A statusError is a failure that has an HTTP status of its own.
type statusError struct {
	status int
	text   string
}

func (e statusError) Error() string { return e.text }

var (
	errBusy    = statusError{http.StatusServiceUnavailable, "the console is running too many queries"}
	errTimeout = statusError{http.StatusServiceUnavailable, "the server has not answered in time; it may be paused"}
	errNoQuery = statusError{http.StatusNotFound, "there is no such query"}
)

type console struct {
	server   *server.Server
	sessions sessions
	running  chan struct{}
}

// New returns the handler of the page at / and of everything under /console/. The clock times its sessions.
func New(s *server.Server, clk clock.Clock) http.Handler {
	c := &console{server: s, sessions: sessions{clock: clk}, running: make(chan struct{}, maxQueries)}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) { serveFile(w, r, "index.html") })
	mux.HandleFunc("GET /console/{file}", func(w http.ResponseWriter, r *http.Request) { serveFile(w, r, r.PathValue("file")) })
	mux.Handle("POST /console/api/sign-in", endpoint(c.signIn))
	mux.Handle("POST /console/api/sign-out", endpoint(c.signOut))
	mux.Handle("POST /console/api/whoami", endpoint(c.whoami))
	mux.Handle("POST /console/api/{query}", endpoint(c.query))
	return c.guard(http.NewCrossOriginProtection().Handler(http.MaxBytesHandler(mux, maxRequestBytes)))
}

func serveFile(w http.ResponseWriter, r *http.Request, name string) {
	if strings.HasSuffix(name, ".js") {
		// Windows's registry, which Go consults, may call it plain text, and browsers would not run that.
		w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
	}
	http.ServeFileFS(w, r, files, "page/"+name)
}

// guard applies what holds for every request.
func (c *console) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		if !isOwnHost(r.Host, c.server.Config().HTTPHosts) {
			http.Error(w, "the console does not know this host name; use an IP address, or add the name to http-hosts", http.StatusMisdirectedRequest)
		} else if err := c.server.Screen(visitorOf(r)); err != nil {
			http.Error(w, err.Error(), http.StatusForbidden)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

// isOwnHost reports whether no stranger could have pointed a Host header's name at this server.
func isOwnHost(header, names string) bool {
	host, _, err := net.SplitHostPort(header)
	if err != nil {
		host = strings.Trim(header, "[]") // it has no port
	}
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	_, err = netip.ParseAddr(host)
	return err == nil || host == "localhost" || slices.Contains(strings.Fields(names), host)
}

// visitorOf gives an address that it cannot read as the zero one, which is nobody's and not loopback.
func visitorOf(r *http.Request) server.Visitor {
	from, _ := netip.ParseAddrPort(r.RemoteAddr)
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return server.Visitor{From: from, To: local.AddrPort().Addr().Unmap()}
}

// An endpoint answers in JSON. It fails in plain text.
type endpoint func(*http.Request) (any, error)

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer, err := e(r)
	if err != nil {
		status := statusOf(err)
		if status == http.StatusUnauthorized {
			w.Header().Set("WWW-Authenticate", "Sorrel-Session")
		}
		http.Error(w, err.Error(), status)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer) // it fails only if the client has gone
}

func statusOf(err error) int {
	if own, ok := errors.AsType[statusError](err); ok {
		return own.status
	}
	_, answered := errors.AsType[resp.Error](err)
	switch {
	case errors.Is(err, server.ErrWrongPassword), errors.Is(err, server.ErrLoggedOut), errors.Is(err, server.ErrNeedsPassword):
		return http.StatusUnauthorized
	case isRefusal(err), errors.Is(err, server.ErrProtected):
		return http.StatusForbidden
	case errors.Is(err, server.ErrTooManyTries):
		return http.StatusTooManyRequests
	case answered:
		return http.StatusConflict
	}
	return http.StatusServiceUnavailable
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[*server.RefusedError](err)
	return refused
}

func decode(r *http.Request, into any) error {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return statusError{http.StatusRequestEntityTooLarge, fmt.Sprintf("a request may have %d kB at most", maxRequestBytes>>10)}
	} else if err != nil {
		return badRequest("the request is malformed: %v", err)
	}
	return nil
}

func badRequest(format string, args ...any) error {
	return statusError{http.StatusBadRequest, fmt.Sprintf(format, args...)}
}

func (c *console) query(r *http.Request) (answer any, err error) {
	login, err := c.loginOf(r)
	if err != nil {
		return nil, err
	}
	run, found := queries[r.PathValue("query")]
	if !found {
		return nil, errNoQuery
	}
	var q query
	if err := decode(r, &q); err != nil {
		return nil, err
	}
	select {
	case c.running <- struct{}{}:
		defer func() { <-c.running }()
	default:
		return nil, errBusy
	}
	ctx, cancel := context.WithTimeoutCause(r.Context(), queryTimeout, errTimeout)
	defer cancel()
	err = c.server.Visit(ctx, visitorOf(r), login, func(visit *server.Visit) (err error) {
		q.visit = visit
		answer, err = run(&q)
		return err
	})
	return answer, err
}
