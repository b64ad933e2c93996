// Package cluster makes a server a node of a cluster. It is the shell of a [council.Council], which decides.
//
// One goroutine owns the council. After each batch of events it stores what must be durable, then routes clients by
// the new state, then tells the agent, and only then sends or answers anything. Commands read what it has published,
// and take no lock that is held across a disk write. It runs while the data is loading, so a slow start costs no quorum.
//
// The server sees a node only through interfaces, so that the Go package imports neither Raft nor bbolt.
package cluster

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sorrel-db/sorrel/internal/cluster/bus"
	"github.com/sorrel-db/sorrel/internal/cluster/council"
	"github.com/sorrel-db/sorrel/internal/cluster/route"
	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/failover"
	"github.com/sorrel-db/sorrel/internal/failover/statefile"
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/server"
)

// stepRoom is how many events may wait for the council. Past that, links wait.
const stepRoom = 1024

// A node is a [server.ClusterNode] and a [route.Control].
type node struct {
	log       *slog.Logger
	origin    time.Time
	file      *statefile.File
	listeners []net.Listener
	bus       *bus.Bus
	server    *command.Server
	router    *route.Router
	crier     *crier

	steps   chan step
	nudges  chan struct{} // the agent may have something new to report
	done    chan struct{} // closed when the council has stopped
	outlook atomic.Pointer[outlook]
	links   atomic.Pointer[bus.Settings]
	heard   sync.Map // when each node last sent anything, by name

	// The rest is the goroutine's own.
	council *council.Council
	place   place
	waiting map[council.Ticket]chan<- council.Outcome
	decided []verdict
	obeyed  bool // whether the agent has the role that the state gives it
}

// An outlook is what the council knew after its last flush. It never changes.
type outlook struct {
	state *topology.State
	self  string
	council.Health
}

// Start is [server.Start] for a cluster's node, which also takes over the listeners of its bus.
func Start(opts server.Options, busListeners []net.Listener) (*server.Server, error) {
	n, err := open(opts, busListeners)
	if err != nil {
		return nil, errors.Join(err, server.CloseAll(opts.Listeners), server.CloseAll(busListeners))
	}
	opts.Node = n
	return server.Start(opts)
}

func open(opts server.Options, listeners []net.Listener) (n *node, err error) {
	n = &node{
		log: opts.Log, origin: time.Now(), listeners: listeners, waiting: map[council.Ticket]chan<- council.Outcome{},
		steps: make(chan step, stepRoom), nudges: make(chan struct{}, 1), done: make(chan struct{}),
	}
	if n.log == nil {
		n.log = slog.New(slog.DiscardHandler)
	}
	settings, err := linkSettings(opts.Config)
	if err != nil {
		return nil, err
	}
	n.links.Store(settings)
	n.file, err = openFile(opts.Config)
	return n, err
}

func (n *node) now() failover.Instant { return time.Since(n.origin) }

// Attach implements [server.ClusterNode].
func (n *node) Attach(shared *command.Server, j *journal.Journal) error {
	n.server, n.router = shared, shared.Cluster
	if err := n.convene(); err != nil {
		return err
	}
	n.outlook.Store(&outlook{state: n.council.State(), self: n.council.Name()})
	n.bus = bus.New((*busHost)(n), n.identity(), n.log)
	n.crier = newCrier(n, j)
	shared.Broadcast = n.crier.prepare
	n.router.Attach(n)
	n.server.Migrations.Attach(func(ctx context.Context, name string) (net.Conn, error) {
		return n.openStream(ctx, name, migrationService)
	})
	return nil
}

// Run implements [server.ClusterNode]. A voter that cannot keep its word must not go on, so any error is the end.
func (n *node) Run(ctx context.Context) error {
	for _, l := range n.listeners {
		n.bus.Serve(l)
	}
	n.listeners = nil
	ctx, stop := context.WithCancel(ctx)
	var helpers sync.WaitGroup
	helpers.Go(func() { n.crier.run(ctx) })
	err := n.preside(ctx)
	close(n.done)
	stop()
	helpers.Wait()
	return err
}

// Close implements [server.ClusterNode].
func (n *node) Close() error {
	if n.bus != nil {
		n.bus.Close()
	}
	return errors.Join(server.CloseAll(n.listeners), n.file.Close())
}
