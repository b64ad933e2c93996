// Package agent is the shell of a [failover.Node] in a real server.
//
// It takes the orders of sentinels or of its cluster, keeps the claim on disk, and steers replication. On a primary it
// turns the replicas' acknowledgements into the journal's safe mark and the lease. Those come on event
// loops, so its lock is never held while it waits: a change of role is left to one goroutine, which a server
// that no sentinel has claimed does not have.
package agent

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/failover"
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/persist/disk"
	"github.com/sorrel-db/sorrel/internal/replication"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	tickInterval = 25 * time.Millisecond
	// orderMemory is how long an order shows that its group is running.
	orderMemory = 5 * failover.PollInterval

	errEnding = resp.Error("ERR this node is shutting down, or changing roles by FAILOVER")
)

// Options are what an agent needs of its server.
type Options struct {
	Host        Host
	Replication *replication.Node
	Journal     *journal.Journal
	Config      *config.Store
	Disk        disk.FS // nil if the server has none
	Log         *slog.Logger
	Stopping    context.Context
	Cluster     Cluster // nil unless the server is a node of one
}

// A Host is the server's part in failover.
type Host interface {
	// Fence says whether each command on data must first ask [Agent.MayServe]. It must not block.
	Fence(on bool)
	// IsLogging reports whether the append-only file is getting every change. It is not, for a while, after a full sync.
	IsLogging() bool
	// DropClients sees that no present client is sent anything more. It must not wait for their commands, which may be waiting for the gate.
	DropClients()
}

// An Agent is safe for concurrent use.
type Agent struct {
	Options
	origin   time.Time
	settings config.Failover
	claims   claimStore
	claim    claim // as stored; the goroutine's own
	// These are as in [failover.Facts].
	logged, lapsed, rebooted bool
	system                   string // names this boot of the operating system, or is ""

	ticket    atomic.Pointer[string] // nil unless a group has claimed the node
	lease     atomic.Pointer[span]
	heardAt   atomic.Int64
	hopeUntil atomic.Int64 // see [Agent.MayServeSoon]
	// ousted says that it has had no primary since it was one. Its sentinels may still be giving out its address.
	ousted   atomic.Bool
	vacant   atomic.Bool // see [Agent.IsVacant]
	changes  chan func()
	starting sync.Once
	running  sync.WaitGroup

	mu           sync.Mutex
	self         failover.Peer
	node         *failover.Node
	posting      posting         // the newest from its cluster
	keeper       *journal.Keeper // nil while no write waits for a replica
	changing     bool            // of role: the gate and the fence stay shut
	fenced       bool
	watchedUntil failover.Instant // its group counts as running until then
	copies       int              // as last told to replication
	fault        error            // why the last view could not be stored
}

// A span is the time in which commands may start.
type span struct{ from, until failover.Instant }

// New returns an agent that has read the node's claim, before the load. A node that was claimed starts as a
// replica, of its own address if it was the primary: it has no office until it is appointed again.
func New(opts Options) (*Agent, error) {
	cfg := opts.Config.Current()
	a := &Agent{Options: opts, origin: time.Now(), settings: cfg.Failover, claims: newClaimFile(opts.Disk, cfg), changes: make(chan func(), 1)}
	if a.copies = replication.AnyReplicas; a.Cluster != nil {
		a.claims = clusterClaims{a.Cluster}
	}
	stored, err := a.claims.read()
	if err != nil {
		return nil, err
	}
	a.reset(stored)
	a.system = systemBoot()
	a.lapsed, a.rebooted = !stored.Logging, a.system == "" || a.system != stored.System
	if stored.View.Group != "" {
		a.Replication.StartAsReplica(a.primaryOf(stored.View))
	}
	a.Replication.SetSteward(a)
	return a, nil
}

// reset starts afresh from a claim, which may be empty.
func (a *Agent) reset(stored claim) {
	if stored.Node == "" {
		stored.Node = rand.Text()
	}
	a.claim, a.self = stored, failover.Peer{Node: stored.Node, Boot: a.Replication.BootID}
	a.node = failover.NewNode(a.now(), a.self, stored.View)
	a.ousted.Store(stored.View.Primary.Node == stored.Node)
	a.issueTicket(stored.View)
	a.enforce()
}

