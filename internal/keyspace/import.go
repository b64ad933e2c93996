package keyspace

import (
	"bytes"
	"cmp"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/table"
	"github.com/sorrel-db/sorrel/internal/value"
)

// An Import builds new contents for all the databases, out of everybody's sight.
// Its feeders make entries side by side, with no lock and no lookup. Each table
// is then built once at its final size, so nothing rests on a promised count.
type Import struct {
	ks      *Keyspace
	feeders []*Feeder
	// LastToken is one that all tokens after the Commit must exceed.
	LastToken Token
}

// A Feeder adds keys to an Import, on one goroutine at a time.
type Feeder struct {
	// Env is for building the values to add.
	Env *value.Env

	ks    *Keyspace
	now   clock.Time
	usage *UsagePolicy
	dbs   map[int]*feed
	last  *feed // that of the last key
}

// A feed is one feeder's share of a database.
type feed struct {
	db        int
	piles     []table.Pile // one for each part
	deadlines []bool       // whether any key in the pile has one, or a part that does
}

// NewImport returns an empty import, which must be committed or discarded.
func (ks *Keyspace) NewImport() *Import { return &Import{ks: ks} }

// NewFeeder must not be called by two goroutines at once.
func (im *Import) NewFeeder() *Feeder {
	ks := im.ks
	f := &Feeder{Env: ks.newEnv(), ks: ks, now: ks.Tick(), usage: ks.usage.Load(), dbs: map[int]*feed{}}
	im.feeders = append(im.feeders, f)
	return f
}

// Add adds a key to a database that exists, and takes over the value's root.
func (f *Feeder) Add(db int, name []byte, v *Whole) {
	if f.last == nil || f.last.db != db {
		if f.dbs[db] == nil {
			f.dbs[db] = &feed{db, make([]table.Pile, f.ks.numParts()), make([]bool, f.ks.numParts())}
		}
		f.last = f.dbs[db]
	}
	c := f.Env.Mem
	f.ks.noteKind(v.Kind)
	t, payload := v.content()
	if v.Token != 0 && v.Kind == value.String {
		fenced := fencedPayload(f.Env, payload, v.Token)
		t, payload = t|external, fenced[:]
	}
	ref := newEntry(c, name, t, payload, v.Expiry, v.usage(f.usage, f.now))
	pos := f.ks.Key(name).position()
	f.last.piles[f.ks.indexOf(pos)].Add(c, pos.hash(), ref)
	if v.Expiry != NoExpiry || t.isCollection(timed) {
		f.last.deadlines[f.ks.indexOf(pos)] = true
	}
}

// newEntry makes one that is in no table yet.
func newEntry(c *mem.Cache, name []byte, t traits, payload []byte, expiry Expiry, u usage) mem.Ref {
	if len(payload) > maxInline {
		x := newExtent(c, len(payload), len(payload))
		copy(x.bytes(c.Heap()), payload)
		encoded := x.encode()
		t, payload = t|external, encoded[:]
	}
	t, nameAt := layOut(t, len(name), len(payload), expiry)
	size := nameAt + len(name) + len(payload)
	var e entry // a literal would be copied, which stalls
	e.ref = c.Alloc(size)
	e.b, e.nameAt, e.payloadAt = c.Heap().Bytes(e.ref, size), nameAt, nameAt+len(name)
	e.writeHeader(t, expiry)
	e.setUsage(u)
	copy(e.name(), name)
	copy(e.payload(), payload)
	return e.ref
}

func nameOf(h *mem.Heap, ref mem.Ref) []byte {
	var e entry
	e.load(h, ref)
	return e.name()
}

// repeatedName returns an entry of a sorted pile that has another's name, or 0.
func repeatedName(h *mem.Heap, sorted *table.Pile) mem.Ref {
	return sorted.Repeat(func(a, b mem.Ref) bool { return bytes.Equal(nameOf(h, a), nameOf(h, b)) })
}

// Discard frees all that was added. No feeder may be in use.
func (im *Import) Discard() {
	for _, f := range im.feeders {
		for _, feed := range f.dbs {
			for i := range feed.piles {
				im.ks.freePile(f.Env, &feed.piles[i])
			}
		}
		f.Env.Mem.Drain()
	}
}

