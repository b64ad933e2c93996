package topology

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/slot"
)

// A Grant gives slots away, with or without a [Wish]. Only their shard's primary may ask for it, once it has
// stopped serving them and all its writes to them are safe. It must not serve them again until it knows the outcome.
type Grant struct {
	Shard string
	Epoch uint64 // of the view in which the primary took office
	Slots slot.Set
	To    string // a shard, or "" for none
	// Transfer names the transfer that this completes, if any. While that lasts, neither shard has failed over.
	Transfer string `json:",omitzero"`
}

func (c Grant) apply(d *draft) Refusal {
	from, refusal := d.inEpoch(c.Shard, c.Epoch)
	t, underWay := d.Transfer(c.Transfer)
	switch {
	case refusal != "":
		return refusal
	case c.Transfer != "" && (!underWay || t.To != c.To || !t.Slots.Equal(c.Slots)):
		return ErrUnknownTransfer
	case c.Transfer == "" && d.isInTransfer(c.Slots):
		return ErrSlotMoving
	case c.To != "" && d.Shard(c.To) == nil:
		return ErrUnknownShard
	case c.To == c.Shard:
		return ErrAlreadyOwner
	case !c.Slots.Minus(from.Slots).Empty():
		return ErrNotOwner
	case from.View.Wait != 0: // a predecessor may still be answering reads
		return ErrUnsettled
	}
	d.move(c.Slots, c.Shard, c.To)
	if c.Transfer != "" {
		d.editShard(c.Shard).Copies = from.Copies.Union(c.Slots)
		to := d.editShard(c.To)
		to.Copies = to.Copies.Minus(c.Slots)
	}
	return ""
}

// Decline is a primary's answer to a [Wish] that it will not grant.
type Decline struct {
	Shard string
	Epoch uint64
	Slots slot.Set
}

func (c Decline) apply(d *draft) Refusal {
	sh, refusal := d.inEpoch(c.Shard, c.Epoch)
	if refusal == "" {
		d.dropWishes(c.Slots.Intersect(sh.Slots))
	}
	return refusal
}

// StartTransfer begins a [Transfer] to the primary Node. The slots must have one owner, and be at rest.
type StartTransfer struct {
	ID    string
	Node  string
	Slots slot.Set
}

func (c StartTransfer) apply(d *draft) Refusal {
	to, refusal := d.led(c.Node, ErrNotPrimary)
	switch {
	case refusal != "":
		return refusal
	case c.Slots.Empty() || !c.Slots.Minus(d.Assigned()).Empty():
		return ErrSlotUnassigned
	case !c.Slots.Intersect(to.Slots).Empty():
		return ErrAlreadyOwner
	}
	from := d.Owner(c.Slots.Ranges()[0].First)
	if !c.Slots.Minus(from.Slots).Empty() {
		return ErrNotOwner
	}
	if _, taken := d.Transfer(c.ID); taken || d.isMoving(c.Slots) {
		return ErrSlotMoving
	}
	d.Transfers, d.changed = append(d.Transfers, Transfer{c.ID, from.ID(), to.ID(), c.Slots}), true
	d.editShard(to.ID()).Copies = to.Copies.Union(c.Slots)
	return ""
}

func (d *draft) isMoving(slots slot.Set) bool {
	isOpen := func(sh *Shard) bool { return sh.hasMark(func(s slot.Slot, _ string) bool { return slots.Has(s) }) }
	isWished := func(w Wish) bool { return !w.Slots.Intersect(slots).Empty() }
	return d.isInTransfer(slots) || slices.ContainsFunc(d.Shards, isOpen) || slices.ContainsFunc(d.Wishes, isWished)
}

// CancelTransfer ends a [Transfer], and leaves the slots where they were.
type CancelTransfer struct{ ID string }

func (c CancelTransfer) apply(d *draft) Refusal {
	if _, underWay := d.Transfer(c.ID); !underWay {
		return ErrUnknownTransfer
	}
	d.Transfers, d.changed = slices.DeleteFunc(d.Transfers, func(t Transfer) bool { return t.ID == c.ID }), true
	return ""
}

// abandonMoves ends the wishes and transfers in which a shard has a part.
func (d *draft) abandonMoves(id string) {
	d.Wishes = slices.DeleteFunc(d.Wishes, func(w Wish) bool { return w.From == id || w.To == id })
	d.Transfers = slices.DeleteFunc(d.Transfers, func(t Transfer) bool { return t.From == id || t.To == id })
}
