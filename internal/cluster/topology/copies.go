package topology

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/slot"
)

// DropCopies says that a shard's primary has safely removed its [Shard.Copies] of some slots.
type DropCopies struct {
	Shard string
	Epoch uint64
	Slots slot.Set
}

func (c DropCopies) apply(d *draft) Refusal {
	sh, refusal := d.inEpoch(c.Shard, c.Epoch)
	if refusal != "" {
		return refusal
	}
	if dropped := c.Slots.Intersect(d.Leftovers(sh)); !dropped.Empty() {
		d.editShard(c.Shard).Copies = sh.Copies.Minus(dropped)
	}
	return ""
}

// Leftovers returns the slots of which a shard has copies that no transfer needs any more.
func (s *State) Leftovers(sh *Shard) slot.Set {
	left := sh.Copies
	for _, t := range s.Transfers {
		if t.To == sh.ID() {
			left = left.Minus(t.Slots)
		}
	}
	return left
}

// exposesCopies reports whether a shard would serve a slot of which it may still have stale keys.
func (d *draft) exposesCopies() bool {
	return slices.ContainsFunc(d.Shards, func(sh *Shard) bool {
		if sh.Copies.Empty() {
			return false
		}
		for s := range sh.Importing {
			if sh.Copies.Has(s) {
				return true
			}
		}
		return !sh.Copies.Intersect(sh.Slots).Empty()
	})
}
