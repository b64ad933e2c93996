package keyspace

import (
	"bytes"
	"fmt"
	"time"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/value"
)

// minBorrowed is the length from which a string is not encoded with its range. It is at least [mem.MinLoan].
const minBorrowed = 64 << 10

// maxEncodedAtOnce is the largest value with a root that is encoded under its shard instead of being frozen.
const maxEncodedAtOnce = 16 << 10

// A scribe encodes entries as the records of an RDB file. Its Env has no meter, so it never steps aside.
type scribe struct {
	value.Encoder
	keys int // in Out
	env  value.Env
	cell value.Cell
}

// A record is whole keys that await their turn: bytes, and then at most one of the rest.
type record struct {
	keys   int
	bytes  []byte
	parcel value.Parcel
	loan   extent
	image  *image
}

func (c *Cut) newScribe() *scribe {
	s := &scribe{env: value.Env{Heap: c.ks.heap, Limits: c.limits, Seed: c.ks.seed}}
	if c.opts.Compress {
		s.Compressor = new(rdb.Compressor)
	}
	return s
}

// scribe returns an empty one, until it is dismissed.
func (c *Cut) scribe() *scribe { return c.scribes.Get().(*scribe) } //nolint:forcetypeassert // the pool holds nothing else

func (c *Cut) dismiss(s *scribe) {
	s.reset()
	c.scribes.Put(s)
}

func (s *scribe) reset() { s.Out, s.Work, s.keys = s.Out[:0], 0, 0 }

// write appends the record of an entry, or adds it to the backlog if its value is large,
// and returns the entry's size. The caller holds the shard.
func (s *scribe) write(cd *CutDatabase, ref mem.Ref) int {
	var e entry
	c, start := cd.cut, len(s.Out)
	e.load(s.env.Heap, ref)
	if e.kind() == value.String {
		if token := e.token(); token != 0 {
			s.Out = rdb.AppendToken(s.Out, int64(token))
		}
		s.writeHead(c.ks, &e, rdb.TypeString)
		if x := e.extent(); x.len >= minBorrowed {
			s.env.Heap.Lend(x.ref)
			s.postpone(cd, start, record{loan: x})
			return len(e.b)
		}
		s.String(e.content(s.env.Heap))
		s.keys++
		return len(e.b)
	}

	t, as := c.ks.types[e.kind()], s.open(c, &e)
	s.writeHead(c.ks, &e, as)
	if s.cell.Root != 0 && (t.Sparse || t.Bytes(&s.cell) > maxEncodedAtOnce) {
		s.postpone(cd, start, record{image: c.images.freeze(t, &s.cell, as, c.opts.Shelf)})
		return len(e.b)
	}
	encode(t, &s.cell, &s.Encoder, as)
	s.keys++
	return len(e.b)
}

// encode writes a collection that does not change meanwhile.
func encode(t *value.Type, c *value.Cell, e *value.Encoder, as rdb.Type) {
	if c.Root == 0 || t.SavesAll {
		t.Save(c, e, as)
	} else {
		t.Freeze(c, as)(c, e)
	}
}

// open loads a collection into the scribe's cell, notes what it needs of the file, and returns its type there.
func (s *scribe) open(c *Cut, e *entry) rdb.Type {
	e.open(&s.cell, &s.env)
	format := c.ks.types[e.kind()].Format(&s.cell, c.opts.Dialect)
	if format.Since == rdb.Version11 {
		return format.Type
	}
	if err := checkDialect(e, format, c.opts.Dialect); err != nil {
		c.misfit.CompareAndSwap(nil, &err)
	}
	for old := c.since.Load(); old < uint32(format.Since) && !c.since.CompareAndSwap(old, uint32(format.Since)); {
		old = c.since.Load()
	}
	return format.Type
}

func checkDialect(e *entry, format value.Format, dialect rdb.Dialect) error {
	if format.Since == rdb.Version11 || format.Since.Dialect() == dialect {
		return nil
	}
	return fmt.Errorf("the %s %.200q has state from XNACK, XCFGSET or an idempotent XADD, which only rdb-dialect redis can hold", e.kind(), e.name())
}

// writeHead writes all of a record that comes before the value.
func (s *scribe) writeHead(ks *Keyspace, e *entry, as rdb.Type) {
	if expiry := e.expiry(); expiry != NoExpiry {
		s.Out = rdb.AppendExpiry(s.Out, int64(expiry))
	}
	// Reads go on after the cut without saving a range, so a key's use is taken as it is now.
	now := clock.Time(ks.now.Load())
	if policy := ks.usage.Load(); policy.CountsUses() {
		s.Out = rdb.AppendFreq(s.Out, uint8(policy.count(e.usage(), now)))
	} else if idle := e.usage().idle(now); idle > 0 {
		s.Out = rdb.AppendIdle(s.Out, uint64(idle/time.Second))
	}
	s.Out = append(s.Out, byte(as))
	s.String(e.name())
}

// postpone moves what was written from start on to the backlog, where the rest of its key is.
func (s *scribe) postpone(cd *CutDatabase, start int, r record) {
	r.keys, r.bytes, s.Out = 1, bytes.Clone(s.Out[start:]), s.Out[:start]
	cd.mu.Lock()
	defer cd.mu.Unlock()
	cd.backlog = append(cd.backlog, r)
}

// release frees what a record holds, whether or not it was written.
func (c *Cut) release(r *record) {
	switch {
	case r.loan.ref != 0:
		c.ks.heap.Return(r.loan.ref)
	case r.image != nil:
		c.images.thaw(c.ks, r.image)
	}
}

// Dump appends a key's type and value, as DUMP has them, and returns the version that they need. It reports whether the key exists.
func (tx *Tx) Dump(k Key, to *value.Encoder, dialect rdb.Dialect) (since rdb.Version, found bool, err error) {
	return tx.dump(tx.count(tx.use(k)), to, dialect)
}

// DumpUnused is Dump for one who only looks: it counts as no use of the key.
func (tx *Tx) DumpUnused(k Key, to *value.Encoder, dialect rdb.Dialect) (since rdb.Version, found bool, err error) {
	return tx.dump(tx.find(k), to, dialect)
}

func (tx *Tx) dump(e *entry, to *value.Encoder, dialect rdb.Dialect) (since rdb.Version, found bool, err error) {
	if !e.exists() {
		return 0, false, nil
	}
	content := e.content(tx.heap)
	if tx.Spend(rootCost * len(content)); e.kind() == value.String {
		to.Out = to.Compressor.AppendString(append(to.Out, byte(rdb.TypeString)), content)
		return rdb.Version11, true, nil
	}
	t, cell := tx.ks.types[e.kind()], tx.view(e)
	tx.env.Limits = tx.ks.limits.Load()
	format := t.Format(cell, dialect)
	if err := checkDialect(e, format, dialect); err != nil {
		return 0, true, err
	}
	drain := to.Drain
	defer func() { to.Drain = drain }()
	to.Drain = func(none value.Parcel) bool {
		tx.Spend(to.Work)
		to.Work = 0
		return drain == nil || drain(none)
	}
	if cell.Root != 0 {
		tx.Spend(t.Bytes(cell))
	}
	to.Out = append(to.Out, byte(format.Type))
	encode(t, cell, to, format.Type)
	return format.Since, true, nil
}
