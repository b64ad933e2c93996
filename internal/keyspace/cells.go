package keyspace

import (
	"bytes"
	"encoding/binary"

	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/value"
)

const (
	refSize = 8
	// maxSpareCells is how many cells a Tx keeps between commands.
	maxSpareCells = 32
)

// cells are the values that a command has opened.
type cells struct {
	env      *value.Env
	open     []*openCell
	opened   int
	index    cellIndex
	viewed   value.Cell // for a look that ends before the next
	expiring partExpiry
	editor   editor
	sweeps   bool // whether a look at a key may leave some of its expired parts
}

// A cellIndex spares a command that opens very many cells a search of them all for each.
type cellIndex struct {
	byID map[uint64][]*openCell
	len  int // how many of the open cells it has
}

type openCell struct {
	value.Cell
	key   Key
	kind  value.Kind
	mode  cellMode
	quiet bool // storing it does not Signal
}

type cellMode int

const (
	reading cellMode = iota
	editing
	replacing
)

// Read opens a key's value for a client to see. The cell is empty if the key does not exist.
func (tx *Tx) Read(k Key, kind value.Kind) (*value.Cell, error) {
	return tx.openExisting(k, tx.count(tx.use(k)), kind, reading)
}

// View is Read for a command that looks at very many keys. The cell is valid only until the Tx's next use.
func (tx *Tx) View(k Key, kind value.Kind) (*value.Cell, error) {
	e := tx.count(tx.use(k))
	if e.exists() && e.kind() != kind {
		return nil, ErrWrongType
	}
	c := tx.view(e)
	if tx.hasHiddenParts(e) {
		tx.hideParts(c, kind)
	}
	// A collection is searched from one end. A string is not, so its user charges for what it touches.
	if kind != value.String {
		tx.Spend(len(c.Packed))
	}
	return c, nil
}

// Edit opens a key's value to be changed, or created if the cell is empty. A
// command that names one key twice gets the same cell, and may change the key in no other way.
func (tx *Tx) Edit(k Key, kind value.Kind) (*value.Cell, error) {
	candidates := tx.open[:tx.opened]
	if len(candidates) > maxSpareCells {
		candidates = tx.index.lookUp(candidates, k)
	}
	for _, c := range candidates {
		if c.mode == editing && c.kind == kind && c.key.id == k.id && bytes.Equal(c.key.Name, k.Name) {
			return &c.Cell, nil
		}
	}
	return tx.openExisting(k, tx.use(k), kind, editing)
}

// EditQuietly is Edit for changes that Redis hides from WATCH and tracking, such
// as those to a stream's groups. The handler calls [Tx.Signal] for any other.
func (tx *Tx) EditQuietly(k Key, kind value.Kind) (*value.Cell, error) {
	cell, err := tx.Edit(k, kind)
	if last := tx.opened - 1; err == nil && cell == &tx.open[last].Cell {
		tx.open[last].quiet = true
	}
	return cell, err
}

// lookUp returns those of the open cells that may be a key's.
func (x *cellIndex) lookUp(open []*openCell, k Key) []*openCell {
	if x.byID == nil {
		x.byID = map[uint64][]*openCell{}
	}
	for _, c := range open[x.len:] {
		x.byID[c.key.id] = append(x.byID[c.key.id], c)
	}
	x.len = len(open)
	return x.byID[k.id]
}

// Replace returns an empty cell, which takes the place of whatever a key holds
// when the command ends, and drops its expiry. Until then the key can still be read.
func (tx *Tx) Replace(k Key, kind value.Kind) *value.Cell {
	c := tx.openCell(k, kind, replacing)
	c.Reset(nil, 0, 0)
	return c
}

// Scratch returns an empty cell that belongs to no key. The caller frees any root that it gives it.
func (tx *Tx) Scratch() *value.Cell {
	c := tx.openCell(Key{}, 0, reading)
	c.Reset(nil, 0, 0)
	return c
}

// KindOf returns the kind of a key's value, and whether the key exists.
func (tx *Tx) KindOf(k Key) (value.Kind, bool) {
	if e := tx.use(k); e.exists() {
		return e.kind(), true
	}
	return 0, false
}

func (tx *Tx) openExisting(k Key, e *entry, kind value.Kind, mode cellMode) (*value.Cell, error) {
	if e.exists() && e.kind() != kind {
		return nil, ErrWrongType
	}
	hides := tx.hasHiddenParts(e)
	if hides && mode == editing {
		tx.expireParts(k)
	}
	frozen := mode == editing && tx.ks.cut.Load() != nil
	if frozen {
		tx.preserve(k) // some commands that only read update a cache in the value
	}
	if mode == editing && kind == value.String {
		tx.unshare(k, e)
	}
	c := tx.openCell(k, kind, mode)
	if tx.load(c, e); frozen {
		tx.holdImage(c)
	}
	if hides && mode == reading {
		tx.hideParts(c, kind)
	}
	tx.Spend(len(c.Packed))
	return c, nil
}

