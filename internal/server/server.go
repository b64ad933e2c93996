// Package server wires the parts of a server together, and runs a session for each connection.
//
// [Start] assembles the parts, which know nothing of each other's wiring: each gets a small host,
// in a file that is named for it, such as replication.go or failover.go. A connection is let in
// by accept.go. Its session parses a batch of requests, runs them in run.go, and holds the replies
// in gate.go until the journal is safe. A stream from a file or a primary takes the same handlers
// through replayer.go. The parts are taken down in shutdown.go.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"sync"
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/acl"
	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/command/all"
	"github.com/sorrel-db/sorrel/internal/command/conncmd"
	"github.com/sorrel-db/sorrel/internal/command/scriptcmd"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/hexid"
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/latency"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/monitor"
	"github.com/sorrel-db/sorrel/internal/pause"
	"github.com/sorrel-db/sorrel/internal/persist/aof"
	"github.com/sorrel-db/sorrel/internal/persist/disk"
	"github.com/sorrel-db/sorrel/internal/pubsub"
	"github.com/sorrel-db/sorrel/internal/push"
	"github.com/sorrel-db/sorrel/internal/stats"
	"github.com/sorrel-db/sorrel/internal/tracking"
	"github.com/sorrel-db/sorrel/internal/transport"
	"github.com/sorrel-db/sorrel/internal/version"
)

// Options describe a server. Only Config and Listeners are required.
type Options struct {
	Config *config.Config
	// Listeners are the server's from the call of Start, even if it fails.
	Listeners []net.Listener
	// DefaultLoops is the number of event loops if Config leaves it open.
	DefaultLoops int
	Clock        clock.Clock
	Log          *slog.Logger
	// LogLevel is kept equal to the loglevel setting.
	LogLevel *slog.LevelVar
	// Disk holds the folder that Config names. Without one, the server touches no disk and Config is changed to say so.
	Disk disk.FS
	// Interrupt, when it is done, ends a start that is still loading.
	Interrupt context.Context
	// Journal is for a server without a Disk. It makes a journal whose consumer is the caller.
	Journal func(*mem.Heap) *journal.Journal
	// Service, if there is one, is offered in place of data.
	Service Service
	// Node, which needs a Disk, makes the server one of a cluster. It is the server's from the call of Start, even if that fails.
	Node ClusterNode
	// Transport replaces [transport.New].
	Transport func(transport.Options) (transport.Transport, error)
}

// A Server is a running server.
type Server struct {
	shared    command.Server
	journal   *journal.Journal
	writer    *aof.Writer // its consumer, or nil if that is the caller
	logLevel  *slog.LevelVar
	lanes     []*lane
	transport transport.Transport
	watchdog  watchdog
	budget    clientBudget
	attempts  attempts

	ports     ports
	tls       transport.TLS
	tlsConfig atomic.Pointer[tls.Config] // nil until there has been a TLS port

	reconfiguring sync.Mutex
	tuning        tuning
	mapped        sync.RWMutex // keeps the parts open for callers that stop does not wait for: Info, Visit and Shutdown
	stopping      context.Context
	cancel        func()
	housekeeping  sync.WaitGroup
	done          chan struct{}
	closeErr      error

	service    Service
	serviceErr error
	node       ClusterNode
	nodeErr    error
}

// Start loads the data and starts to serve the listeners.
func Start(opts Options) (*Server, error) {
	if opts.Disk == nil {
		if err := opts.Config.KeepInMemory(); err != nil {
			return nil, errors.Join(fmt.Errorf("appendonly and save: %w", err), CloseAll(opts.Listeners))
		}
	}
	s := assemble(opts)
	newTransport := transport.New
	if opts.Transport != nil {
		newTransport = opts.Transport
	}
	var err error
	s.transport, err = newTransport(transport.Options{
		Lanes:     len(s.lanes),
		KeepAlive: s.keepAlive,
		Backlog:   opts.Config.TCPBacklog,
		Flusher:   s.flusher(),
		Log:       s.shared.Log,
	})
	if err != nil {
		s.halt()
		return nil, errors.Join(err, CloseAll(opts.Listeners), s.closeNode(), s.release())
	}
	s.shared.Poller = s.transport.Name()
	err = s.startServing(opts)
	if s.service != nil && err == nil {
		s.housekeeping.Go(s.runService)
	}
	if router := s.shared.Cluster; router != nil {
		s.housekeeping.Go(func() { router.Run(s.stopping) })
		s.housekeeping.Go(func() { s.shared.Migrations.Run(s.stopping) })
	}
	s.housekeeping.Go(s.keepHouse)
	s.housekeeping.Go(s.tendMemory)
	s.housekeeping.Go(s.keepClientBudget)
	context.AfterFunc(s.stopping, s.stop)
	if err != nil {
		s.halt()
		<-s.done
		return nil, errors.Join(err, s.closeErr)
	}
	s.announce(opts.Listeners)
	return s, nil
}

