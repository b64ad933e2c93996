// Package migration moves whole slots from one shard to another, as CLUSTER MIGRATION asks.
//
// The target commits a transfer, and dials the source. That sends a snapshot of the slots, and then their share
// of its journal until the target has nearly caught up. It freezes the slots, sends the rest, hears that all is
// safe, and commits a grant. Any failure cancels the transfer instead, and the first of the two to commit wins.
//
// The target stores the snapshot's short strings a slot at a time. It turns the rest into short commands, and runs them
// as a replica would. So its own file and replicas get all in a form that Redis can replay, and no key is one long step.
//
// Nothing here has to outlive a crash. The committed state lists the slots of which a shard may have copies.
// All its nodes hide those, and whichever is primary drops them once no transfer needs them.
//
// A slot's table cannot be sent as it is, since each node hashes with a seed of its own.
package migration

import (
	"context"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/sorrel-db/sorrel/internal/cluster/route"
	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/pace"
	"github.com/sorrel-db/sorrel/internal/slot"
)

// retryInterval is the pause before a step that could not be taken is tried again.
const retryInterval = 20 * time.Millisecond

// A Host is the server's part in a move.
type Host interface {
	// ExportSlots writes a snapshot, once no other is under way. AtCut runs while every shard is held.
	ExportSlots(ctx context.Context, slots slot.Set, sink func(context.Context) io.Writer, atCut func()) error
	// Describe returns the name of a journalled command in lower case, or "", and appends its keys.
	Describe(args [][]byte, keys []keyspace.Key) (string, []keyspace.Key)
	NewApplier() Applier
	// Sync waits until the append-only file, if there is one, is on disk.
	Sync() error
	// RefreshDump asks for a save, if that is how the keys are kept on disk.
	RefreshDump()
}

// An Applier runs and journals commands, for which no deadline has passed.
type Applier interface {
	maker
	// Flush passes what was applied to the append-only file and the replicas, and reports whether the file works.
	Flush() bool
	Close()
}

// A Dialer opens a stream whose other end is given to a node's [Manager.Serve].
type Dialer func(ctx context.Context, node string) (net.Conn, error)

// A Manager does a node's part in all moves. It is safe for concurrent use.
type Manager struct {
	router *route.Router
	host   Host
	dial   Dialer
	// exporting is held by the one move at a time that taps the journal.
	exporting chan struct{}
	running   sync.WaitGroup

	mu    sync.Mutex
	tasks []*task       // the newest first
	added chan struct{} // closed and replaced with each new task
}

// New returns a manager, which needs Attach and Run.
func New(router *route.Router, host Host) *Manager {
	return &Manager{router: router, host: host, exporting: make(chan struct{}, 1), added: make(chan struct{})}
}

// Attach must precede the first command.
func (m *Manager) Attach(dial Dialer) { m.dial = dial }

// Run does what the cluster's state asks of the node, until the context is done and all moves have stopped.
func (m *Manager) Run(ctx context.Context) {
	defer m.running.Wait()
	m.router.Attend(ctx, func(ctx context.Context, t *route.Table) (done bool) {
		if m.endUntaken(); !m.router.IsInOffice(t) {
			return !t.IsPrimary || t.Shard.Copies.Empty() && len(t.State.Transfers) == 0
		}
		done = true
		for _, transfer := range t.State.Transfers {
			done = m.takeUp(ctx, t, transfer) && done
		}
		return m.dropLeftovers(ctx, t) && done
	})
}

// takeUp starts the node's part in a transfer, unless it has begun or there is none. It reports false if it must be tried again.
func (m *Manager) takeUp(ctx context.Context, table *route.Table, transfer topology.Transfer) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	t, work := m.find(transfer.ID), m.receive
	switch own := table.Shard.ID(); {
	case t != nil && t.taken, transfer.From != own && transfer.To != own:
		return true
	case m.isImporting(transfer.Slots):
		return false // an earlier import of the slots has yet to stop
	case transfer.From == own:
		t, work = m.add(transfer.ID, Migrate, transfer.Slots, table.Self, table.State.Shard(transfer.To).Primary()), m.send
	case t == nil:
		t = m.add(transfer.ID, Import, transfer.Slots, table.State.Shard(transfer.From).Primary(), table.Self)
		work = func(context.Context, *task) error { return errForgotten }
	}
	t.taken, t.transfer, t.epoch, t.Started = true, transfer, table.Shard.View.Epoch, time.Now()
	m.running.Go(func() { m.carryOut(ctx, t, work) })
	return true
}

// carryOut does a task's work until the transfer ends, and sees to it that it does.
func (m *Manager) carryOut(ctx context.Context, t *task, work func(context.Context, *task) error) {
	working, stop := context.WithCancelCause(ctx)
	m.running.Go(func() {
		_, _ = m.router.Await(working, t.isOver) // it fails only once the work has stopped
		stop(errEndedElsewhere)
	})
	err := work(working, t)
	if working.Err() != nil {
		err = context.Cause(working)
	}
	stop(nil)
	table := m.conclude(ctx, t)
	if table != nil && t.thaw != nil { // a node that stops without knowing the outcome stays frozen
		t.thaw()
	}
	moved := table != nil && t.hasMoved(table)
	if moved && t.Operation == Import {
		m.host.RefreshDump() // the last has none of the keys, or was cut when a large one was half built
	}
	m.finish(t, moved, err)
}

// conclude cancels a transfer unless it is over, and returns a table in which it is. That is nil if the context ends first.
func (m *Manager) conclude(ctx context.Context, t *task) *route.Table {
	for {
		if table := m.router.Table(); t.isOver(table) {
			return table
		}
		// Whatever comes of this shows in the table.
		if _, err := m.router.Propose(ctx, topology.CancelTransfer{ID: t.ID}); err != nil && !t.isOver(m.router.Table()) && !pace.Sleep(ctx, retryInterval) {
			return nil
		}
	}
}

// dropLeftovers reports whether none are left.
func (m *Manager) dropLeftovers(ctx context.Context, t *route.Table) bool {
	left := t.State.Leftovers(t.Shard)
	if left.Empty() {
		return true
	}
	m.mu.Lock()
	busy := m.isImporting(left)
	m.mu.Unlock()
	ks, dropped := m.router.Keyspace, false
	if !busy {
		ks.WhileSlotsIdle(left, func(*keyspace.Tx) {}) // so as to wait for a long job without holding up a change of role
		ks.WhileActive(func() {
			ks.WhileSlotsIdle(left, func(tx *keyspace.Tx) {
				if dropped = m.router.Table().State == t.State; dropped {
					tx.DropSlots(left)
				}
			})
		})
	}
	ctx, cancel := context.WithTimeout(ctx, m.router.Config.Current().Cluster.NodeTimeout())
	defer cancel()
	if !dropped || m.router.AwaitSafety(ctx, m.router.Journal.End()) != nil || m.host.Sync() != nil {
		return false
	}
	_, err := m.router.Propose(ctx, topology.DropCopies{Shard: t.Shard.ID(), Epoch: t.Shard.View.Epoch, Slots: left})
	return err == nil
}

// isImporting reports whether a task may be writing to any of some slots. The caller holds mu.
func (m *Manager) isImporting(slots slot.Set) bool {
	return slices.ContainsFunc(m.tasks, func(t *task) bool {
		return t.Operation == Import && t.taken && t.isActive() && !t.Slots.Intersect(slots).Empty()
	})
}
