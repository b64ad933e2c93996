package route

import (
	"context"
	"maps"
	"sync"

	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/slot"
)

// recallBatch is about how many keys one notice recalls.
const recallBatch = 1000

// A debt is what the source of a migrating slot has yet to tell its target. Commands wait for it until it is overdue.
type debt struct {
	copies  bool   // the target may have copies of keys that are still here, so none of those may change
	tokens  bool   // its fencing tokens may be lower than those given here, so no client may be sent to it
	overdue bool   // an attempt has failed
	serial  uint64 // tells it from one that an attempt began with
}

// reckonDebts starts and ends debts as slots open and close. A primary that takes office
// with a slot open cannot know how its predecessor's last MIGRATE ended. It needs the lock.
func (r *Router) reckonDebts(old, next *Table) {
	maps.DeleteFunc(r.debts, func(s slot.Slot, _ debt) bool { return !next.IsPrimary || next.Shard.Migrating[s] == "" })
	if !next.IsPrimary {
		return
	}
	isNew := !old.IsPrimary || !isSameTerm(old.Shard, next.Shard)
	for s, to := range next.Shard.Migrating {
		if isNew || old.Shard.Migrating[s] != to {
			r.incur(s, debt{copies: isNew, tokens: true})
		}
	}
}

// incur needs the lock.
func (r *Router) incur(s slot.Slot, more debt) {
	d := r.debts[s]
	r.round++
	r.debts[s] = debt{d.copies || more.copies, d.tokens || more.tokens, d.overdue, r.round}
}

// Doubt is for a MIGRATE that does not know whether its target has restored a key, and still holds the key.
// If the slot is migrating, it takes no write until the target has dropped its copies of all keys that are here.
func (r *Router) Doubt(s slot.Slot) { r.incurIfMigrating(s, debt{copies: true}) }

// NoteToken is for a command that has just given a fencing token to a key that it holds.
func (r *Router) NoteToken(s slot.Slot) { r.incurIfMigrating(s, debt{tokens: true}) }

func (r *Router) incurIfMigrating(s slot.Slot, d debt) {
	if t := r.Table(); t.IsPrimary && t.Shard.Migrating[s] != "" {
		r.revise(func() bool { r.incur(s, d); return true })
	}
}

// Stamp returns what a MIGRATE must send along with keys of a slot, if that is migrating from this node.
func (r *Router) Stamp(s slot.Slot) (stamp Stamp, migrating bool) {
	t := r.Table()
	if !t.IsPrimary || t.Shard.Migrating[s] == "" {
		return stamp, false
	}
	return r.newStamp(t, t.Shard.Migrating[s]), true
}

func (r *Router) newStamp(t *Table, to string) Stamp {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.round++
	return Stamp{Source: t.Shard.ID(), SourceEpoch: t.Shard.View.Epoch, Round: r.round, TargetEpoch: t.State.Shard(to).View.Epoch}
}

func (r *Router) settleDebts(ctx context.Context, t *Table) (done bool) {
	if len(t.debts) > 0 && r.IsInOffice(t) {
		var attempts sync.WaitGroup
		for s, d := range t.debts {
			attempts.Go(func() { r.conclude(s, d, r.settle(ctx, t, s, t.Shard.Migrating[s], d)) })
		}
		attempts.Wait()
	}
	return len(t.debts) == 0
}

// conclude records the outcome of an attempt at a debt.
func (r *Router) conclude(s slot.Slot, tried debt, err error) {
	r.revise(func() bool {
		switch d, owed := r.debts[s]; {
		case err == nil && d.serial == tried.serial:
			delete(r.debts, s)
		case err != nil && owed && !d.overdue:
			r.Log.Warn("A migrating slot is held up by its target", "slot", s, "error", err)
			d.overdue = true
			r.debts[s] = d
		default:
			return false
		}
		return true
	})
}

// settle tells a shard's primary what it is owed. A table with the debt, or with the slot frozen, is in force.
func (r *Router) settle(ctx context.Context, t *Table, s slot.Slot, to string, d debt) error {
	first := notice{Slot: s, Recalls: d.copies}
	// A MIGRATE that began before the debt is over by now, so the keys that are here will stay.
	r.Keyspace.WhileSlotsIdle(slot.SetOf(s), func(tx *keyspace.Tx) { first.Token = tx.LastToken(s) })
	if !d.copies && first.Token == 0 {
		return nil
	}
	first.Stamp = r.newStamp(t, to)
	ctx, cancel := r.WhileInTerm(ctx, t, to)
	defer cancel()
	target, err := r.call(ctx, t.State.Shard(to).Primary())
	if err != nil {
		return err
	}
	defer target.close()
	held, err := target.tell(first)
	if err != nil || !d.copies || held == 0 {
		return err
	}
	for names := range r.keysIn(s, recallBatch) {
		// Once the slot has closed, or this node has stepped down, the keys here prove nothing.
		if now := r.Table(); !now.debts[s].copies || !r.IsInOffice(t) {
			return errOutdated
		}
		if _, err := target.tell(notice{Slot: s, Stamp: first.Stamp, Recalls: true, Keys: names}); err != nil {
			return err
		}
	}
	return nil
}