func (ks *Keyspace) freePile(env *value.Env, pile *table.Pile) {
	for _, slot := range pile.Slots() {
		ks.freeEntry(env, slot.Ref())
	}
	pile.Free(env.Mem)
}

// Commit puts the import in the place of all the databases, at one instant, and journals
// nothing. If a key was added twice it fails, and changes nothing. No feeder may be in use.
func (im *Import) Commit() error {
	dbs := make([]*database, len(im.ks.dbs))
	for _, f := range im.feeders {
		for db := range f.dbs {
			if dbs[db] == nil {
				dbs[db] = im.ks.newDatabase(db)
			}
		}
	}
	if err := im.build(dbs); err != nil {
		im.ks.freeDatabases(dbs...)
		return err
	}
	tx := im.ks.NewTx(buffer.NewPool(im.ks.heap))
	defer tx.Drain()
	tx.Host, tx.Writes = background{}, true
	tx.Begin()
	tx.Restate()
	tx.Flush(0, len(dbs), FlushAsync)
	im.ks.raiseTokens(im.LastToken)
	for i, d := range dbs {
		tx.breakWatchesOn(i, d)
		if im.ks.dbs[i].Store(d); d != nil {
			im.ks.applyHiding(d)
			im.ks.sweeper.wakeAfter(d.due.get())
		}
	}
	tx.End()
	return nil
}

// build moves all entries to the databases, a shard at a time on as many goroutines as there are feeders.
func (im *Import) build(dbs []*database) error {
	var builders sync.WaitGroup
	var taken atomic.Int32
	var repeated atomic.Pointer[error]
	for _, f := range im.feeders {
		builders.Go(func() {
			defer f.Env.Mem.Drain()
			for shard := taken.Add(1) - 1; shard < numShards; shard = taken.Add(1) - 1 {
				for _, d := range dbs {
					if d == nil {
						continue
					}
					if err := im.buildShard(f.Env, d, int(shard)); err != nil {
						repeated.Store(&err)
					}
				}
			}
		})
	}
	builders.Wait()
	if err := repeated.Load(); err != nil {
		return *err
	}
	return nil
}

// buildShard goes on after an error, so that every entry is either in a table or freed.
func (im *Import) buildShard(env *value.Env, d *database, shard int) (err error) {
	for bay := range d.partsPerShard() {
		err = cmp.Or(im.buildPart(env, d, d.indexOf(startOf(shard, bay))), err)
	}
	if d.racks != nil {
		d.sumRack(shard, allBays, 0)
	}
	return err
}

func (im *Import) buildPart(env *value.Env, d *database, index int) error {
	piles, hasDeadlines := make([]*table.Pile, 0, 16), false
	for _, f := range im.feeders {
		if feed := f.dbs[d.index]; feed != nil {
			piles, hasDeadlines = append(piles, &feed.piles[index]), hasDeadlines || feed.deadlines[index]
		}
	}
	sorted := table.Sort(env.Mem, piles...)
	if ref := repeatedName(env.Heap, &sorted); ref != 0 {
		defer im.ks.freePile(env, &sorted)
		return fmt.Errorf("key %.200q comes twice in database %d", nameOf(env.Heap, ref), d.index)
	}
	p := &d.parts[index]
	p.table.Build(env.Mem, sorted.Slots())
	sorted.Free(env.Mem)
	if hasDeadlines {
		p.indexDeadlines(env.Mem)
		d.due.lower(p.due.get())
	}
	return nil
}

// indexDeadlines counts and lists the deadlines of a part that has just been built.
func (p *part) indexDeadlines(c *mem.Cache) {
	var e entry
	for slot := range p.table.Walk(c.Heap(), 0, table.End) {
		e.load(c.Heap(), slot.Ref())
		if expiry := e.expiry(); expiry != NoExpiry {
			p.recount(NoExpiry, expiry)
			p.deadlines.Add(c, slot.Hash(), expiry.Time(), p.table.Len())
		}
		if e.isTimed() {
			p.timed++
			p.deadlines.Add(c, slot.Hash(), e.partsDue(c.Heap()), p.table.Len())
		}
	}
	p.due.set(p.deadlines.Earliest(c.Heap()))
}
