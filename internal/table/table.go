// Package table is the hash table: a multiset of (hash, [mem.Ref]) pairs kept
// in hash order. The owner hashes its items, with a secret seed, and tells
// those with equal hashes apart.
//
// The top bits of a hash choose a segment, through a directory if there are several. A segment is a
// sorted array with gaps, in which each item sits at or soon after the place
// that its hash is proportional to. A slot is one word, hash above Ref, so
// resizing is a sequential copy that never visits an item. That makes it cheap
// enough to grow a segment by a sixteenth at a time, which keeps the table under
// 10 bytes an item at every size; a table that doubles swings between 9 and 18.
// No step touches more than two segments of 128 kB and the directory.
//
// Since the order never depends on the layout, a hash is a scan cursor that
// survives any growing and shrinking, and repeats nothing.
//
// A Table is not safe for concurrent use, except for its Prefetch methods.
package table

import (
	"iter"
	"math/rand/v2"
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/mem"
)

// A Hash is the HashBits of an item's hash that the table keeps.
type Hash uint32

const (
	// HashBits is the width of a Hash.
	HashBits = 64 - mem.RefBits
	// End is one past the largest Hash.
	End Hash = 1 << HashBits
)

// A Slot is an item and its hash. The zero Slot is a gap.
type Slot uint64

func makeSlot(hash Hash, ref mem.Ref) Slot { return Slot(hash)<<mem.RefBits | Slot(ref) }

// Hash returns the item's hash.
func (s Slot) Hash() Hash { return Hash(s >> mem.RefBits) }

// Ref returns the item.
func (s Slot) Ref() mem.Ref { return mem.Ref(s) & (1<<mem.RefBits - 1) }

// A Table holds no Go pointer, and its zero value is empty. An empty table owns no memory.
type Table struct {
	root atomic.Uint64 // a directory; atomic for the sake of Prefetch
	len  int
}

func (t *Table) directory() directory { return directory(t.root.Load()) }

// Len returns the number of items.
func (t *Table) Len() int { return t.len }

// Find returns the items with the given hash. The slice is valid until the table changes.
func (t *Table) Find(h *mem.Heap, hash Hash) []Slot {
	dir := t.directory()
	if dir == 0 {
		return nil
	}
	seg := dir.segmentOf(h, hash)
	slots := seg.slots(h)
	first := seek(slots, seg.home(hash), hash)
	end := first
	for slots[end].Hash() == hash && slots[end] != 0 {
		end++
	}
	return slots[first:end]
}

// Replace puts ref in the place of old, which must be in the table.
func (t *Table) Replace(h *mem.Heap, hash Hash, old, ref mem.Ref) {
	seg := t.directory().segmentOf(h, hash)
	slots := seg.slots(h)
	slots[indexOf(slots, seg, makeSlot(hash, old))] = makeSlot(hash, ref)
}

// Insert adds an item.
func (t *Table) Insert(c *mem.Cache, hash Hash, ref mem.Ref) { t.InsertGrowing(c, hash, ref, Briskly) }

// A Growth says how far a small table grows at a time: by its size, shifted right so far.
type Growth uint8

const (
	// Briskly copies least.
	Briskly Growth = 1
	// Snugly is for an owner whose items are all in small tables, where room to spare adds up.
	Snugly Growth = 3
)

// InsertGrowing is Insert with a choice of growth.
func (t *Table) InsertGrowing(c *mem.Cache, hash Hash, ref mem.Ref, growth Growth) {
	if t.len == 0 {
		t.link(c.Heap(), 0, newSegment(c, minSlots, 0), 0)
	}
	for h := c.Heap(); ; t.grow(c, hash, growth) {
		seg, count := t.locate(h, hash)
		if count < seg.capacity() && seg.insert(h, makeSlot(hash, ref)) {
			t.recount(h, hash, seg, +1)
			return
		}
	}
}

