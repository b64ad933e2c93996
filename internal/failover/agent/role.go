package agent

import (
	"net"
	"strconv"

	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/failover"
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	errBusy    = resp.Error("TRYAGAIN this node is changing roles")
	errWatched = resp.Error("ERR this node's sentinels are still running, and would claim it again; stop them first")
)

// startEpoch stores a view, takes the role that it gives, and only then adopts it.
func (a *Agent) startEpoch(order failover.Order) {
	view := order.View
	a.mu.Lock()
	isNews, wasPrimary := a.node.Accepts(order) && view.Epoch != a.node.View().Epoch, a.node.IsPrimary()
	a.mu.Unlock()
	next := a.claimUnder(view)
	if next.View = view; !isNews || !a.store(next) {
		return
	}
	a.takeRole(order, wasPrimary)
}

func (a *Agent) takeRole(order failover.Order, wasPrimary bool) {
	view := order.View
	leads, tookWrites := view.Primary.Peer == a.self, !a.Replication.IsReplica()
	if !order.Found && (leads || tookWrites) { // a founding changes nothing for clients
		a.update(func() { a.changing = true })
	}
	if tookWrites && !leads {
		a.ousted.Store(true)
	}
	var steppedDown <-chan journal.Offset
	if a.issueTicket(view); !leads || wasPrimary && a.Cluster != nil {
		steppedDown = a.Replication.Obey(a.primaryOf(view))
	}
	// What clients wait for now may never be safe. And one that took this for the primary must ask again, unless a cluster redirects it.
	if (wasPrimary || tookWrites && !leads) && (a.Cluster == nil || a.isInDoubt(steppedDown)) {
		a.Host.DropClients()
	}
	if leads {
		<-a.Replication.Lead()
	}
	a.update(func() {
		a.openGate()
		a.node.Heard(failover.Instant(a.heardAt.Load()))
		a.node.Adopt(a.now(), view)
		a.changing = false
	})
	a.Log.Info("Obeying the "+a.authority(), "group", view.Group, "epoch", view.Epoch, "primary", view.Primary.Addr, "is_primary", leads)
}

func (a *Agent) authority() string {
	if a.Cluster != nil {
		return "cluster"
	}
	return "sentinels"
}

func (a *Agent) update(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change()
	a.enforce()
}

// store reports whether a claim is on disk. If not, the sentinels are told why.
func (a *Agent) store(c claim) bool {
	err := a.claims.write(c)
	a.update(func() {
		if err != nil && a.fault == nil {
			a.Log.Error("Cannot obey the "+a.authority(), "error", err)
		}
		a.fault = err
	})
	if err == nil {
		a.claim = c
	}
	return err == nil
}

// claimUnder returns the stored claim, with what is true of the node's files under a view.
func (a *Agent) claimUnder(view failover.View) claim {
	next, inSync := a.claim, view.IsInSync(a.self)
	next.Logging = a.Host.IsLogging() && (next.Logging || inSync)
	if inSync {
		next.System = a.system
	}
	return next
}

// amendClaim keeps the claim true, so that after a restart a stale file is not taken for a whole one.
func (a *Agent) amendClaim() {
	a.mu.Lock()
	view := a.node.View()
	a.mu.Unlock()
	next := a.claimUnder(view)
	if view.Group != "" && (next.Logging != a.claim.Logging || next.System != a.claim.System) && !a.Replication.IsEnding() {
		a.store(next)
	}
}

func (a *Agent) primaryOf(view failover.View) config.Endpoint {
	if a.Cluster != nil {
		return a.locate(view.Primary.Addr)
	}
	host, digits, _ := net.SplitHostPort(view.Primary.Addr) // the view was checked
	port, _ := strconv.Atoi(digits)
	return config.Endpoint{Host: host, Port: port}
}

// Release frees the node from its group, in the role that it has. It calls done from any goroutine.
// The node takes a new name, so that a group which claims it again does not take it for a member.
func (a *Agent) Release(done func(error)) {
	a.mu.Lock()
	watched := a.now() < a.watchedUntil
	a.mu.Unlock()
	if watched { // they would replace a primary that has meanwhile acknowledged writes alone
		done(errWatched)
		return
	}
	queued := a.queue(func() {
		if err := a.claims.remove(); err != nil {
			done(resp.Errorf("ERR %v", err))
			return
		}
		a.update(func() {
			a.openGate()
			a.reset(claim{})
		})
		a.Replication.Reconfigure()
		a.Log.Warn("Released from the sentinels")
		done(nil)
	})
	if !queued {
		done(errBusy)
	}
}
