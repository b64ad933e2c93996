package topology

import (
	"maps"
	"slices"

	"github.com/sorrel-db/sorrel/internal/slot"
)

// AddSlots gives a primary slots that have no owner.
type AddSlots struct {
	Node  string
	Slots slot.Set
}

func (c AddSlots) apply(d *draft) Refusal {
	sh, refusal := d.led(c.Node, ErrNotPrimary)
	if refusal != "" {
		return refusal
	}
	if !d.Assigned().Intersect(c.Slots).Empty() {
		return ErrSlotBusy
	}
	d.move(c.Slots, "", sh.ID())
	return ""
}

// DelSlots makes a [Wish] that slots have no owner. A shard that has failed loses them at once.
type DelSlots struct{ Slots slot.Set }

func (c DelSlots) apply(d *draft) Refusal {
	if !c.Slots.Minus(d.Assigned()).Empty() {
		return ErrSlotUnassigned
	}
	return d.wish(c.Slots, "")
}

// Assign is SETSLOT NODE. It makes a [Wish], unless the slot has no owner or one that has failed.
type Assign struct {
	Slot slot.Slot
	To   string // a primary
}

func (c Assign) apply(d *draft) Refusal {
	to, refusal := d.led(c.To, ErrTargetIsReplica)
	if refusal != "" {
		return refusal
	}
	if d.Owner(c.Slot) == nil {
		d.move(slot.SetOf(c.Slot), "", to.ID())
	}
	return d.wish(slot.SetOf(c.Slot), to.ID())
}

func (d *draft) wish(slots slot.Set, to string) Refusal {
	for _, sh := range d.Shards {
		switch part := sh.Slots.Intersect(slots); {
		case part.Empty() || sh.ID() == to:
		case d.HasFailed(sh):
			d.editShard(sh.ID()).Forfeited = sh.Forfeited.Union(part)
			d.move(part, sh.ID(), to)
		case d.isInTransfer(part):
			return ErrSlotMoving
		default:
			d.dropWishes(part)
			d.Wishes, d.changed = append(d.Wishes, Wish{sh.ID(), to, part}), true
		}
	}
	return ""
}

func (d *draft) dropWishes(slots slot.Set) {
	for i, w := range d.Wishes {
		d.Wishes[i].Slots = w.Slots.Minus(slots)
		d.changed = d.changed || !d.Wishes[i].Slots.Equal(w.Slots)
	}
	d.Wishes = slices.DeleteFunc(d.Wishes, func(w Wish) bool { return w.Slots.Empty() })
}

func (d *draft) isInTransfer(slots slot.Set) bool {
	return slices.ContainsFunc(d.Transfers, func(t Transfer) bool { return !t.Slots.Intersect(slots).Empty() })
}

// move changes the owner of slots, and ends all that was under way with them. Either shard may be "".
func (d *draft) move(slots slot.Set, from, to string) {
	if from != "" && to == "" {
		d.scatter(slots, from)
	}
	if from != "" {
		sh := d.editShard(from)
		sh.Slots = sh.Slots.Minus(slots)
	}
	if to != "" {
		sh := d.editShard(to)
		sh.Slots = sh.Slots.Union(slots)
		if from != "" && !d.hasHighestEpoch(sh) {
			d.raiseEpoch(sh)
		}
		d.outdate(slots, to)
	}
	d.dropWishes(slots)
	d.Transfers = slices.DeleteFunc(d.Transfers, func(t Transfer) bool { return !t.Slots.Intersect(slots).Empty() })
	d.closeSlots(func(s slot.Slot, _ string) bool { return slots.Has(s) })
}

// closeSlots takes the marks that match, by their slot and their other shard, off every shard.
func (d *draft) closeSlots(matches func(slot.Slot, string) bool) {
	for _, sh := range d.Shards {
		if sh.hasMark(matches) {
			sh = d.editShard(sh.ID())
			maps.DeleteFunc(sh.Migrating, matches)
			maps.DeleteFunc(sh.Importing, matches)
		}
	}
}

func (s *Shard) hasMark(matches func(slot.Slot, string) bool) bool {
	for _, marks := range [...]map[slot.Slot]string{s.Migrating, s.Importing} {
		for open, other := range marks {
			if matches(open, other) {
				return true
			}
		}
	}
	return false
}

// Migrate is SETSLOT MIGRATING on the primary Node.
type Migrate struct {
	Node string
	Slot slot.Slot
	To   string // a primary
}

func (c Migrate) apply(d *draft) Refusal {
	own, to, refusal := d.pair(c.Node, c.To)
	switch {
	case refusal != "":
		return refusal
	case !own.Slots.Has(c.Slot):
		return ErrNotOwner
	case own == to:
		return ErrMyself
	case d.isInTransfer(slot.SetOf(c.Slot)):
		return ErrSlotMoving
	case own.Migrating[c.Slot] != to.ID():
		mark(&d.editShard(own.ID()).Migrating, c.Slot, to.ID())
		d.gather(c.Slot, to.ID()) // clients are sent to those keys again
	}
	return ""
}

// Import is SETSLOT IMPORTING on the primary Node.
type Import struct {
	Node string
	Slot slot.Slot
	From string // a primary
}

func (c Import) apply(d *draft) Refusal {
	own, from, refusal := d.pair(c.Node, c.From)
	switch {
	case refusal != "":
		return refusal
	case own.Slots.Has(c.Slot):
		return ErrAlreadyOwner
	case own == from:
		return ErrMyself
	case d.isInTransfer(slot.SetOf(c.Slot)):
		return ErrSlotMoving
	case own.Importing[c.Slot] != from.ID():
		mark(&d.editShard(own.ID()).Importing, c.Slot, from.ID())
	}
	return ""
}

func mark(marks *map[slot.Slot]string, open slot.Slot, other string) {
	if *marks == nil {
		*marks = map[slot.Slot]string{}
	}
	(*marks)[open] = other
}

// Stabilize is SETSLOT STABLE on the primary Node.
type Stabilize struct {
	Node string
	Slot slot.Slot
}

func (c Stabilize) apply(d *draft) Refusal {
	sh, refusal := d.led(c.Node, ErrNotPrimary)
	if refusal == "" && (sh.Migrating[c.Slot] != "" || sh.Importing[c.Slot] != "") {
		d.scatter(slot.SetOf(c.Slot), sh.ID())
		sh = d.editShard(sh.ID())
		delete(sh.Migrating, c.Slot)
		delete(sh.Importing, c.Slot)
	}
	if refusal == "" {
		d.gather(c.Slot, sh.ID())
	}
	return refusal
}
