package council

import (
	"errors"
	"slices"

	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/failover/sim"
	"github.com/sorrel-db/sorrel/internal/slot"
)

// Clients use the first few slots. Each has one key, whose value is the history of the writes to it.
const modelSlots = 6

type data [modelSlots]*sim.Entry

func emptyData() (d data) {
	for i := range d {
		d[i] = new(sim.Entry)
	}
	return d
}

// The rules of moving a slot that a node can break.
const (
	noFreeze   sim.Flaw = "without freezing the slot"
	earlyThaw  sim.Flaw = "thawing before the outcome is known"
	unsafeCopy sim.Flaw = "granting before the copy is safe"
)

func (n *node) value(s slot.Slot) *sim.Entry { return n.Journal.Data.(data)[s] }

func (n *node) write(s slot.Slot, value *sim.Entry) {
	d := n.Journal.Data.(data)
	d[s] = value
	n.Journal = n.Journal.Next()
	n.Journal.Data = d
}

// serve runs a client's read or write. It does so even when the node is out of touch, since
// nothing may depend on that but the seizure of a failed shard's slot.
func (n *node) serve() {
	s, sh := slot.Slot(n.IntN(modelSlots)), n.shard()
	for i := 0; !sh.Slots.Has(s); i++ {
		if s = (s + 1) % modelSlots; i == modelSlots {
			return
		}
	}
	if n.handoffs[s] != nil && n.Flaw != noFreeze {
		return
	}
	if owner := n.w.groups[n.council.GroupID].newest.Owner(s); owner == nil || owner.ID() != sh.ID() {
		if n.w.seized[s] == 0 || n.Clock() < n.council.inTouchUntil() {
			n.Failf("two shards: %s serves slot %d, which its shard has lost", n.Addr, s)
		}
		return
	}
	write, ledger := n.IntN(2) == 0, n.w.ledgers[s]
	if write {
		n.write(s, n.value(s).Next())
	}
	shown, before := n.value(s), ledger.Observed
	answer := func() {
		if err := ledger.Answer(shown, before, sh.ConfigEpoch, write); err != nil {
			n.Failf("%s, slot %d: %v", n.Addr, s, err)
		}
		if write {
			n.w.lastAck[s] = n.Now
		}
	}
	// A read waits only for the last write to its own key, which may be long past.
	if write || n.IntN(2) == 0 || n.Released == 0 {
		n.Hold(answer)
	} else if !shown.Holds(before) {
		answer()
	}
}

// A handoff freezes a slot until it has been copied and granted, or nobody wants it any more.
type handoff struct {
	grant            topology.Grant
	seized           int
	isSafe, isCopied bool
	isGranting       bool
}

// moveSlots is a primary's part in wishes and transfers.
func (n *node) moveSlots() {
	sh := n.shard()
	if !n.Node.IsPrimary() || len(n.state.Wishes)+len(n.state.Transfers) == 0 && n.handoffs == [modelSlots]*handoff{} && sh.Copies.Empty() {
		return
	}
	if left := n.state.Leftovers(sh); !left.Empty() && len(n.waiting) == 0 {
		n.submit(topology.DropCopies{Shard: sh.ID(), Epoch: sh.View.Epoch, Slots: left}, 0, ignore)
	}
	for s := range slot.Slot(modelSlots) {
		grant, wanted := n.grantFor(s)
		switch h := n.handoffs[s]; {
		case h != nil && h.isGranting:
		case h != nil && (!wanted || h.grant.To != grant.To || h.grant.Transfer != grant.Transfer || h.grant.Epoch != grant.Epoch):
			n.handoffs[s] = nil
		case h != nil && h.isCopied:
			n.grant(s, h)
		case h != nil && h.isSafe:
			n.copySlot(s, h)
		case h != nil || !wanted:
		case grant.Transfer != "" || sh.Migrating[s] == grant.To:
			h = &handoff{grant: grant, seized: n.w.seized[s]}
			n.handoffs[s] = h
			n.Hold(func() { h.isSafe = true })
		case len(n.waiting) == 0: // its key is staying
			n.submit(topology.Decline{Shard: grant.Shard, Epoch: grant.Epoch, Slots: grant.Slots}, 0, ignore)
		}
	}
}

func (n *node) grantFor(s slot.Slot) (grant topology.Grant, wanted bool) {
	sh := n.shard()
	grant = topology.Grant{Shard: sh.ID(), Epoch: sh.View.Epoch, Slots: slot.SetOf(s)}
	if i := slices.IndexFunc(n.state.Transfers, func(t topology.Transfer) bool { return t.From == sh.ID() && t.Slots.Has(s) }); i >= 0 {
		grant.To, grant.Transfer = n.state.Transfers[i].To, n.state.Transfers[i].ID
	} else if i := slices.IndexFunc(n.state.Wishes, func(w topology.Wish) bool { return w.From == sh.ID() && w.Slots.Has(s) }); i >= 0 {
		grant.To = n.state.Wishes[i].To
	}
	return grant, grant.To != ""
}

func (n *node) copySlot(s slot.Slot, h *handoff) {
	to, value := n.w.byName[n.state.Shard(h.grant.To).Primary()], n.value(s)
	n.Send(to.Machine, func() {
		if n.handoffs[s] != h || h.seized != n.w.seized[s] || !to.Node.IsPrimary() || to.shard().ID() != h.grant.To {
			return
		}
		if own := to.value(s); !to.shard().Slots.Has(s) && !own.Holds(value) {
			to.write(s, value)
		}
		confirm := func() { to.Send(n.Machine, func() { h.isCopied = true }) }
		if n.Flaw == unsafeCopy {
			confirm()
		} else {
			to.Hold(confirm)
		}
	})
}

func (n *node) grant(s slot.Slot, h *handoff) {
	h.isGranting = true
	patience := 0 * ms
	if n.Flaw == earlyThaw {
		patience = ms
	}
	n.submit(h.grant, patience, func(o Outcome) {
		if o.Err == nil {
			n.w.moved++
		}
		if h.isGranting = false; !errors.Is(o.Err, topology.ErrUnsettled) {
			n.handoffs[s] = nil
		}
	})
}
