package keyspace

import (
	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/deadline"
	"github.com/sorrel-db/sorrel/internal/slot"
)

// The methods here are for a keyspace that is by slot, and a transaction that declared no keys or is open-ended.

// SlotSize returns the number of keys in a slot of the transaction's database. A hidden slot has none.
func (tx *Tx) SlotSize(s slot.Slot) int {
	if tx.Open {
		tx.claimEverything()
	}
	pos := startOfSlot(s)
	tx.visitSettled(pos.shard(), func(j *job) bool { return j.mayUse(slot.SetOf(s)) })
	defer tx.depart()
	if d := tx.ks.dbs[tx.DB].Load(); d != nil && !tx.ks.hides(pos) {
		return d.part(pos).table.Len()
	}
	return 0
}

// HoldSlots returns once no other transaction or job has a key in some slots, and keeps them all out until End.
// What follows must be quick, since it may hold every shard.
func (tx *Tx) HoldSlots(slots slot.Set) {
	switch {
	case tx.Open:
		tx.claimEverything()
	case tx.locked && tx.findJob(func(j *job) bool { return j.mayUse(slots) }) == nil:
	default:
		tx.release()
		tx.lockAllAfter(func(j *job) bool { return j.mayUse(slots) })
	}
}

// KeepsBusy reports whether [Keyspace.WhileSlotsIdle] would wait for this transaction, which has stepped aside.
func (tx *Tx) KeepsBusy(slots slot.Set) bool { return tx.job != nil && tx.job.mayUse(slots) }

// WhileSlotsIdle runs a quick step in a transaction that holds some slots. The caller is on no event loop and in no transaction.
func (ks *Keyspace) WhileSlotsIdle(slots slot.Set, step func(tx *Tx)) Outcome {
	tx := ks.NewTx(buffer.NewPool(ks.heap))
	defer tx.Drain()
	tx.Host = background{}
	ks.Tick()
	tx.Begin()
	tx.HoldSlots(slots)
	step(tx)
	return tx.End()
}

// withSlots runs a step for each shard that has any of some slots, while it holds them and every shard.
func (tx *Tx) withSlots(slots slot.Set, step func(shard int, in bays)) {
	byShard := baysOf(slots)
	if tx.HoldSlots(slots); !tx.locked {
		tx.queueForShards()
		defer tx.loosen()
	}
	for shard, in := range byShard {
		if in != 0 {
			step(shard, in)
		}
	}
}

// BreakWatches breaks every watch on a key in some slots.
func (tx *Tx) BreakWatches(slots slot.Set) {
	tx.withSlots(slots, func(shard int, in bays) {
		for pos, k := range tx.ks.shards[shard].watches {
			for ; k != nil && in.has(pos.bay()); k = k.next {
				tx.ks.breakWatch(k)
			}
		}
	})
}

// SetHidden says which slots are hidden. Their keys are not counted, listed, swept, evicted or announced,
// though they are in snapshots and a transaction may name them. It waits for no job, and the caller holds no shard.
func (ks *Keyspace) SetHidden(slots slot.Set) {
	for shard, hidden := range baysOf(slots) {
		s := &ks.shards[shard]
		if s.hidden() == hidden {
			continue
		}
		s.mu.Lock()
		s.hiding.Store(uint64(hidden))
		ks.headcount.drop()
		for i := range ks.dbs {
			if d := ks.dbs[i].Load(); d != nil {
				d.sumRack(shard, d.occupied(shard), hidden)
				ks.sweeper.wakeAfter(d.due.get())
			}
		}
		s.mu.Unlock()
	}
}

func (ks *Keyspace) hides(pos position) bool { return ks.shards[pos.shard()].hidden().has(pos.bay()) }

// applyHiding is for a database that was built with no slot hidden. The caller holds every shard.
func (ks *Keyspace) applyHiding(d *database) {
	for shard := range ks.shards {
		if hidden := ks.shards[shard].hidden(); hidden != 0 {
			d.sumRack(shard, d.occupied(shard), hidden)
		}
	}
}

// DropSlots removes all keys of some slots, in a time that does not depend on their
// number, and returns that. They are freed in the background. The journal gets TRIMSLOTS.
func (tx *Tx) DropSlots(slots slot.Set) (keys int) {
	dropped, shown := map[*database]*database{}, false
	tx.withSlots(slots, func(shard int, in bays) {
		hidden := tx.ks.shards[shard].hidden()
		for i := range tx.ks.dbs {
			d := tx.ks.dbs[i].Load()
			if d == nil || d.occupied(shard)&in == 0 {
				continue
			}
			if dropped[d] == nil {
				dropped[d] = tx.ks.newDatabase(retired)
			}
			tx.ks.headcount.drop()
			shown = shown || d.occupied(shard)&in&^hidden != 0
			d.moveParts(shard, d.occupied(shard)&in, dropped[d])
			d.sumRack(shard, d.occupied(shard), hidden)
		}
	})
	for d, gone := range dropped {
		keys += gone.stored()
		if cd := d.cut.Load(); cd == nil || !cd.adopt(gone) {
			tx.ks.freeLater([]*database{gone})
		}
	}
	if keys > 0 {
		tx.BreakWatches(slots)
		tx.changes += int64(keys)
		tx.flushed, tx.hasNews = tx.flushed || shown, true
	}
	tx.effects.trim(slots)
	return keys
}

// moveParts hands some parts to a database that nobody else can reach, but for a cut that has yet to write them.
func (d *database) moveParts(shard int, parts bays, to *database) {
	cd := d.cut.Load()
	for start := range parts.starts(shard) {
		p, moved := d.part(start), to.part(start)
		if cd != nil {
			if needed := cd.part(start); needed != nil && needed.table == &p.table {
				needed.table = &moved.table
			}
		}
		p.table.MoveTo(&moved.table)
		moved.deadlines, p.deadlines, p.tally = p.deadlines, deadline.Index{}, tally{}
		p.due.set(deadline.Never)
		p.version.Add(1)
	}
	to.sumRack(shard, parts, 0)
}
