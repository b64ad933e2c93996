package failover

import (
	"math"
	"slices"
	"time"
)

const (
	// Unlimited is the limit of a primary that waits for nobody.
	Unlimited = math.MaxInt64
	// Forever is the end of a lease that depends on nobody.
	Forever = Instant(math.MaxInt64)
	never   = Instant(math.MinInt64 / 2)

	// callerMemory is how long a controller counts towards founding a group after it called.
	callerMemory = time.Second
	maxCallers   = 64
)

// A Node is a data node's side of the protocol. It is not safe for concurrent use.
type Node struct {
	self    Peer
	view    View
	contact Instant // when it last took anything from a primary
	office  *office // nil unless it is the primary
	callers []caller
}

type caller struct {
	Voter
	at Instant
}

// NewNode returns a node that has just started. It is given the last view that it stored, if any.
func NewNode(now Instant, self Peer, stored View) *Node {
	return &Node{self: self, view: stored, contact: now}
}

// View returns the view that the node obeys. It has no Group until one has claimed the node.
func (n *Node) View() View { return n.view }

// IsPrimary reports whether the view appoints this run of the node.
func (n *Node) IsPrimary() bool { return n.office != nil }

// Accepts reports whether an order's view is to be adopted.
func (n *Node) Accepts(order Order) bool {
	switch {
	case n.view.Group != "":
		return order.View.Group == n.view.Group && order.View.Version > n.view.Version
	case order.Found:
		return order.View.Primary.Peer == n.self
	default:
		return order.View.Group != ""
	}
}

// Adopt makes the node obey a view that it accepts. If that starts an epoch, the caller has
// stored it, has stopped following, and will never send the replies that were still held back.
func (n *Node) Adopt(now Instant, view View) {
	if view.Epoch != n.view.Epoch {
		n.office = nil
		if view.Primary.Peer == n.self {
			n.office = newOffice(now, view)
		}
	}
	n.view, n.callers = view, nil
	if n.office != nil {
		n.office.adopt(view)
	}
}

// Heard notes that the node has taken something from a primary.
func (n *Node) Heard(now Instant) { n.contact = max(n.contact, now) }

// Leads reports whether a replica that obeys some epoch of a group may follow this node.
// A replica follows nobody who says no: that may be its primary, come back empty.
func (n *Node) Leads(group string, epoch uint64) bool {
	return n.office != nil && group == n.view.Group && epoch == n.view.Epoch
}

// Acknowledged notes how much a replica holds, which the node [Node.Leads] in this epoch.
func (n *Node) Acknowledged(replica Member, offset int64) {
	if n.office != nil {
		n.office.acknowledged(replica, offset)
	}
}

// Unlinked notes that a replica's link has closed.
func (n *Node) Unlinked(now Instant, replica Peer) {
	if n.office != nil {
		n.office.unlinked(now, replica)
	}
}

// Tick moves time on. If it returns true, the caller first puts the [Node.Limit] in force,
// then appends a heartbeat to the journal and calls [Node.Beat].
func (n *Node) Tick(now Instant) (beat bool) { return n.office != nil && n.office.tick(now) }

// Beat notes where a heartbeat ends, which no replica can have had before an instant.
func (n *Node) Beat(at Instant, offset int64) { n.office.beat(at, offset) }

// Limit returns the offset up to which writes may be acknowledged.
func (n *Node) Limit() int64 {
	if n.office == nil {
		return 0
	}
	return n.office.limit()
}

// Lease returns the span, without its end, in which the node may start commands as the primary.
func (n *Node) Lease() (from, until Instant) {
	if n.office == nil || n.view.Handover {
		return Forever, never
	}
	return n.contact + n.view.Wait, n.office.leaseEnd()
}

// Report answers a controller, once its order has been adopted or not.
func (n *Node) Report(now Instant, from Voter, facts Facts) Report {
	r := Report{Peer: n.self, Facts: facts, View: n.view}
	if n.office != nil {
		r.Wish, r.Settled = n.office.makeWish(now), now >= n.contact+n.view.Wait
	}
	if n.view.Group == "" {
		n.callers = slices.DeleteFunc(n.callers, func(c caller) bool { return c.Addr == from.Addr || c.ID == from.ID || now-c.at > callerMemory })
		if len(n.callers) < maxCallers {
			n.callers = append(n.callers, caller{from, now})
		}
		for _, c := range n.callers {
			r.Callers = append(r.Callers, c.Voter)
		}
	}
	return r
}
