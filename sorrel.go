// Package sorrel runs a Redis-compatible server inside a Go program.
//
// It is the same server as the sorrel command, on a real socket, so any Redis
// client works with it. Any number can run in one process.
package sorrel

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"runtime"
	"strings"
	"time"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/persist/disk"
	"github.com/sorrel-db/sorrel/internal/server"
)

// Options describe a server. The zero Options give one in memory, on a free loopback port.
type Options struct {
	// Addr is the TCP address to listen on, such as "127.0.0.1:6379". Port 0 picks a free one.
	Addr string
	// Dir is the server's folder, as the dir directive sets it. The server keeps its data there as the
	// sorrel command does. Without one it reads and writes no data on disk.
	Dir string
	// Config is further settings, in the format of redis.conf. Addr and Logger
	// take the place of port, bind, logfile and pidfile, which are refused.
	Config string
	// Clock replaces the system's clock.
	Clock *Clock
	// Logger receives the server's log, which is otherwise dropped.
	Logger *slog.Logger
}

// A Server is a running server.
type Server struct {
	server *server.Server
	addr   string
}

// Start starts a server, which has loaded its data and accepts connections as soon as it is returned.
func Start(opts Options) (*Server, error) {
	cfg, err := opts.settings()
	if err != nil {
		return nil, fmt.Errorf("sorrel: %w", err)
	}
	tcp, err := net.Listen("tcp", cmp.Or(opts.Addr, "127.0.0.1:0"))
	if err != nil {
		return nil, fmt.Errorf("sorrel: %w", err)
	}
	addr := tcp.Addr().(*net.TCPAddr)
	cfg.Bind, cfg.Port = []string{addr.IP.String()}, addr.Port
	listeners, err := server.ListenOthers(cfg, []net.Listener{tcp})
	if err != nil {
		return nil, fmt.Errorf("sorrel: %w", err)
	}

	// The program that embeds the server needs processors too.
	inner := server.Options{Config: cfg, Listeners: listeners, DefaultLoops: runtime.GOMAXPROCS(0) / 2, Log: opts.Logger}
	if cfg.Dir != config.Default().Dir {
		inner.Disk = disk.System{}
	}
	if opts.Clock != nil {
		inner.Clock = opts.Clock.manual
	}
	s, err := server.Start(inner)
	if err != nil {
		return nil, fmt.Errorf("sorrel: %w", err)
	}
	return &Server{s, addr.String()}, nil
}

func (opts Options) settings() (*config.Config, error) {
	cfg := config.Default()
	if opts.Dir != "" {
		var err error
		if cfg, err = config.FromArgs([]string{"--dir", opts.Dir}, nil); err != nil {
			return nil, err
		}
	}
	const unset = -1
	cfg.Port, cfg.Bind = unset, nil // so that even a directive that names the default shows
	if err := cfg.Read("Options.Config", strings.NewReader(opts.Config)); err != nil {
		return nil, err
	}
	switch {
	case cfg.Port != unset || cfg.Bind != nil:
		return nil, errors.New("use Options.Addr instead of port and bind")
	case cfg.Cluster.Enabled:
		return nil, errors.New("cluster-enabled is for the sorrel command")
	case cfg.LogFile != "" || cfg.PidFile != "":
		return nil, errors.New("logfile and pidfile are for the sorrel command; use Options.Logger for the log")
	case cfg.Process != config.Default().Process:
		return nil, errors.New("daemonize, supervised, and the syslog and http settings are for the sorrel command")
	}
	return cfg, nil
}

// Addr returns the address that clients connect to, as "host:port".
func (s *Server) Addr() string { return s.addr }

// Done is closed when the server has stopped, by Close or by a client's SHUTDOWN.
func (s *Server) Done() <-chan struct{} { return s.server.Done() }

// Close saves a snapshot if there are save rules, closes all connections, waits for
// running commands, and gives the server's memory back to the system. It may be called more than once.
func (s *Server) Close() error { return s.server.Close() }

// A Clock stands still until it is advanced, so that a test of expiry need not sleep.
// It is safe for concurrent use, and servers may share one.
type Clock struct{ manual *clock.Manual }

// NewClock returns a clock that stands at start.
func NewClock(start time.Time) *Clock { return &Clock{clock.NewManual(start)} }

// Now returns the clock's time.
func (c *Clock) Now() time.Time { return c.manual.Now() }

// Advance moves the clock. The keys that expire are gone when it returns.
// As in Redis, a key lives through the millisecond of its deadline.
func (c *Clock) Advance(d time.Duration) { c.manual.Advance(d) }
