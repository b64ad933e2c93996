package route

import (
	"bytes"
	"slices"

	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/slot"
)

// A Table says what a node does with each slot. It never changes.
type Table struct {
	// plain are the slots in which any command may run, and mirrored those in which a replica may answer any read.
	plain, mirrored bitmap

	Picture
	// Shard is the node's own. It has no slots and no ID if the node is in none.
	Shard     *topology.Shard
	IsPrimary bool
	// Down says that the node serves no keys, but for what the settings allow.
	Down bool

	settings   config.Cluster
	frozen     slot.Set
	arriving   slot.Set // that their owner has been asked to grant to this node
	scattered  slot.Set // of its own, in which another shard may still have keys
	debts      map[slot.Slot]debt
	superseded chan struct{}
}

type bitmap [slot.Count / 64]uint64

func (b *bitmap) has(s slot.Slot) bool { return b[s/64%slot.Slot(len(b))]&(1<<(s%64)) != 0 }

func (b *bitmap) add(slots slot.Set) {
	for s := range slots.All() {
		b[s/64] |= 1 << (s % 64)
	}
}

func newTable(p Picture, settings config.Cluster, frozen slot.Set) *Table {
	t := &Table{Picture: p, Shard: p.State.ShardOf(p.Self), settings: settings, frozen: frozen, superseded: make(chan struct{})}
	t.Down = t.Shard == nil || p.Isolated || lacksCoverage(p.State, settings.RequireFullCoverage)
	if t.Shard == nil {
		t.Shard = new(topology.Shard)
		return t
	}
	t.IsPrimary = t.Shard.Primary() == p.Self
	for _, w := range p.State.Wishes {
		if t.IsPrimary && w.To == t.Shard.ID() {
			t.arriving = t.arriving.Union(w.Slots)
		}
	}
	t.scattered = p.State.Scattered(t.Shard)
	var migrating []slot.Slot
	for s := range t.Shard.Migrating {
		migrating = append(migrating, s)
	}
	switch atRest := t.Shard.Slots.Minus(frozen).Minus(t.scattered).Minus(slot.SetOf(migrating...)); {
	case t.Down:
	case t.IsPrimary:
		t.plain.add(atRest)
	default:
		t.mirrored.add(atRest)
	}
	return t
}

// lacksCoverage reports whether too few slots have a working primary: fewer than all, or else none.
func lacksCoverage(state *topology.State, needsAll bool) bool {
	covered := 0
	for _, sh := range state.Shards {
		if !state.HasFailed(sh) {
			covered += sh.Slots.Len()
		}
	}
	return covered == 0 || needsAll && covered < slot.Count
}

// Serves reports, quickly, that any command on some keys may run. If not, [Table.Judge] decides.
func (t *Table) Serves(keys []keyspace.Key) bool {
	if len(keys) == 0 {
		return t.frozen.Empty()
	}
	s := keys[0].Slot()
	for _, k := range keys[1:] {
		if k.Slot() != s {
			return false
		}
	}
	return t.plain.has(s)
}

// IsFrozen reports whether the commands on a slot must wait.
func (t *Table) IsFrozen(s slot.Slot) bool { return t.frozen.Has(s) }

// Superseded is closed when there is a newer table.
func (t *Table) Superseded() <-chan struct{} { return t.superseded }

// A Reach is the slot of a request's keys and shard channels. The zero value is that of a request without any.
type Reach struct {
	Slot         slot.Slot
	Any, Crossed bool
	Sweeps       bool // it may also write to keys of any slot, as FLUSHALL and a script without keys may
}

// Add takes in the slot of one more.
func (r *Reach) Add(s slot.Slot) {
	if !r.Any {
		r.Slot, r.Any = s, true
	}
	r.Crossed = r.Crossed || s != r.Slot
}

// A Request is what routing needs to know of a command, or of a transaction.
type Request struct {
	Reach
	Keys []keyspace.Key // none if it has only shard channels
	// Writes says that it is known to write. MayWrite also holds for a script that has not said.
	Writes, MayWrite bool
	Asking           bool
	ReadsReplica     bool // the client has sent READONLY
	Restores         bool // it is RESTORE-ASKING, which brings a key from another node
	Migrates         bool // it is MIGRATE, which takes whatever keys are here
}

// Judge decides a request. Without a transaction that holds its keys, it takes them all to be present.
func (t *Table) Judge(r *Request, holder *keyspace.Tx) Verdict {
	readsHere := !r.Writes && (r.ReadsReplica || len(r.Keys) == 0)
	switch s := r.Slot; {
	case r.Sweeps && !t.frozen.Empty() && t.Down:
		return Down
	case r.Sweeps && !t.frozen.Empty():
		return Wait
	case !r.Any:
		return Run
	case r.Crossed:
		return CrossSlot
	case t.plain.has(s), readsHere && t.mirrored.has(s):
		return Run
	case t.State.Owner(s) == nil:
		return Unserved
	}
	if verdict := t.judgeHealth(r); verdict != Run {
		return verdict
	}
	switch s := r.Slot; {
	case t.frozen.Has(s):
		return Wait
	case t.Shard.Slots.Has(s) && (t.IsPrimary || readsHere):
		return t.judgeOwn(r, holder)
	case t.IsPrimary && t.Shard.Importing[s] != "" && (r.Migrates || r.Asking && !t.Shard.Remnants.Has(s)):
		if !r.Migrates && namesSeveral(r.Keys) && missing(r.Keys, holder) > 0 {
			return TryAgain
		}
		return Run
	case (t.arriving.Has(s) || t.Shard.View.Handover && t.Shard.Slots.Has(s)) && !t.Down:
		return Wait // the owner may be sending its clients here already
	case t.IsPrimary && r.Migrates && !t.Shard.Copies.Has(s) && holder != nil && missing(r.Keys, holder) < len(r.Keys):
		return Run // a node keeps keys in slots that are not its own, so it must be able to give them away
	}
	return Moved
}

func (t *Table) judgeHealth(r *Request) Verdict {
	switch {
	case !t.Down:
	case t.frozen.Has(r.Slot):
		return Down
	case len(r.Keys) == 0:
		if !t.settings.AllowShardPubSubWhenDown {
			return Down
		}
	case !t.settings.AllowReadsWhenDown:
		return Down
	case r.Writes:
		return DownForWrites
	}
	return Run
}

func (t *Table) judgeOwn(r *Request, holder *keyspace.Tx) Verdict {
	if t.scattered.Has(r.Slot) && !r.Restores && !r.Migrates && missing(r.Keys, holder) > 0 {
		return Scattered
	}
	if t.Shard.Migrating[r.Slot] == "" || len(r.Keys) == 0 {
		return Run
	}
	owed, absent := t.debts[r.Slot], 0
	if !r.Migrates {
		absent = missing(r.Keys, holder)
	}
	switch {
	case absent == len(r.Keys) && owed.tokens, absent == 0 && r.MayWrite && owed.copies:
		if owed.overdue {
			return Unsettled
		}
		return Wait
	case absent == len(r.Keys):
		return Ask
	case absent > 0:
		return TryAgain
	}
	return Run
}

func missing(keys []keyspace.Key, holder *keyspace.Tx) (n int) {
	for _, k := range keys {
		if holder != nil && !holder.Exists(k) {
			n++
		}
	}
	return n
}

func namesSeveral(keys []keyspace.Key) bool {
	return slices.ContainsFunc(keys, func(k keyspace.Key) bool { return !bytes.Equal(k.Name, keys[0].Name) })
}
