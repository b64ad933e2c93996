package route

import (
	"context"
	"errors"

	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/pace"
	"github.com/sorrel-db/sorrel/internal/slot"
	"github.com/sorrel-db/sorrel/internal/value"
)

var errHoldsKeys = errors.New("this node still holds keys there")

// grantWishes answers those who have asked for the node's slots.
func (r *Router) grantWishes(ctx context.Context, t *Table) (done bool) {
	for _, w := range t.State.Wishes {
		if !t.IsPrimary || w.From != t.Shard.ID() {
			continue
		}
		if t.Isolated || t.Shard.View.Wait != 0 || !r.IsInOffice(t) {
			return false
		}
		if err := r.grant(ctx, t, w); err != nil && ctx.Err() == nil {
			r.Log.Warn("Keeping slots that were asked for", "slots", w.Slots, "reason", err)
			_, _ = r.Propose(ctx, topology.Decline{Shard: w.From, Epoch: t.Shard.View.Epoch, Slots: w.Slots}) // or the wish comes up again
		}
		return false // the other wishes may have changed meanwhile
	}
	return true
}

// grant gives slots to another shard only if they are empty. Slots that are to have no owner keep their keys here.
func (r *Router) grant(ctx context.Context, t *Table, w topology.Wish) error {
	patience, cancel := context.WithTimeout(ctx, t.settings.NodeTimeout())
	defer cancel()
	thaw, err := r.Freeze(patience, w.Slots)
	if err != nil {
		return err
	}
	if err = r.checkRelease(patience, t, w); err == nil {
		err = r.insist(ctx, topology.Grant{Shard: w.From, Epoch: t.Shard.View.Epoch, Slots: w.Slots, To: w.To})
	}
	if ctx.Err() == nil { // or the outcome is unknown, and the server is stopping
		thaw()
	}
	return err
}

func (r *Router) checkRelease(ctx context.Context, t *Table, w topology.Wish) error {
	if w.To == "" {
		return nil
	}
	for s := range w.Slots.All() {
		if r.holdsKeys(s) {
			return errHoldsKeys
		}
		if err := r.settle(ctx, t, s, w.To, debt{tokens: true}); err != nil {
			return err
		}
	}
	return nil
}

// insist returns once the outcome of a change is known, or the context is done.
func (r *Router) insist(ctx context.Context, change topology.Change) error {
	for {
		_, err := r.Propose(ctx, change)
		if _, refused := errors.AsType[topology.Refusal](err); refused || err == nil {
			return err
		}
		if !pace.Sleep(ctx, retryInterval) {
			return ctx.Err()
		}
	}
}

func (r *Router) holdsKeys(s slot.Slot) bool {
	for range r.keysIn(s, 1) {
		return true
	}
	return false
}

// keysIn yields the names of a slot's keys in batches of about a size, and leaves out those that have expired.
func (r *Router) keysIn(s slot.Slot, size int) func(yield func([][]byte) bool) {
	return func(yield func([][]byte) bool) {
		for cursor, first := keyspace.Cursor(0), true; first || cursor != 0; first = false {
			var names [][]byte
			r.transact(keyspace.Request{}, func(tx *keyspace.Tx) {
				cursor = tx.ScanSlot(s, cursor, size, func(name []byte, _ value.Kind) { names = append(names, append([]byte{}, name...)) })
			})
			if len(names) > 0 && !yield(names) {
				return
			}
		}
	}
}
