package agent

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/failover"
	"github.com/sorrel-db/sorrel/internal/journal"
)

const (
	// doubtPatience is how long a primary that has been replaced waits to learn that its replicas had all its writes.
	doubtPatience = 250 * time.Millisecond
	// hopeSpan outlasts a handover, even one that is called off.
	hopeSpan = 2500 * time.Millisecond
)

// A Cluster takes the place of the sentinels. Its views name nodes where theirs give addresses, and each shard is a group.
type Cluster interface {
	// Locate returns where a node is replicated from, if that is known. It must not block.
	Locate(name string) (at config.Endpoint, known bool)
	// RoleChanged says that the next report may differ. It must not block.
	RoleChanged()
	// LoadClaim returns what StoreClaim last made durable, or nil.
	LoadClaim() ([]byte, error)
	StoreClaim([]byte) error
}

// A posting is a node's name, and the view of the shard that its cluster has put it in.
type posting struct {
	name string
	view failover.View
}

// Expect comes before clients are routed by a view, and before it is ordered. A node
// that the view makes a primary serves nothing from then on until it has taken office.
func (a *Agent) Expect(name string, view failover.View) {
	a.update(func() {
		if !isSameEpoch(&view, &a.posting.view) {
			a.renewHope()
		}
		a.posting = posting{name, view}
	})
}

// MayServeSoon reports whether it is not long since the node served, started or heard of a new epoch.
func (a *Agent) MayServeSoon() bool { return int64(a.now()) < a.hopeUntil.Load() }

func (a *Agent) renewHope() { a.hopeUntil.Store(int64(a.now() + hopeSpan)) }

// InOffice reports whether the node is the primary of its shard, as that now is, in an epoch.
func (a *Agent) InOffice(epoch uint64) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	view := a.node.View()
	return a.node.IsPrimary() && !a.changing && view.Epoch == epoch && isSameEpoch(&view, &a.posting.view)
}

// awaitsOffice reports whether clients may be routed here before the node can serve them. The caller holds mu.
func (a *Agent) awaitsOffice() bool {
	due, view := &a.posting.view, a.node.View()
	return a.Cluster != nil && (due.Group == "" || due.Primary.Node == a.posting.name && (!a.node.IsPrimary() || !isSameEpoch(due, &view)))
}

func isSameEpoch(a, b *failover.View) bool { return a.Group == b.Group && a.Epoch == b.Epoch }

// takePosting starts the newest epoch that the node has been told of, which may be another shard's.
func (a *Agent) takePosting() {
	a.mu.Lock()
	next, old, wasPrimary := a.posting, a.node.View(), a.node.IsPrimary()
	a.mu.Unlock()
	if next.view.Group == old.Group {
		a.startEpoch(failover.Order{View: next.view})
		return
	}
	wasReplica := old.Group != "" && old.Primary.Node != a.self.Node
	if !a.store(claim{Node: next.name, View: next.view}) {
		return
	}
	a.update(func() {
		a.changing, a.self.Node = true, next.name
		a.node = failover.NewNode(a.now(), a.self, failover.View{})
		if wasReplica {
			a.logged = false
		}
	})
	if wasReplica { // or it would serve that shard's keys as this one's, and pass for the fullest of its nodes
		<-a.Replication.Discard()
	}
	a.takeRole(failover.Order{View: next.view}, wasPrimary)
}

// unknownHost stands for a primary whose address has yet to be learned.
const unknownHost = "?"

func (a *Agent) locate(name string) config.Endpoint {
	if at, known := a.Cluster.Locate(name); known {
		return at
	}
	return config.Endpoint{Host: unknownHost}
}

// followMoves makes a new link to a primary whose address has changed.
func (a *Agent) followMoves() {
	a.mu.Lock()
	view := a.node.View()
	a.mu.Unlock()
	if a.Cluster == nil || view.Group == "" || !a.Replication.IsReplica() || a.Replication.IsEnding() {
		return
	}
	if primary := a.primaryOf(view); primary != a.Config.Current().Replication.ReplicaOf {
		a.Replication.Obey(primary)
	}
}

// isInDoubt reports whether a primary that has been replaced may hold back replies that will never be safe.
// It is told where its own changes end, unless it never gets to step down.
func (a *Agent) isInDoubt(steppedDown <-chan journal.Offset) bool {
	a.mu.Lock()
	waits := a.keeper != nil
	a.mu.Unlock()
	if !waits {
		return false
	}
	overdue, safe := time.After(doubtPatience), make(chan struct{})
	for {
		select {
		case end := <-steppedDown:
			a.Journal.WhenSafe(end, func() { close(safe) })
		case <-safe:
			return false
		case <-overdue:
			return true
		}
	}
}

// clusterClaims keeps the claim in the cluster's own file, so that neither can outlive the other.
type clusterClaims struct{ Cluster }

func (s clusterClaims) read() (c claim, err error) {
	data, err := s.LoadClaim()
	if err == nil && data != nil {
		if err = json.Unmarshal(data, &c); err != nil {
			err = fmt.Errorf("the node's record of its shard is damaged: %w", err)
		}
	}
	return c, err
}

func (s clusterClaims) write(c claim) error {
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return s.StoreClaim(data)
}

func (s clusterClaims) remove() error { return s.write(claim{}) }
