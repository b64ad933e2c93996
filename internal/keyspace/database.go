package keyspace

import (
	"math/bits"
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/deadline"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/table"
	"github.com/sorrel-db/sorrel/internal/value"
)

// A database is a part for each shard.
type database struct {
	parts [numShards]part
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
	deadlines *deadline.Index // nil until a key here has a deadline
	due       dueTime
	volatile  int32 // keys with a deadline
	timed     int32 // keys whose value has parts with one
	// The sum of the keys' deadlines, for their mean.
	sumHigh, sumLow uint64
}

// A dueTime is no later than any deadline under it, and can be read without a lock.
type dueTime struct{ atomic.Int64 }

func (d *dueTime) get() clock.Time   { return clock.Time(d.Load()) }
func (d *dueTime) set(at clock.Time) { d.Store(int64(at)) }

// lower reports whether it made the time earlier.
func (d *dueTime) lower(at clock.Time) bool {
	for old := d.get(); at < old; old = d.get() {
		if d.CompareAndSwap(int64(old), int64(at)) {
			return true
		}
	}
	return false
}

func newDatabase(index int) *database {
	d := &database{index: index}
	d.due.set(deadline.Never)
	for i := range d.parts {
		d.parts[i].due.set(deadline.Never)
	}
	return d
}

// writable returns a database, which it creates if need be. The caller holds a shard.
func (ks *Keyspace) writable(index int) *database {
	if d := ks.dbs[index].Load(); d != nil {
		return d
	}
	ks.dbs[index].CompareAndSwap(nil, newDatabase(index))
	return ks.dbs[index].Load()
}

// replace changes the table. A zero Ref on either side makes that an insertion or a removal.
func (p *part) replace(c *mem.Cache, hash table.Hash, old, ref mem.Ref) {
	defer p.version.Add(1)
	switch {
	case old == 0:
		p.table.Insert(c, hash, ref)
	case ref == 0:
		p.table.Remove(c, hash, old)
	default:
		p.table.Replace(c.Heap(), hash, old, ref)
	}
}

// recount notes that a key's expiry has changed.
func (p *part) recount(old, expiry Expiry) {
	var carry uint64
	p.sumLow, carry = bits.Add64(p.sumLow, uint64(expiry), 0)
	p.sumHigh += carry
	p.sumLow, carry = bits.Sub64(p.sumLow, uint64(old), 0)
	p.sumHigh -= carry
	p.volatile += int32(min(expiry, 1) - min(old, 1))
}

// clear frees all that a part owns.
func (p *part) clear(ks *Keyspace, env *value.Env) {
	c := env.Mem
	for slot := range p.table.Walk(c.Heap(), 0, table.End) {
		ks.freeEntry(env, slot.Ref())
	}
	p.table.Clear(c)
	if p.deadlines != nil {
		p.deadlines.Clear(c)
	}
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

// freeDatabases frees databases that nobody else can reach. It skips nil ones.
func (ks *Keyspace) freeDatabases(dbs ...*database) {
	env := ks.newEnv()
	defer env.Mem.Drain()
	for _, d := range dbs {
		if d == nil || d.outlivesFlush() {
			continue
		}
		for i := range d.parts {
			excused := d.excusedPerKey * int64(d.parts[i].table.Len())
			d.parts[i].clear(ks, env)
			ks.heap.Excuse(-excused)
		}
	}
}

// A Summary describes a database.
type Summary struct {
	Keys     int
	Volatile int   // keys with a deadline
	MeanTTL  int64 // of those, in milliseconds
	Timed    int   // keys whose value has parts with a deadline
}

// Summarize counts a database shard by shard, and waits for no job.
func (ks *Keyspace) Summarize(db int) Summary {
	d := ks.dbs[db].Load()
	if d == nil {
		return Summary{}
	}
	var s Summary
	var high, low, carry uint64
	for i := range d.parts {
		p := &d.parts[i]
		ks.shards[i].mu.Lock()
		if d.index != retired {
			s.Keys += p.table.Len()
			s.Volatile += int(p.volatile)
			s.Timed += int(p.timed)
			low, carry = bits.Add64(low, p.sumLow, 0)
			high += p.sumHigh + carry
		}
		ks.shards[i].mu.Unlock()
	}
	if s.Volatile > 0 {
		mean, _ := bits.Div64(high, low, uint64(s.Volatile))
		s.MeanTTL = max(0, int64(mean)-ks.now.Load())
	}
	return s
}
