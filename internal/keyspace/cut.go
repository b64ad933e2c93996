package keyspace

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/slot"
	"github.com/sorrel-db/sorrel/internal/table"
	"github.com/sorrel-db/sorrel/internal/value"
)

// ErrCutOpen refuses a second cut before the first is closed.
var ErrCutOpen = errors.New("another snapshot is under way")

const (
	// keysPerRange bounds what a writer must encode besides its own key, for a quarter of a bit a key.
	keysPerRange = 8
	// minParcel is how many bytes of records gather before they are shelved.
	minParcel = 32 << 10
)

// A Shelf takes what writers put aside.
type Shelf interface {
	value.Shelf
	// IsFull reports whether it has too much in memory.
	IsFull() bool
	// AwaitRoom waits while it has.
	AwaitRoom()
}

// CutOptions say how a cut's keys are encoded.
type CutOptions struct {
	Dialect  rdb.Dialect
	Compress bool
	Shelf    Shelf
	// Slots, unless it is empty, limits the cut to some slots of a keyspace that is by slot.
	Slots slot.Set
	// At runs at the instant of the cut, while every shard is held.
	At func()
}

// A Cut is all the databases as they were at one instant, while they go on changing.
//
// Nobody changes an entry before its range of hashes is saved, and a job does not even look at one.
// So whoever holds a shard may read all of its unsaved ranges, pinned or not, and finds them as they were.
// One goroutine at a time may use a Cut, and must close it.
type Cut struct {
	// Databases are those that had keys, in order.
	Databases []*CutDatabase
	// LastToken is the highest that any key has had, or 0.
	LastToken Token

	ks      *Keyspace
	opts    CutOptions
	limits  *value.Limits
	scribes sync.Pool
	images  images
	since   atomic.Uint32         // the highest rdb.Version that a value has needed so far
	misfit  atomic.Pointer[error] // names a value that the dialect cannot hold
}

// A CutDatabase is one database of a [Cut].
type CutDatabase struct {
	Index, Keys, Volatile int

	cut    *Cut
	db     *database
	shards [numShards]cutShard // each under its shard
	// exotic says that some value may need more than the common version.
	exotic bool
	// forsaken is set by the first of the cut and a flush to be done with the database. The second frees it.
	forsaken atomic.Bool
	closed   bool

	mu      sync.Mutex
	gather  record // of small keys, until they fill a parcel
	backlog []record
	dropped []*database // hold the parts of slots that were dropped meanwhile
	ended   bool        // no part is needed any more
}

// A cutShard is what a cut has of a database in one shard.
type cutShard struct {
	needed bays
	parts  []cutPart // by bay; nil until one is first saved or dropped
}

type cutPart struct {
	table.Progress
	table *table.Table // the database's, unless the slot has been dropped
}

// part returns one that the cut needs, or nil. The caller holds the shard.
func (cd *CutDatabase) part(pos position) *cutPart {
	s := &cd.shards[pos.shard()]
	if !s.needed.has(pos.bay()) {
		return nil
	}
	if s.parts == nil {
		s.parts = make([]cutPart, cd.db.partsPerShard())
		for start := range s.needed.starts(pos.shard()) {
			t := &cd.db.part(start).table
			s.parts[start.bay()] = cutPart{table.NewProgress(t, keysPerRange), t}
		}
	}
	return &s.parts[pos.bay()]
}

// Cut waits until no job is running, and holds nothing meanwhile. The caller must be in no transaction.
func (ks *Keyspace) Cut(opts CutOptions) (*Cut, error) {
	c := &Cut{ks: ks, opts: opts, limits: ks.limits.Load()}
	c.scribes.New = func() any { return c.newScribe() }
	c.since.Store(uint32(rdb.Version11))

	wanted := baysOf(opts.Slots)
	tx := ks.NewTx(buffer.NewPool(ks.heap))
	defer tx.Drain()
	tx.Host, tx.Writes = background{}, true // so as to wait for jobs that only read, too
	tx.lockEverything()
	defer tx.release()
	if !ks.cut.CompareAndSwap(nil, c) {
		return nil, ErrCutOpen
	}
	for i := range ks.dbs {
		if d := ks.dbs[i].Load(); d.stored() > 0 {
			c.Databases = append(c.Databases, c.freeze(d, &wanted))
		}
	}
	c.LastToken = ks.lastToken()
	opts.At()
	return c, nil
}

