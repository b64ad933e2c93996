package topology

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/failover"
	"github.com/sorrel-db/sorrel/internal/slot"
)

// Replicate moves a node to a primary's shard. A primary must have no slots, and takes its own replicas along.
type Replicate struct{ Node, Primary string }

func (c Replicate) apply(d *draft) Refusal {
	from := d.ShardOf(c.Node)
	to, refusal := d.led(c.Primary, ErrTargetIsReplica)
	switch {
	case from == nil:
		return ErrUnknownNode
	case c.Node == c.Primary:
		return ErrMyself
	case refusal != "" || from == to:
		return refusal
	}
	movers := []string{c.Node}
	if from.Primary() == c.Node {
		if !from.Slots.Empty() || len(from.Importing) > 0 || slices.ContainsFunc(d.Transfers, func(t Transfer) bool { return t.To == from.ID() }) {
			return ErrNotEmpty
		}
		movers = from.Nodes()
		d.dissolve(from.ID())
	} else {
		if from.IsInSync(c.Node) && !from.Slots.Empty() && (from.Stranded || d.Node(from.Primary()).Failed) {
			return ErrNeeded
		}
		d.leave(c.Node)
	}
	for _, name := range movers {
		d.editNode(name).Shard = to.ID()
	}
	view := to.View
	view.Nodes = slices.Concat(view.Nodes, movers)
	d.setView(view)
	return ""
}

func (d *draft) dissolve(id string) {
	d.abandonMoves(id)
	d.closeSlots(func(_ slot.Slot, other string) bool { return other == id })
	d.Shards, d.changed = slices.DeleteFunc(d.Shards, func(sh *Shard) bool { return sh.ID() == id }), true
}

// leave takes a node out of its shard, and so out of the in-sync set. That needs no wish from the primary,
// which waits for the node until it sees the view without it.
func (d *draft) leave(name string) {
	view := d.ShardOf(name).View
	view.Nodes = slices.DeleteFunc(slices.Clone(view.Nodes), func(other string) bool { return other == name })
	view.InSync = slices.DeleteFunc(slices.Clone(view.InSync), func(m failover.Member) bool { return m.Addr == name })
	switch {
	case len(view.Nodes) == 0:
		d.dissolve(view.Group)
		return
	case view.Primary.Addr != name:
		view.Handover = view.Handover && view.Successor != name
	case len(view.InSync) > 0:
		view.Appoint(view.InSync[0])
	default:
		view.Appoint(member(view.Nodes[0], "")) // the controllers take it to have restarted, and appoint its present run
	}
	d.setView(view)
}

// setView makes a changed copy of a shard's view its next.
func (d *draft) setView(view failover.View) {
	sh := d.editShard(view.Group)
	if view.Primary.Addr != sh.Primary() {
		d.raiseEpoch(sh)
	}
	if view.Epoch != sh.View.Epoch {
		sh.Stranded = false
		d.abandonMoves(sh.ID())
	}
	if !view.Handover {
		view.Successor = ""
	}
	view.Version = sh.View.Version + 1
	sh.View = view
}

// SetView is a controller's decision: a changed copy of a shard's view, with the version of the original.
type SetView struct{ View failover.View }

func (c SetView) apply(d *draft) Refusal {
	sh := d.Shard(c.View.Group)
	if sh == nil {
		return ErrUnknownShard
	}
	if c.View.Version != sh.View.Version || !slices.Equal(c.View.Nodes, sh.Nodes()) || c.View.Check() != nil {
		return ErrOutdated
	}
	d.setView(c.View)
	return ""
}

// MarkStranded records whether a shard is [Shard.Stranded].
type MarkStranded struct {
	Shard    string
	Epoch    uint64
	Stranded bool
}

func (c MarkStranded) apply(d *draft) Refusal {
	sh, refusal := d.inEpoch(c.Shard, c.Epoch)
	if refusal == "" && sh.Stranded != c.Stranded {
		d.editShard(c.Shard).Stranded = c.Stranded
	}
	return refusal
}

// A FailoverMode says how a replica takes over. Every mode needs a majority of the voters.
type FailoverMode uint8

const (
	// Handover has the primary stand down until the replica has drawn level.
	Handover FailoverMode = iota
	// Force does without the primary, whose lease the replica waits out.
	Force
	// Takeover is Force, but in a stranded shard it also promotes a replica that may lack acknowledged writes.
	Takeover
)

// Failover makes a replica its shard's primary, at once or by a handover.
type Failover struct {
	Node string
	Mode FailoverMode
	Boot string // the council fills it in
}

func (c Failover) apply(d *draft) Refusal {
	sh := d.ShardOf(c.Node)
	if sh == nil {
		return ErrUnknownNode
	}
	view, heir := sh.View, member(c.Node, c.Boot)
	switch inSync := view.IsInSync(heir.Peer); {
	case sh.Primary() == c.Node:
		return ErrNotReplica
	case c.Mode == Handover && d.Node(sh.Primary()).Failed:
		return ErrPrimaryDown
	case !inSync && (c.Mode != Takeover || !sh.Stranded):
		return ErrNotInSync
	case !inSync:
		view.InSync = nil
		view.Appoint(heir)
	case c.Mode == Handover:
		view.Handover, view.Successor = true, c.Node
	default:
		view.Appoint(heir)
	}
	d.setView(view)
	return ""
}

// SetConfigEpoch gives a node that is alone its first config epoch.
type SetConfigEpoch struct{ Epoch uint64 }

func (c SetConfigEpoch) apply(d *draft) Refusal {
	if len(d.Nodes) > 1 {
		return ErrNotAlone
	}
	if d.Shards[0].ConfigEpoch != 0 {
		return ErrEpochSet
	}
	d.editShard(d.Shards[0].ID()).ConfigEpoch, d.CurrentEpoch = c.Epoch, max(d.CurrentEpoch, c.Epoch)
	return ""
}

// BumpEpoch gives a node's shard the highest config epoch, unless it has it.
type BumpEpoch struct{ Node string }

func (c BumpEpoch) apply(d *draft) Refusal {
	sh := d.ShardOf(c.Node)
	if sh == nil {
		return ErrUnknownNode
	}
	if !d.hasHighestEpoch(sh) {
		d.raiseEpoch(d.editShard(sh.ID()))
	}
	return ""
}
