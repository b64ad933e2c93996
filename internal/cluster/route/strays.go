package route

import (
	"context"

	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/slot"
)

// clearRemnants lets the owner of a slot whose migration was broken off serve all of it, once no key is left here.
func (r *Router) clearRemnants(ctx context.Context, t *Table) (done bool) {
	if !t.IsPrimary || t.Shard.Remnants.Empty() {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, t.settings.NodeTimeout())
	defer cancel()
	left := t.Shard.Remnants.Minus(t.Shard.Slots).Intersect(t.State.Assigned())
	for s := range left.All() {
		r.Keyspace.WhileSlotsIdle(slot.SetOf(s), func(*keyspace.Tx) {}) // since the table, no command adds a key there
		if r.IsInOffice(t) && !r.holdsKeys(s) && r.AwaitSafety(ctx, r.Journal.End()) == nil && r.IsInOffice(t) {
			_, _ = r.Propose(ctx, topology.Gather{Shard: t.Shard.ID(), Epoch: t.Shard.View.Epoch, Slot: s}) // or it is tried again
		}
	}
	return left.Empty()
}

// reportStrays warns, when the node first takes office, of keys that it has loaded into slots that are not its own. It keeps them.
func (r *Router) reportStrays(ctx context.Context) {
	ctx, done := context.WithCancel(ctx)
	defer done()
	r.Attend(ctx, func(_ context.Context, t *Table) bool {
		if !r.IsInOffice(t) {
			return !t.IsPrimary
		}
		defer done()
		var keys int
		var slots []slot.Slot
		r.transact(keyspace.Request{}, func(tx *keyspace.Tx) {
			for s := range t.Shard.Slots.Complement().All() {
				if n := tx.SlotSize(s); n > 0 && t.Shard.Importing[s] == "" {
					keys, slots = keys+n, append(slots, s)
				}
			}
		})
		if keys > 0 {
			r.Log.Warn("Keeping keys in slots that this node does not own, and so does not serve. "+
				"Use CLUSTER ADDSLOTS, or redis-cli --cluster fix --cluster-search-multiple-owners",
				"keys", keys, "slots", len(slots), "first", slots[0])
		}
		return true
	})
}