func (c *Cut) freeze(d *database, wanted *[numShards]bays) *CutDatabase {
	cd := &CutDatabase{Index: d.index, cut: c, db: d, exotic: c.ks.hadStreams.Load()}
	for shard := range cd.shards {
		needed := d.occupied(shard)
		if !c.opts.Slots.Empty() {
			needed &= wanted[shard]
		}
		for start := range needed.starts(shard) {
			p := d.part(start)
			cd.Keys += p.table.Len()
			cd.Volatile += int(p.volatile)
			cd.exotic = cd.exotic || p.timed > 0
		}
		cd.shards[shard].needed = needed
	}
	d.cut.Store(cd)
	return cd
}

// Close frees what was kept for the cut, and lets writers ignore it.
func (c *Cut) Close() {
	for _, cd := range c.Databases {
		cd.close()
	}
	c.ks.cut.CompareAndSwap(c, nil)
}

func (cd *CutDatabase) close() {
	if cd.closed {
		return
	}
	ks := cd.cut.ks
	cd.closed = true
	for i := range cd.shards {
		ks.shards[i].mu.Lock()
		cd.shards[i] = cutShard{}
		ks.shards[i].mu.Unlock()
	}
	for _, r := range cd.backlog {
		cd.cut.release(&r)
	}
	cd.mu.Lock()
	cd.backlog, cd.gather, cd.ended = nil, record{}, true
	cd.mu.Unlock()
	if len(cd.dropped) > 0 {
		ks.freeLater(cd.dropped)
	}
	if cd.db.cut.Store(nil); cd.forsaken.Swap(true) {
		ks.background.Go(func() { ks.freeDatabases(cd.db) })
	}
}

// awaitShelf holds a writer back, off the event loop, while the shelf's disk lags too far.
func (tx *Tx) awaitShelf(c *Cut) {
	if shelf := c.opts.Shelf; shelf.IsFull() {
		tx.Host.Leave()
		shelf.AwaitRoom()
		tx.ks.Tick()
	}
}

// outlivesFlush reports whether a cut has yet to write a flushed database, and will then free it.
func (d *database) outlivesFlush() bool {
	cd := d.cut.Load()
	return cd != nil && !cd.forsaken.Swap(true)
}

// adopt reports whether the cut takes over dropped parts, which it then frees. The caller holds every shard.
func (cd *CutDatabase) adopt(dropped *database) bool {
	cd.mu.Lock()
	defer cd.mu.Unlock()
	if !cd.ended {
		cd.dropped = append(cd.dropped, dropped)
	}
	return !cd.ended
}

// preserve precedes a change to a key while there is a cut.
func (tx *Tx) preserve(k Key) {
	if d := tx.ks.dbs[tx.dbOf(k)].Load(); d != nil {
		tx.visit(k.position().shard())
		work := d.preserve(k.position())
		tx.depart()
		tx.Spend(work)
	}
}

// preserve puts aside the range of a position, if a cut still needs it, and returns the work done. The caller holds the shard.
func (d *database) preserve(pos position) (work int) {
	cd := d.cut.Load()
	if cd == nil {
		return 0
	}
	p := cd.part(pos)
	if p == nil || p.table != &d.part(pos).table {
		return 0
	}
	from, to, unsaved := p.Claim(pos.hash())
	if !unsaved {
		return 0
	}
	s := cd.cut.scribe()
	defer cd.cut.dismiss(s)
	for item := range p.table.Walk(s.env.Heap, from, to) {
		s.write(cd, item.Ref())
	}

	cd.mu.Lock()
	defer cd.mu.Unlock()
	g := &cd.gather
	if g.bytes == nil {
		g.bytes = make([]byte, 0, minParcel+minParcel/4) // growing to that would leave four times as much garbage
	}
	if g.bytes, g.keys = append(g.bytes, s.Out...), g.keys+s.keys; len(g.bytes) >= minParcel {
		cd.backlog = append(cd.backlog, record{parcel: cd.cut.opts.Shelf.Put(g.bytes), keys: g.keys})
		g.bytes, g.keys = g.bytes[:0], 0
	}
	return s.Work
}

// noteKind lets a cut skip its survey if there never was a stream, whose needs no count follows.
func (ks *Keyspace) noteKind(kind value.Kind) {
	if kind == value.Stream && !ks.hadStreams.Load() {
		ks.hadStreams.Store(true)
	}
}