// assemble builds all but the transport.
func assemble(opts Options) *Server {
	cfg, heap := opts.Config, mem.NewHeap()
	loops := cmp.Or(cfg.EventLoops, opts.DefaultLoops, 1)
	s := &Server{logLevel: cmp.Or(opts.LogLevel, new(slog.LevelVar)), done: make(chan struct{}), node: opts.Node}
	if opts.Disk == nil && opts.Journal != nil {
		s.journal = opts.Journal(heap)
	} else {
		s.journal = journal.New(buffer.NewPool(heap), maxUnsafe)
	}
	commands := all.Commands()
	s.shared = command.Server{
		Commands:       commands,
		Config:         config.NewStore(cfg),
		Clients:        new(client.Registry),
		Stats:          stats.New(loops, commands.IDs()),
		Heap:           heap,
		Clock:          cmp.Or[clock.Clock](opts.Clock, clock.System{}),
		Log:            cmp.Or(opts.Log, slog.New(slog.DiscardHandler)),
		Executable:     executable(),
		RunID:          hexid.New(),
		EventLoops:     loops,
		Describe:       conncmd.Describe,
		ChangeSettings: s.changeSettings,
		Reconfigured:   s.reconfigured,
		Retuned:        s.retuned,
		IsSettled:      s.isSettled,
		Shutdown:       s.Shutdown,
	}
	if s.service = opts.Service; s.service != nil {
		s.shared.Commands = s.service.Attach(&s.shared)
	}
	s.shared.Users, s.tls.Clock = acl.NewUsers(s.shared.Commands.Catalog(), userSettings(cfg)), s.shared.Clock
	s.shared.Started = s.shared.Clock.Now()
	s.stopping, s.cancel = context.WithCancel(context.Background())
	s.shared.Stopping = s.stopping
	s.budget.exceeded = make(chan struct{}, 1)
	s.shared.Pause, s.shared.WhenSettled = pause.New(s.shared.Clock, s.setPaused), s.whenSettled
	s.shared.Latency = latency.NewMonitor(s.shared.Clock)
	s.shared.Keyspace = keyspace.New(keyspace.Options{
		Heap: heap, Clock: s.shared.Clock, Databases: cfg.Databases, Types: s.shared.Commands.Types(),
		Journal: s.journal, Stopping: s.stopping.Done(), Publish: s.publishEvent, Latency: s.shared.Latency,
		BySlot: cfg.Cluster.Enabled,
	})
	s.shared.Cluster = s.newRouter()
	s.shared.Migrations = s.newMigrations()
	press := push.NewPress(heap)
	s.shared.PubSub, s.shared.Tracking = pubsub.NewHub(press), tracking.NewTable(s.shared.Keyspace, press)
	s.shared.Monitors = monitor.NewFeed(press, func(watched bool) { s.shared.Conditions.Switch(command.Monitored, watched) })
	s.shared.Scripts = scriptcmd.NewEngine(&s.shared)
	s.shared.Replication = s.newReplication()
	s.shared.Persistence = s.newPersistence(opts)
	s.consumeJournal(opts)
	s.adoptCounters()
	for i := range loops {
		s.lanes = append(s.lanes, newLane(&s.shared, i))
	}
	s.watchdog.start(&s.shared)
	s.reconfigured()
	return s
}

func executable() string {
	path, _ := os.Executable() // INFO then leaves it out
	return path
}

func (s *Server) announce(listeners []net.Listener) {
	addresses := make([]string, len(listeners))
	for i, l := range listeners {
		addresses[i] = l.Addr().String()
	}
	s.shared.Log.Info("Ready to accept connections", "version", version.Sorrel, "addresses", addresses, "event_loops", len(s.lanes))
}
