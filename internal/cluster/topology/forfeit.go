package topology

import "github.com/sorrel-db/sorrel/internal/slot"

// outdate follows a shard's gain of slots. Another that has [Shard.Forfeited] them, and is still away, must drop
// its keys there when it returns, or they would come back to life if the slots ever did.
// Its remnants stay, since the new owner takes none of those keys for missing.
func (d *draft) outdate(slots slot.Set, owner string) {
	for _, sh := range d.Shards {
		lost := sh.Forfeited.Intersect(slots)
		if lost.Empty() {
			continue
		}
		sh = d.editShard(sh.ID())
		if sh.Forfeited = sh.Forfeited.Minus(lost); sh.ID() != owner && d.HasFailed(sh) {
			sh.Copies = sh.Copies.Union(lost.Minus(sh.Remnants))
		}
	}
}
