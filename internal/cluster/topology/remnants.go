package topology

import "github.com/sorrel-db/sorrel/internal/slot"

// Scattered returns the slots of a shard of which another has [Shard.Remnants].
func (s *State) Scattered(owner *Shard) (slots slot.Set) {
	for _, sh := range s.Shards {
		if sh.ID() != owner.ID() && !sh.Remnants.Empty() {
			slots = slots.Union(sh.Remnants.Intersect(owner.Slots))
		}
	}
	return slots
}

// Gather says that a shard's primary has no keys left in another's slot, of which it had [Shard.Remnants].
type Gather struct {
	Shard string
	Epoch uint64
	Slot  slot.Slot
}

func (c Gather) apply(d *draft) Refusal {
	_, refusal := d.inEpoch(c.Shard, c.Epoch)
	if refusal == "" {
		d.gather(c.Slot, c.Shard)
	}
	return refusal
}

// scatter comes before a shard breaks off any migration of some slots, as redis-cli --cluster fix has it do.
func (d *draft) scatter(slots slot.Set, from string) {
	for s, to := range d.Shard(from).Migrating {
		if !slots.Has(s) {
			continue
		}
		for _, id := range []string{from, to} {
			sh := d.editShard(id)
			sh.Remnants = sh.Remnants.Union(slot.SetOf(s))
		}
	}
}

// gather ends a shard's remnant of another's slot, and with the last one the owner's own.
func (d *draft) gather(s slot.Slot, from string) {
	owner, gone := d.Owner(s), slot.SetOf(s)
	if owner == nil || owner.ID() == from || !d.Shard(from).Remnants.Has(s) {
		return
	}
	sh := d.editShard(from)
	if sh.Remnants = sh.Remnants.Minus(gone); !d.Scattered(owner).Has(s) {
		sh = d.editShard(owner.ID())
		sh.Remnants = sh.Remnants.Minus(gone)
	}
}

// isReceiving reports whether a shard may have the only copy of keys in slots that are not its own.
func (s *State) isReceiving(sh *Shard) bool {
	return len(sh.Importing) > 0 || !sh.Remnants.Intersect(s.Assigned()).Empty()
}