func (tx *Tx) openCell(k Key, kind value.Kind, mode cellMode) *value.Cell {
	if tx.opened == len(tx.open) {
		tx.open = append(tx.open, &openCell{Cell: value.Cell{Env: tx.env}})
	}
	c := tx.open[tx.opened]
	tx.opened++
	c.key, c.kind, c.mode, c.quiet = k, kind, mode, false
	tx.env.Limits = tx.ks.limits.Load()
	return &c.Cell
}

// view returns an entry's value, until the next view.
func (tx *Tx) view(e *entry) *value.Cell {
	tx.load(&tx.viewed, e)
	return &tx.viewed
}

func (tx *Tx) load(c *value.Cell, e *entry) { e.open(c, tx.env) }

// open makes a cell hold the entry's value, which can grow in place into the rounding of its block.
func (e *entry) open(c *value.Cell, env *value.Env) {
	if c.Env = env; !e.exists() {
		c.Reset(nil, 0, 0)
		return
	}
	t, content, due := e.traits(), e.content(env.Heap), e.partsDue(env.Heap)
	switch {
	case t.isCollection(rooted):
		c.Reset(nil, mem.Ref(binary.LittleEndian.Uint64(content)), due)
	case due != 0:
		end := len(content) - deadlineSize
		c.Reset(content[:end:end], 0, due)
	case t&external != 0:
		x := e.extent()
		c.Reset(env.Heap.Bytes(x.ref, int(x.capacity))[:x.len], 0, 0)
	default:
		c.Reset(env.Heap.Bytes(e.ref, mem.BlockSize(len(e.b)))[e.payloadAt:len(e.b)], 0, 0)
	}
}

// storeCells ends a command's use of its cells.
func (tx *Tx) storeCells() {
	if len(tx.editor.images) > 0 {
		tx.releaseImages(0)
	}
	open := tx.open[:tx.opened]
	tx.opened = 0
	for _, c := range open {
		switch {
		case c.mode == editing && c.Changed:
			tx.announceCell(c)
			tx.storeCell(c.key, c.kind, &c.Cell, tx.find(c.key).expiry())
			tx.effects.repeatRequest()
			if tx.changes++; !c.quiet {
				tx.Signal(c.key)
			}
		case c.mode == replacing && (!c.IsEmpty() || tx.find(c.key).exists()):
			tx.announceCell(c)
			replaced := tx.find(c.key).holdings()
			tx.storeCell(c.key, c.kind, &c.Cell, NoExpiry)
			tx.freeRoot(replaced)
			tx.effects.repeatRequest()
			tx.changed(c.key)
		}
	}
	if len(tx.open) > maxSpareCells {
		tx.open, tx.index = nil, cellIndex{}
	}
}

// storeCell makes a key hold a cell's value. It frees no root: a type frees those that it has emptied.
func (tx *Tx) storeCell(k Key, kind value.Kind, c *value.Cell, expiry Expiry) {
	e := tx.find(k)
	if kind == value.SortedSet {
		tx.stirred = true // any change of scores may bring forward what a waiter wants
	}
	if c.IsEmpty() {
		if x := e.extent(); e.exists() {
			tx.remove(k)
			x.free(tx.cache)
		}
		return
	}
	wasDue := e.partsDue(tx.heap)
	if c.Root != 0 && c.Root == e.holdings().root && c.Due == wasDue && (c.Due == 0 || c.Due >= tx.now) {
		return
	}
	t := seal(kind, c)
	tx.putBytes(k, t, c.Packed, expiry)
	if c.Due != 0 && (wasDue == 0 || c.Due < wasDue || wasDue < tx.now) {
		tx.scheduleParts(k)
	}
}

// seal turns a cell's Packed into the content of an entry, and returns its traits.
func seal(kind value.Kind, c *value.Cell) traits {
	t := traits(kind)
	if kind == value.String {
		t |= edited
	}
	if c.Root != 0 {
		t |= rooted
		binary.LittleEndian.PutUint64(c.Splice(0, len(c.Packed), refSize), uint64(c.Root))
	}
	if c.Due != 0 {
		t |= timed
		binary.LittleEndian.PutUint64(c.Splice(len(c.Packed), 0, deadlineSize), uint64(c.Due))
	}
	return t
}
