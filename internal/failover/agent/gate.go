package agent

import (
	"github.com/sorrel-db/sorrel/internal/failover"
	"github.com/sorrel-db/sorrel/internal/replication"
)

// MayServe reports whether a command on data may start now.
func (a *Agent) MayServe() bool {
	lease, now := a.lease.Load(), a.now()
	return lease.from <= now && now < lease.until
}

func (a *Agent) tick() {
	a.mu.Lock()
	now := a.now()
	beats := a.node.Tick(now)
	if a.enforce(); beats {
		if offset, written := a.Replication.Beat(); written {
			a.node.Beat(now, offset)
		}
	}
	a.mu.Unlock()
	if a.MayServe() {
		a.renewHope()
	}
	if beats {
		a.Journal.Relay()
	}
}

// enforce makes the gate and the fence say what the node does. The caller holds mu.
func (a *Agent) enforce() {
	a.countCopies()
	lease := span{0, failover.Forever}
	switch claimed := a.node.View().Group != ""; {
	case a.changing, !claimed && a.settings.Required, a.awaitsOffice():
		lease = span{}
	case a.node.IsPrimary():
		a.limitGate()
		if lease.from, lease.until = a.node.Lease(); a.settings.Async && !a.node.View().Handover {
			lease = span{0, failover.Forever}
		}
	case a.ousted.Load():
		lease = span{}
	}
	if old := a.lease.Load(); old == nil || *old != lease {
		a.lease.Store(new(lease))
	}
	if fenced := lease.until != failover.Forever || !a.MayServe(); fenced != a.fenced {
		a.fenced = fenced
		a.Host.Fence(fenced)
	}
}

// countCopies lets only the in-sync replicas count towards min-replicas-to-write, since no write waits for the others.
func (a *Agent) countCopies() {
	copies := replication.AnyReplicas
	if a.node.IsPrimary() && !a.settings.Async {
		copies = len(a.node.View().InSync) - 1
	}
	if copies != a.copies {
		a.copies = copies
		a.Replication.CapGoodReplicas(copies)
	}
}

func (a *Agent) limitGate() {
	limit := a.node.Limit()
	if limit == failover.Unlimited || a.settings.Async {
		a.openGate()
		return
	}
	if a.keeper == nil {
		a.Replication.SetPromptAcks(true)
		a.keeper = a.Journal.NewKeeper()
	}
	a.keeper.MarkRelayed(a.Replication.Relayed(limit))
}

func (a *Agent) openGate() {
	if a.keeper != nil {
		a.keeper.Close()
		a.keeper = nil
		a.Replication.SetPromptAcks(false)
	}
}
