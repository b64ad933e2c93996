package route

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/slot"
)

const errOutdated = resp.Error("TRYAGAIN The migration of the slot has moved on since this was sent")

// A Stamp orders what a source sends its target, so that a restore which was delayed cannot undo a
// later recall, nor a recall a later restore. A target remembers stamps for one epoch of its own.
type Stamp struct {
	Source             string // a shard
	SourceEpoch, Round uint64
	TargetEpoch        uint64
}

const stampFormat = "%s %d %d %d"

func (s Stamp) String() string {
	return fmt.Sprintf(stampFormat, s.Source, s.SourceEpoch, s.Round, s.TargetEpoch)
}

// ParseStamp reads what String gave.
func ParseStamp(text string) (s Stamp, ok bool) {
	_, err := fmt.Sscanf(text, stampFormat, &s.Source, &s.SourceEpoch, &s.Round, &s.TargetEpoch)
	return s, err == nil
}

func (s Stamp) precedes(other Stamp) bool {
	return s.Source == other.Source && cmp.Or(cmp.Compare(s.SourceEpoch, other.SourceEpoch), cmp.Compare(s.Round, other.Round)) < 0
}

// A fence is the newest stamps that a target has accepted for a slot.
type fence struct{ recall, any Stamp }

// AdmitRestore returns why a key of a slot may not be restored with a stamp, or nil. The caller holds the key.
func (r *Router) AdmitRestore(s slot.Slot, stamp Stamp) error {
	if r.Table().State.Shard(stamp.Source) == nil {
		return nil // it is from another cluster, to which this is no more than a copy
	}
	return r.admit(s, stamp, false)
}

func (r *Router) admit(s slot.Slot, stamp Stamp, recalls bool) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	t, f := r.Table(), r.fences[s]
	switch source := t.State.Shard(stamp.Source); {
	case source == nil || !source.Slots.Has(s) || source == t.Shard,
		stamp.SourceEpoch < source.View.Epoch || stamp.TargetEpoch != t.Shard.View.Epoch,
		stamp.precedes(f.recall), recalls && stamp.precedes(f.any):
		return errOutdated
	}
	if recalls {
		f.recall = stamp
	}
	if !stamp.precedes(f.any) {
		f.any = stamp
	}
	r.fences[s] = f
	return nil
}

// heed does what a notice asks, and returns how many keys of the slot were here, once all that is safe.
func (r *Router) heed(ctx context.Context, n notice) (held int, err error) {
	if n.CatchUp {
		ctx, cancel := context.WithTimeout(ctx, peerPatience)
		defer cancel()
		_, err = r.Propose(ctx, nil)
		return 0, err
	}
	t := r.Table()
	if n.Slot >= slot.Count || !r.IsInOffice(t) {
		return 0, errOutdated
	}
	if len(n.Keys) > 0 {
		err = r.dropCopies(n)
	} else {
		r.Keyspace.WhileSlotsIdle(slot.SetOf(n.Slot), func(tx *keyspace.Tx) {
			if err = r.admit(n.Slot, n.Stamp, n.Recalls); err == nil {
				tx.RaiseTokens(n.Token)
			}
		})
		r.transact(keyspace.Request{}, func(tx *keyspace.Tx) { held = tx.SlotSize(n.Slot) })
	}
	if err == nil {
		err = r.AwaitSafety(ctx, r.Journal.End())
	}
	if err == nil && !r.IsInOffice(t) {
		err = errOutdated // a deposed primary's gate lets anything through
	}
	return held, err
}

func (r *Router) dropCopies(n notice) (err error) {
	keys := make([]keyspace.Key, len(n.Keys))
	for i, name := range n.Keys {
		if keys[i] = r.Keyspace.Key(name); keys[i].Slot() != n.Slot {
			return fmt.Errorf("a recalled key is not in slot %d", n.Slot)
		}
	}
	r.transact(keyspace.Request{Keys: slices.Clone(keys), Writes: true}, func(tx *keyspace.Tx) {
		if err = r.admit(n.Slot, n.Stamp, true); err == nil {
			for _, k := range keys {
				tx.Delete(k)
			}
		}
	})
	return err
}
