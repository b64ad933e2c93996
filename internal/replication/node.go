// Package replication keeps copies of a server's data, in Redis's own protocol.
//
// A primary's stream is its journal, with a few asides such as PUBLISH. It is copied once, a batch at
// a time, into a backlog from which each [Replica]'s session sends. So a round of commands costs one write
// for each replica, and wakes no goroutine. A replica applies the stream through the ordinary handlers, and
// puts the same bytes in a backlog of its own: offsets agree along a chain, and survive a promotion.
//
// The backlog has a heap of its own, which maxmemory does not count. The changes during
// a full sync wait in temporary files, and a replica loads the snapshot beside its old data.
//
// Each change of role is a term: a goroutine that starts when the last has ended. Commands only ask for one.
// Links follow real time, not the server's clock, since they measure the network.
package replication

import (
	"context"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sorrel-db/sorrel/internal/await"
	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/persist"
	"github.com/sorrel-db/sorrel/internal/persist/aof"
	"github.com/sorrel-db/sorrel/internal/script"
)

// Options are what a Node needs of its server.
type Options struct {
	Host     Host
	Keyspace *keyspace.Keyspace
	Journal  *journal.Journal
	Scripts  *script.Engine
	Clients  *client.Registry
	Config   *config.Store
	Log      *slog.Logger
	// BootID names this run of the process. A replica tells it to its primary.
	BootID string
}

// A Host is the server's part in replication.
type Host interface {
	// NewApplier returns what runs a primary's commands, starting in a database.
	NewApplier(primary client.Identity, db int) Applier
	// ListPrimary shows a link among the clients. To kill that client closes the connection.
	ListPrimary(net.Conn) *client.Client
	// Restrict says what clients must be refused from now on. It must not block.
	Restrict(Restrictions)
	// HoldWrites makes clients' writes, expiry and eviction wait until the result is called. Neither may block.
	HoldWrites() (release func())
	// Settle waits for the commands that have already been admitted.
	Settle(context.Context) error
	// RoleChanged has the settings applied again.
	RoleChanged()
}

// An Applier runs a primary's commands.
type Applier interface {
	// Apply runs whole transactions, each at one instant, and stops at the first command that fails.
	Apply([]aof.Command) error
	// Flush writes what was applied to the append-only file, and reports whether that works.
	Flush() bool
	// DB returns the database that is selected.
	DB() int
	Close()
}

// Restrictions are the states in which some commands are refused.
type Restrictions struct{ ReadOnly, Stale, TooFewReplicas bool }

// A Node is one server's end of all its links. It is safe for concurrent use.
type Node struct {
	Options
	// Syncs counts the requests for a full sync, those for a partial one that were met, and those that were not.
	Syncs struct{ Full, Partial, Refused atomic.Int64 }

	heap      *mem.Heap
	buffers   *buffer.Pool
	ctx       context.Context
	halt      context.CancelFunc
	running   sync.WaitGroup
	waiters   await.Set
	isReplica atomic.Bool
	steward   Steward
	// steppedDown says that no client is still blocked from when the node was a primary. It belongs to the terms.
	steppedDown bool

	// applying is held while a replica's data and its offset disagree. It is taken before any shard, and those before mu.
	applying sync.Mutex

	mu       sync.Mutex
	files    *persist.Manager // nil until Start
	history  history
	backlog  *backlog // nil while the data's changes are not in any history
	leads    bool     // the journal feeds the backlog
	streamDB int      // that which a primary's stream has selected
	base     int64    // the offset at which that began, or at which the last backlog ended
	// The last run of asides that only serve the links, which WAIT does not wait for.
	chatterFrom, chatterTo int64

	replicas     []*Replica
	syncing      bool // a goroutine is seeing to those that wait for a snapshot
	prompt       bool
	mostGood     int
	pinged       time.Time
	lastReplica  time.Time // when there was one
	primary      config.Endpoint
	term         *term
	link         LinkStatus
	failover     *failover
	draining     *drain
	restrictions Restrictions
}

// New returns a node that has yet to Start. Its keyspace must not have been loaded.
func New(opts Options) *Node {
	n := &Node{Options: opts, heap: mem.NewHeap(), history: newHistory(), mostGood: AnyReplicas}
	n.buffers = buffer.NewPool(n.heap)
	n.ctx, n.halt = context.WithCancel(context.Background())
	if primary := n.settings().ReplicaOf; primary.IsSet() {
		n.StartAsReplica(primary)
	}
	return n
}

// StartAsReplica comes before the load, so that the data keeps its place in the primary's history.
func (n *Node) StartAsReplica(primary config.Endpoint) {
	n.mu.Lock()
	n.primary = primary
	n.mu.Unlock()
	n.isReplica.Store(true)
	n.Config.SetReplicaOf(primary)
	n.Keyspace.SetPassive(true)
}

func (n *Node) settings() *config.Replication { return &n.Config.Current().Replication }

// Start follows the load, and connects to the primary if there is one.
func (n *Node) Start(files *persist.Manager) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.files = files; n.primary.IsSet() {
		n.follow(n.primary)
	}
}

// IsReplica reports whether the node has a primary, connected or not.
func (n *Node) IsReplica() bool { return n.isReplica.Load() }

// Memory returns the size of the backlog and of the links' buffers.
func (n *Node) Memory() int64 { return n.heap.Used() }

// Reconfigure takes in a change of the settings.
func (n *Node) Reconfigure() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.backlog != nil {
		n.backlog.resize(n.settings().BacklogSize)
	}
	n.restrict()
}

// restrict follows any change that may alter what is refused. The caller holds mu.
func (n *Node) restrict() {
	cfg, isReplica := n.settings(), n.primary.IsSet()
	next := Restrictions{
		ReadOnly:       isReplica && (cfg.ReadOnly || n.isManaged()),
		Stale:          isReplica && !cfg.ServeStale && n.link.State != Connected,
		TooFewReplicas: !isReplica && cfg.MinReplicas > 0 && cfg.MaxLag > 0 && n.goodReplicas() < cfg.MinReplicas,
	}
	if next != n.restrictions {
		n.restrictions = next
		n.Host.Restrict(next)
	}
}

// spawn runs work in the background, unless the node has halted. The caller holds mu.
func (n *Node) spawn(work func()) bool {
	if n.ctx.Err() != nil {
		return false
	}
	n.running.Go(work)
	return true
}

// Halt ends all replication: nothing that is journalled afterwards reaches a replica. It does not wait.
func (n *Node) Halt() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.halt()
	n.stopLeading()
}

// Wait halts the node, and waits for its goroutines. The replicas' sessions must have been closed.
func (n *Node) Wait() {
	n.Halt()
	n.running.Wait()
}

// Close frees the node's memory, once no snapshot can be made.
func (n *Node) Close() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.forgetHistory()
	n.buffers.Drain()
	return n.heap.Close()
}
