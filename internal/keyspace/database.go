package keyspace

import (
	"math/bits"
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/deadline"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/pace"
	"github.com/sorrel-db/sorrel/internal/table"
	"github.com/sorrel-db/sorrel/internal/value"
)

// A database is a part for each shard, or for each slot.
type database struct {
	parts []part
	layout
	racks *[numShards]rack // nil unless it is by slot
	due   dueTime
	index int                         // its number, or retired; changes only under all shards
	cut   atomic.Pointer[CutDatabase] // nil unless a snapshot has yet to write it
	// excusedPerKey is what the memory limit leaves out, once it is flushed.
	excusedPerKey int64
}

// retired is the index of a database that was flushed.
const retired = -1

// A part is one cache line.
type part struct {
	table table.Table
	// version rises after each change to the table, before its shard is released.
	version   atomic.Uint64
	deadlines deadline.Index
	due       dueTime
	tally
}

// A tally counts the deadlines of some keys.
type tally struct {
	volatile int32 // keys with a deadline
	timed    int32 // keys whose value has parts with one
	// The sum of the keys' deadlines, for their mean.
	sumHigh, sumLow uint64
}

// A dueTime is no later than any deadline under it, and can be read without a lock. Its zero value is never.
type dueTime struct{ beforeNever atomic.Int64 }

func (d *dueTime) get() clock.Time   { return deadline.Never - clock.Time(d.beforeNever.Load()) }
func (d *dueTime) set(at clock.Time) { d.beforeNever.Store(int64(deadline.Never - at)) }

// lower reports whether it made the time earlier.
func (d *dueTime) lower(at clock.Time) bool {
	for old := d.get(); at < old; old = d.get() {
		if d.beforeNever.CompareAndSwap(int64(deadline.Never-old), int64(deadline.Never-at)) {
			return true
		}
	}
	return false
}

func (ks *Keyspace) newDatabase(index int) *database {
	d := &database{index: index, layout: ks.layout, parts: make([]part, ks.numParts())}
	if ks.BySlot() {
		d.racks = new([numShards]rack)
	}
	return d
}

func (d *database) part(pos position) *part { return &d.parts[d.indexOf(pos)] }

// writable returns a database, which it creates if need be. The caller holds a shard.
func (ks *Keyspace) writable(index int) *database {
	if d := ks.dbs[index].Load(); d != nil {
		return d
	}
	ks.dbs[index].CompareAndSwap(nil, ks.newDatabase(index))
	return ks.dbs[index].Load()
}

// replace changes the table. A zero Ref on either side makes that an insertion or a removal.
func (p *part) replace(c *mem.Cache, hash table.Hash, old, ref mem.Ref, growth table.Growth) {
	defer p.version.Add(1)
	switch {
	case old == 0:
		p.table.InsertGrowing(c, hash, ref, growth)
	case ref == 0:
		p.table.Remove(c, hash, old)
	default:
		p.table.Replace(c.Heap(), hash, old, ref)
	}
}

// recount notes that a key's expiry has changed.
func (t *tally) recount(old, expiry Expiry) {
	var carry uint64
	t.sumLow, carry = bits.Add64(t.sumLow, uint64(expiry), 0)
	t.sumHigh += carry
	t.sumLow, carry = bits.Sub64(t.sumLow, uint64(old), 0)
	t.sumHigh -= carry
	t.volatile += int32(min(expiry, 1) - min(old, 1))
}

func (t *tally) add(other *tally) {
	var carry uint64
	t.sumLow, carry = bits.Add64(t.sumLow, other.sumLow, 0)
	t.sumHigh += other.sumHigh + carry
	t.volatile += other.volatile
	t.timed += other.timed
}

// freeEntry frees an entry that nobody else can reach, and all that it owns.
func (ks *Keyspace) freeEntry(env *value.Env, ref mem.Ref) {
	var e entry
	c := env.Mem
	e.load(c.Heap(), ref)
	held := e.holdings()
	held.extent.free(c)
	if held.root != 0 && !ks.handOver(held.root, 0) {
		ks.types[held.kind].Free(&value.Cell{Env: env, Root: held.root})
	}
	c.Free(e.ref, len(e.b))
}

// keysPerYield is about 0.1 ms of freeing.
const keysPerYield = 2048

// freeDatabases frees databases that nobody else can reach. It skips nil ones.
func (ks *Keyspace) freeDatabases(dbs ...*database) {
	env := ks.newEnv()
	defer env.Mem.Drain()
	var pacer pace.Pacer
	freed := 0
	for _, d := range dbs {
		if d == nil || d.outlivesFlush() {
			continue
		}
		for i := range d.parts {
			p := &d.parts[i]
			for slot := range p.table.Walk(ks.heap, 0, table.End) {
				ks.freeEntry(env, slot.Ref())
				if freed++; freed%keysPerYield == 0 {
					pacer.Yield()
				}
			}
			if excused := d.excusedPerKey * int64(p.table.Len()); excused != 0 {
				ks.heap.Excuse(-excused)
			}
			p.table.Clear(env.Mem)
			p.deadlines.Clear(env.Mem)
		}
	}
}

// A Summary describes a database.
type Summary struct {
	Keys     int
	Volatile int   // keys with a deadline
	MeanTTL  int64 // of those, in milliseconds
	Timed    int   // keys whose value has parts with a deadline
	Hidden   int   // keys that are in none of those counts
}

// Summarize is [Keyspace.Summarize], charged to a transaction that holds no shard.
func (tx *Tx) Summarize(db int) Summary {
	const glanceCost, shardCost = 8, 32
	if tx.Spend(glanceCost); tx.ks.dbs[db].Load() == nil {
		return Summary{}
	}
	tx.Spend(numShards * shardCost)
	return tx.ks.Summarize(db)
}

// Summarize counts a database shard by shard, and waits for no job.
func (ks *Keyspace) Summarize(db int) Summary {
	d := ks.dbs[db].Load()
	if d == nil {
		return Summary{}
	}
	var s Summary
	var sum tally
	for i := range numShards {
		ks.shards[i].mu.Lock()
		if d.index != retired {
			keys, t := d.shownIn(i)
			s.Keys, s.Volatile, s.Timed = s.Keys+keys, s.Volatile+int(t.volatile), s.Timed+int(t.timed)
			if sum.add(t); d.racks != nil {
				s.Hidden += d.racks[i].hiddenKeys
			}
		}
		ks.shards[i].mu.Unlock()
	}
	if s.Volatile > 0 {
		mean, _ := bits.Div64(sum.sumHigh, sum.sumLow, uint64(s.Volatile))
		s.MeanTTL = max(0, int64(mean)-ks.now.Load())
	}
	return s
}
