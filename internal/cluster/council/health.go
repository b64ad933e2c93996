package council

import (
	"cmp"
	"time"

	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/failover"
)

// Health is what a node knows beyond the state.
type Health struct {
	// InTouchUntil is when the node must stop trusting its state, unless it hears from a leader again.
	InTouchUntil failover.Instant
	Leader       string   // its name, if known
	Suspects     []string // the nodes that this voter has lost touch with
	Forgotten    bool

	accusations map[uint64]int // against each node, by the other voters; nil if this one does not vote
	voters      int
}

// Accusers returns how many other voters are known to have lost touch with a node.
// A learner knows only of the majority that it took to mark one as failed.
func (h Health) Accusers(n *topology.Node) int {
	if h.accusations == nil && n.Failed {
		return h.voters/2 + 1
	}
	return h.accusations[n.ID]
}

// Health returns the node's.
func (c *Council) Health(now failover.Instant) Health {
	h := Health{InTouchUntil: c.inTouchUntil(), Leader: cmp.Or(c.members[c.leader], new(topology.Node)).Name, Forgotten: c.Forgotten != nil}
	if h.voters = len(c.voters); c.watch != nil {
		h.accusations = c.accusations(now)
		for _, n := range c.state.Nodes {
			if c.isSilent(now, n) {
				h.Suspects = append(h.Suspects, n.Name)
			}
		}
	}
	return h
}

func (c *Council) inTouchUntil() failover.Instant {
	switch {
	case c.isAlone():
		return failover.Forever
	case c.state.HasFailed(c.state.ShardOf(c.Card.Name)) && c.state.Node(c.Card.Name).Failed: // its slots may be taken at any time
		return never
	}
	return c.touchedAt + touchSpan(c.Card)
}

// touchSpan is how long an echo keeps a node in touch. An election must fit in it.
func touchSpan(card topology.Card) time.Duration { return max(card.Timeout, time.Second) }
