package replication

import (
	"context"
	"math"

	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/persist/aof"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// TicketOption is the word of REPLCONF with which a replica under a steward shows its ticket.
const TicketOption = "sorrel-ticket"

const errManaged = resp.Error("ERR this node's role is decided by its sentinels; use SENTINEL FAILOVER")

// A Steward chooses a node's role while it has a ticket. Only Ticket and Heard are called under the node's lock, and nothing may block.
type Steward interface {
	// Ticket returns what a primary must accept before the node syncs from it, or "".
	Ticket() string
	// IsVacant reports that there is nobody to link to, as when the primary is an earlier run of the node itself.
	IsVacant() bool
	// Admits reports whether the node is the primary that a ticket is for.
	Admits(ticket string) bool
	// Heard says that some of a primary's data has just come.
	Heard()
	// Acknowledged and Unlinked are about the replicas that have shown tickets.
	Acknowledged(r Ward, offset int64)
	Unlinked(Ward)
}

// A Ward is a replica that has shown a ticket.
type Ward struct{ Ticket, BootID, Addr string }

// SetSteward must be called before Start.
func (n *Node) SetSteward(s Steward) { n.steward = s }

func (n *Node) ticket() string {
	if n.steward == nil {
		return ""
	}
	return n.steward.Ticket()
}

func (n *Node) isManaged() bool { return n.ticket() != "" }

func (l *link) tellSteward() {
	if l.reached > Handshaking && l.node.isManaged() {
		l.node.steward.Heard()
	}
}

// AnyReplicas is the cap of a node whose replicas all count.
const AnyReplicas = math.MaxInt

// CapGoodReplicas sets how many replicas can count towards min-replicas-to-write.
func (n *Node) CapGoodReplicas(most int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.mostGood = most
	n.restrict()
}

// Admits is [Steward.Admits].
func (n *Node) Admits(ticket string) bool { return n.steward != nil && n.steward.Admits(ticket) }

// Obey is Follow for the steward. It always makes a new link. Once the
// node has stepped down, the result is sent the end of the changes that it made itself.
func (n *Node) Obey(primary config.Endpoint) <-chan journal.Offset {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.follow(primary)
}

// Discard has a replica end its link, and drop its keys and its place in their history. The result is closed when it has.
func (n *Node) Discard() <-chan struct{} {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.link = LinkStatus{}
	return n.startTerm(n.primary, func(ctx context.Context) {
		if !n.stepDown(ctx) {
			return
		}
		defer n.Steady()()
		applier := n.Host.NewApplier(client.Identity{}, 0)
		defer applier.Close()
		if err := applier.Apply([]aof.Command{{Args: [][]byte{[]byte("FLUSHALL"), []byte("ASYNC")}}}); err != nil {
			n.Log.Error("Cannot drop the keys of the last primary", "error", err)
		}
		applier.Flush()
		n.mu.Lock()
		defer n.mu.Unlock()
		n.forgetHistory()
		n.base = 0
		n.dropReplicas()
	}).done
}

// Lead is Promote for the steward. Once the result is closed, nothing more is acknowledged to any primary.
func (n *Node) Lead() <-chan struct{} {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.promote()
}

// Beat asks the replicas to acknowledge, and returns an offset that none has yet. It reports false if the stream stands still.
func (n *Node) Beat() (offset int64, written bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	before := n.chatterTo
	n.chatter(getAck)
	return n.chatterTo, n.chatterTo != before
}

// Relayed returns how much of what the journal has relayed lies before an offset.
func (n *Node) Relayed(offset int64) int64 {
	n.mu.Lock()
	defer n.mu.Unlock()
	return offset - n.base
}

// IsEnding reports whether a shutdown has begun.
func (n *Node) IsEnding() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.draining != nil || n.ctx.Err() != nil
}
