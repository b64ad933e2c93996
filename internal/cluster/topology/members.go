package topology

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/failover"
	"github.com/sorrel-db/sorrel/internal/slot"
)

// maxForgotten is how many forgotten nodes can be forgotten again without an error.
const maxForgotten = 64

// Join admits a node that was alone, with its shard. It loses any slot that already has an owner.
type Join struct {
	Card        Card
	View        failover.View
	ConfigEpoch uint64
	Slots       slot.Set
	// Seen is a version that the node knew of, so that a late copy cannot bring it back once it is forgotten.
	Seen uint64
}

func (c Join) apply(d *draft) Refusal {
	name := c.Card.Name
	at, known := d.findNode(name)
	shardAt, shardKnown := d.findShard(c.View.Group)
	switch {
	case known && d.Nodes[at].ID == c.Card.ID:
		return ""
	case known || shardKnown || slices.ContainsFunc(d.Nodes, func(n *Node) bool { return n.ID == c.Card.ID }):
		return ErrNameTaken
	case c.Seen < d.ForgottenAt:
		return ErrOutdated
	case c.Card.ID == 0 || c.View.Group == "" || !c.View.Managed || c.View.Check() != nil || !slices.Equal(c.View.Nodes, []string{name}):
		return ErrNotAlone
	}
	sh := &Shard{View: c.View, ConfigEpoch: c.ConfigEpoch, Slots: c.Slots.Minus(d.Assigned())}
	d.CurrentEpoch = max(d.CurrentEpoch, c.ConfigEpoch)
	if slices.ContainsFunc(d.Shards, func(other *Shard) bool { return other.ConfigEpoch == c.ConfigEpoch }) {
		d.raiseEpoch(sh)
	}
	d.Nodes, d.Shards = slices.Insert(d.Nodes, at, &Node{Card: c.Card, Shard: sh.ID()}), slices.Insert(d.Shards, shardAt, sh)
	d.changed = true
	return ""
}

// Announce records a newer card of a node.
type Announce struct{ Card Card }

func (c Announce) apply(d *draft) Refusal {
	n := d.Node(c.Card.Name)
	if n == nil || n.ID != c.Card.ID {
		return ErrUnknownNode
	}
	if c.Card.Edition > n.Edition {
		d.editNode(n.Name).Card = c.Card
	}
	return ""
}

// Forget removes a node. A primary with slots, or with keys of another's, must have failed. If it is the last of its in-sync set,
// the slots are left without an owner. The council takes a voter's seat away first.
type Forget struct {
	Node string
	By   string `json:",omitzero"` // the node that was asked
}

func (c Forget) apply(d *draft) Refusal {
	sh := d.ShardOf(c.Node)
	switch {
	case sh == nil && slices.Contains(d.Forgotten, c.Node):
		return ""
	case sh == nil:
		return ErrUnknownNode
	case c.Node == c.By:
		return ErrMyself
	case sh.Primary() == c.Node && slices.Contains(sh.Nodes(), c.By) && !d.HasFailed(sh):
		return ErrMyPrimary
	case sh.Primary() == c.Node && !sh.Slots.Empty() && !d.HasFailed(sh):
		return ErrServing
	case sh.Primary() == c.Node && d.isReceiving(sh) && !d.HasFailed(sh):
		return ErrReceiving
	case d.Node(c.Node).Voter:
		return ErrVoter
	}
	if sh.Primary() == c.Node && len(sh.View.InSync) == 1 {
		d.move(sh.Slots, sh.ID(), "")
	}
	d.leave(c.Node)
	d.Nodes = slices.DeleteFunc(d.Nodes, func(n *Node) bool { return n.Name == c.Node })
	d.Forgotten = slices.Concat(d.Forgotten[max(0, len(d.Forgotten)+1-maxForgotten):], []string{c.Node})
	d.ForgottenAt = d.Version
	return ""
}

// Seat makes a node a voter, or a learner.
type Seat struct {
	Node  string
	Voter bool
}

func (c Seat) apply(d *draft) Refusal {
	switch n := d.Node(c.Node); {
	case n == nil:
		return ErrUnknownNode
	case !c.Voter && !slices.ContainsFunc(d.Nodes, func(other *Node) bool { return other.Voter && other != n }):
		return ErrVoter
	case n.Voter != c.Voter:
		d.editNode(c.Node).Voter = c.Voter
	}
	return ""
}

// MarkFailed records that a majority of the voters have lost touch with a node, or found it again.
type MarkFailed struct {
	Node   string
	Failed bool
}

func (c MarkFailed) apply(d *draft) Refusal {
	n := d.Node(c.Node)
	if n == nil {
		return ErrUnknownNode
	}
	if n.Failed != c.Failed {
		d.editNode(c.Node).Failed = c.Failed
	}
	return ""
}
