package replication

import (
	"context"
	"time"

	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/hexid"
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	errFailingOver = resp.Error("ERR REPLICAOF not allowed while failing over.")
	errDemoted     = resp.Error("UNBLOCKED force unblock from blocking operation, instance state changed (master -> replica?)")
)

// A term is the time in which a node follows one primary, or stops following.
type term struct {
	primary config.Endpoint
	ctx     context.Context
	cancel  context.CancelFunc
	done    chan struct{}
}

// startTerm cancels the last term, and runs work when that has ended. The caller holds mu.
func (n *Node) startTerm(primary config.Endpoint, work func(context.Context)) *term {
	last, t := n.term, &term{primary: primary, done: make(chan struct{})}
	t.ctx, t.cancel = context.WithCancel(n.ctx)
	if n.term = t; last != nil {
		last.cancel()
	}
	n.Config.SetReplicaOf(primary)
	if !n.spawn(func() {
		defer close(t.done)
		if last != nil {
			<-last.done
		}
		work(t.ctx)
	}) {
		close(t.done)
	}
	return t
}

// Follow makes the node a replica, and reports false if it is one of that primary already.
// Writes are refused from now on; the rest happens in the background.
func (n *Node) Follow(primary config.Endpoint) (changed bool, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch {
	case n.isManaged():
		return false, errManaged
	case n.failover != nil:
		return false, errFailingOver
	case n.term != nil && n.term.primary.Is(primary) && n.link.State != Stopped:
		return false, nil
	}
	n.follow(primary)
	return true, nil
}

func (n *Node) follow(primary config.Endpoint) <-chan journal.Offset {
	n.Log.Info("Replicating a primary", "primary", primary.String())
	n.primary, n.link = primary, LinkStatus{}
	n.isReplica.Store(true)
	n.restrict()
	steppedDown := make(chan journal.Offset, 1)
	n.startTerm(primary, func(ctx context.Context) {
		if !n.stepDown(ctx) {
			return
		}
		if steppedDown <- n.Journal.End(); n.steward == nil || !n.steward.IsVacant() {
			n.replicate(ctx, primary)
		}
	})
	return steppedDown
}

// stepDown ends the node's own changes, and puts the last of them in the backlog. It reports false if the term ended first.
func (n *Node) stepDown(ctx context.Context) bool {
	n.Keyspace.SetPassive(true)
	if n.Host.RoleChanged(); n.Host.Settle(ctx) != nil {
		return false
	}
	if !n.steppedDown {
		n.steppedDown = true
		for _, c := range n.Clients.All() {
			c.Unblock(errDemoted)
		}
	}
	n.whileUnwritten(n.stopLeading)
	return true
}

// whileUnwritten makes a change under mu while no transaction is writing, and then records changes only if the node leads.
func (n *Node) whileUnwritten(change func()) {
	n.Keyspace.WhileUnwritten(func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		change()
		n.Keyspace.SetReplicating(n.leads)
	})
}

// Promote makes the node a primary, with the data that it has. The result is closed
// when it takes writes, which is once its last primary's transaction has got the keys that it needs.
func (n *Node) Promote() (<-chan struct{}, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch {
	case n.isManaged():
		return nil, errManaged
	case n.failover != nil:
		return nil, errFailingOver
	}
	return n.promote(), nil
}

func (n *Node) promote() <-chan struct{} {
	return n.startTerm(config.Endpoint{}, func(ctx context.Context) {
		if n.takeOver(ctx) {
			n.steppedDown = false
			n.Keyspace.SetPassive(false)
			n.Host.RoleChanged()
		}
	}).done
}

func (n *Node) takeOver(ctx context.Context) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if ctx.Err() != nil || !n.primary.IsSet() {
		return false
	}
	if n.backlog != nil && !n.leads {
		n.fork()
	}
	n.primary, n.link = config.Endpoint{}, LinkStatus{}
	n.isReplica.Store(false)
	n.restrict()
	n.Log.Info("Now a primary", "history", n.history.id, "offset", n.offset())
	return true
}

// fork starts a history of the node's own. Its replicas come back to hear of that, and resume.
func (n *Node) fork() {
	n.history, n.lastReplica = n.history.fork(hexid.New(), n.offset()), time.Now()
	n.lead()
	n.dropReplicas()
}