// Remove takes out an item, which must be in the table.
func (t *Table) Remove(c *mem.Cache, hash Hash, ref mem.Ref) {
	seg, count := t.locate(c.Heap(), hash)
	seg.remove(c.Heap(), makeSlot(hash, ref))
	if t.recount(c.Heap(), hash, seg, -1); t.len == 0 {
		t.Clear(c)
	} else if seg.shouldShrink(count - 1) {
		t.shrink(c, hash)
	}
}

// Clear empties the table. The items are the owner's to free.
func (t *Table) Clear(c *mem.Cache) {
	dir := t.directory()
	if dir == 0 {
		return
	}
	t.root.Store(0)
	t.len = 0
	for hash := Hash(0); hash < End; {
		seg := dir.segmentOf(c.Heap(), hash)
		hash += seg.span()
		seg.free(c)
	}
	dir.free(c)
}

// MoveTo hands all the items to an empty table, in one step.
func (t *Table) MoveTo(dst *Table) {
	dst.root.Store(t.root.Swap(0))
	dst.len, t.len = t.len, 0
}

// CopyTo gives an empty table the same layout, with what duplicate makes of each item.
func (t *Table) CopyTo(c *mem.Cache, dst *Table, duplicate func(mem.Ref) mem.Ref) {
	h, dir := c.Heap(), t.directory()
	if dir == 0 {
		return
	}
	copied := newDirectory(c, dir.depth())
	for hash := Hash(0); hash < End; {
		seg, count := t.locate(h, hash)
		twin := newSegment(c, seg.size(), seg.depth())
		slots, twinSlots := seg.slots(h), twin.slots(h)
		for i, slot := range slots {
			h.Prefetch(slots[min(i+2*window, len(slots)-1)].Ref(), 0)
			if slot != 0 {
				twinSlots[i] = makeSlot(slot.Hash(), duplicate(slot.Ref()))
			}
		}
		copied = copied.with(h, hash, twin, count)
		hash += seg.span()
	}
	dst.root.Store(uint64(copied))
	dst.len = t.len
}

// From yields the items whose hash is at least from, in hash order. The table must not change meanwhile.
func (t *Table) From(h *mem.Heap, from Hash) iter.Seq[Slot] {
	return func(yield func(Slot) bool) {
		dir := t.directory()
		for dir != 0 && from < End {
			seg := dir.segmentOf(h, from)
			slots := seg.slots(h)
			for _, slot := range slots[seek(slots, seg.home(from), from):] {
				if slot != 0 && !yield(slot) {
					return
				}
			}
			from = seg.start(from) + seg.span()
		}
	}
}

// Walk yields the items from one hash up to another, in hash order, having begun
// to load each a little earlier. The table must not change meanwhile.
func (t *Table) Walk(h *mem.Heap, from, to Hash) iter.Seq[Slot] {
	return func(yield func(Slot) bool) {
		var volley mem.Volley
		var loading [mem.VolleySize]Slot
		n := 0
		flush := func() bool {
			volley.Fire()
			for _, slot := range loading[:n] {
				if !yield(slot) {
					return false
				}
			}
			n = 0
			return true
		}
		for slot := range t.From(h, from) {
			if slot.Hash() >= to {
				break
			}
			volley.Add(h.Spot(slot.Ref(), 0))
			loading[n] = slot
			if n++; n == len(loading) && !flush() {
				return
			}
		}
		flush()
	}
}

// Random returns an item of a table that is not empty. All are about equally likely.
func (t *Table) Random(h *mem.Heap) Slot {
	for range 64 {
		slots := t.directory().segmentOf(h, rand.N(End)).slots(h)
		if slot := slots[rand.IntN(len(slots))]; slot != 0 {
			return slot
		}
	}
	// Removal in scan order has left the table nearly all gaps.
	for from := rand.N(End); ; from = 0 {
		for slot := range t.From(h, from) {
			return slot
		}
	}
}

// Bytes returns the memory that the table takes, without its items.
func (t *Table) Bytes(h *mem.Heap) int {
	dir := t.directory()
	if dir == 0 {
		return 0
	}
	size := dir.bytes()
	for hash := Hash(0); hash < End; {
		seg := dir.segmentOf(h, hash)
		size += seg.size() * slotSize
		hash += seg.span()
	}
	return size
}