// Start follows the load, and is told whether that brought data from an append-only file.
func (a *Agent) Start(logged bool) {
	a.logged = logged
	a.renewHope()
	if view := a.node.View(); view.Group != "" && a.Cluster == nil {
		a.Log.Info("Under a group of sentinels", "group", view.Group, "epoch", view.Epoch)
		a.wake()
	}
}

// Wait returns when the agent has stopped, after its server has begun to. No command may be running.
func (a *Agent) Wait() { a.running.Wait() }

func (a *Agent) now() failover.Instant { return time.Since(a.origin) }

// Obey takes an order without waiting. One that starts an epoch shows only in a later report.
func (a *Agent) Obey(order failover.Order) (failover.Report, error) {
	if err := order.View.Check(); err != nil {
		return failover.Report{}, resp.Errorf("ERR %v", err)
	}
	status := a.Replication.Status()
	if status.FailingOver || a.Replication.IsEnding() {
		return failover.Report{}, errEnding // or it might be rid of its replicas just before it goes
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if group := order.View.Group; group != "" && group == a.node.View().Group {
		a.watchedUntil = a.now() + orderMemory
	}
	var change func()
	switch view := a.node.View(); {
	case a.Cluster != nil && !isSameEpoch(&order.View, &view):
		change = a.takePosting
	case !a.node.Accepts(order) || order.Found && status.Primary.IsSet():
	case order.View.Epoch == view.Epoch:
		a.node.Adopt(a.now(), order.View)
		a.enforce()
	default:
		change = func() { a.startEpoch(order) }
	}
	if change != nil {
		if a.queue(change); a.fault != nil {
			return failover.Report{}, resp.Errorf("MISCONF %v", a.fault)
		}
	}
	return a.node.Report(a.now(), order.From, a.facts(&status)), nil
}

func (a *Agent) facts(status *replication.Status) failover.Facts {
	cfg := &a.Config.Current().Replication
	facts := failover.Facts{
		Offset: status.Offset, Logged: a.logged, Lapsed: a.lapsed, Rebooted: a.rebooted,
		Priority: cfg.Priority, Hidden: !cfg.Announced, Linked: status.Link.State == replication.Connected,
	}
	if a.Cluster != nil { // it knows the shard's nodes, and has its own setting
		if facts.Priority = 1; a.Config.Current().Cluster.NoFailover {
			facts.Priority = 0
		}
		return facts
	}
	if status.Primary.IsSet() {
		facts.Following = status.Primary.String()
	}
	for _, r := range status.Replicas {
		if r.BootID != "" && r.Port != 0 {
			facts.Replicas = append(facts.Replicas, r.String())
		}
	}
	return facts
}

// queue leaves a change to the goroutine, and reports false if another is waiting.
func (a *Agent) queue(change func()) bool {
	a.wake()
	select {
	case a.changes <- change:
		return true
	default:
		return false
	}
}

func (a *Agent) wake() { a.starting.Do(func() { a.running.Go(a.run) }) }

func (a *Agent) run() {
	ticker := time.NewTicker(tickInterval)
	defer ticker.Stop()
	for {
		select {
		case <-a.Stopping.Done():
			return
		case change := <-a.changes:
			change()
			if a.Cluster != nil {
				a.Cluster.RoleChanged()
			}
		case <-ticker.C:
			a.tick()
			a.amendClaim()
			a.followMoves()
		}
	}
}

// Describe returns the node's group, epoch and part in it, for INFO. It is empty if there is no group.
func (a *Agent) Describe() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	view := a.node.View()
	if view.Group == "" {
		return ""
	}
	return fmt.Sprintf("group=%s,epoch=%d,in_sync=%t,in_sync_replicas=%d", view.Group, view.Epoch, view.IsInSync(a.self), len(view.InSync)-1)
}
