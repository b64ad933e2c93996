// Package members is the table of named items that large hashes, sets and sorted sets are built on.
//
// An item is one block: a byte with the name's length and two flags, another
// with the value's length if it has one, the name and the value. A length that
// does not fit its byte takes four more. With its slot and its rounding, an item
// costs 12 to 14 bytes beyond its name and value.
package members

import (
	"bytes"
	"encoding/binary"
	"iter"

	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/table"
	"github.com/sorrel-db/sorrel/internal/value"
)

const (
	hasValue  = 1 << 7
	marked    = 1 << 6
	longName  = 1<<6 - 1
	longValue = 0xFF
)

// An Item is a view of a member, valid until that member is replaced or removed.
type Item struct {
	Ref    mem.Ref // 0 if there is no such member
	Hash   table.Hash
	Marked bool // means whatever the owner likes

	b               []byte
	nameAt, valueAt int
}

// Name returns the member's name.
func (it *Item) Name() []byte { return it.b[it.nameAt:it.valueAt] }

// Value returns the member's value, which may be changed in place after [Table.Put] or [Table.Keep].
func (it *Item) Value() []byte { return it.b[it.valueAt:] }

// Load makes it a view of a block. It leaves Hash alone.
func (it *Item) Load(h *mem.Heap, ref mem.Ref) {
	head := h.Bytes(ref, 2)
	at, nameLen, valueLen := 1, int(head[0]&longName), 0
	if head[0]&hasValue != 0 {
		at, valueLen = 2, int(head[1])
	}
	if nameLen == longName {
		at, nameLen = at+4, int(binary.LittleEndian.Uint32(h.Bytes(ref, at+4)[at:]))
	}
	if valueLen == longValue {
		at, valueLen = at+4, int(binary.LittleEndian.Uint32(h.Bytes(ref, at+4)[at:]))
	}
	it.Ref, it.Marked, it.b = ref, head[0]&marked != 0, h.Bytes(ref, at+nameLen+valueLen)
	it.nameAt, it.valueAt = at, at+nameLen
}

func (it *Item) duplicate(env *value.Env) mem.Ref {
	ref := env.Mem.Alloc(len(it.b))
	copy(env.Heap.Bytes(ref, len(it.b)), it.b)
	return ref
}

// Name returns the name in a block.
func Name(h *mem.Heap, ref mem.Ref) []byte {
	// A search by name does little else, so the usual header is read here.
	if head := h.Bytes(ref, 2); head[0]&longName != longName && head[1] != longValue {
		at := 1 + int(head[0]/hasValue)
		return h.Bytes(ref, at+int(head[0]&longName))[at:]
	}
	var it Item
	it.Load(h, ref)
	return it.Name()
}

func appendHeader(header []byte, nameLen, valueLen int, mark bool) []byte {
	header = append(header, byte(min(nameLen, longName)))
	if mark {
		header[0] |= marked
	}
	if valueLen > 0 {
		header[0] |= hasValue
		header = append(header, byte(min(valueLen, longValue)))
	}
	if nameLen >= longName {
		header = binary.LittleEndian.AppendUint32(header, uint32(nameLen))
	}
	if valueLen >= longValue {
		header = binary.LittleEndian.AppendUint32(header, uint32(valueLen))
	}
	return header
}

// A Table holds no Go pointer, and its zero value is empty. Put it first in a
// root block, so that the server can prefetch members.
type Table struct {
	table table.Table
	bytes int // in the items' blocks
}

// Len returns the number of members.
func (t *Table) Len() int { return t.table.Len() }

// Bytes returns the memory that the table and its items take.
func (t *Table) Bytes(env *value.Env) int { return t.bytes + t.table.Bytes(env.Heap) }

// Find looks up a name, and reports whether it is there. If not, it is ready for Put.
func (t *Table) Find(env *value.Env, name []byte, it *Item) bool {
	return t.FindHashed(env, name, value.HashOf(env.Seed, name), it)
}

// FindHashed is Find for a name whose hash is known, as from an item of another table.
func (t *Table) FindHashed(env *value.Env, name []byte, hash table.Hash, it *Item) bool {
	it.Hash = hash
	for _, slot := range t.table.Find(env.Heap, hash) {
		if it.Load(env.Heap, slot.Ref()); bytes.Equal(it.Name(), name) {
			return true
		}
	}
	it.Ref = 0
	return false
}

// Put adds the member that Find missed, or reshapes the one that it found. The
// caller then fills its Value, which is arbitrary. Its Ref may change.
func (t *Table) Put(env *value.Env, it *Item, name []byte, valueLen int, mark bool) {
	t.put(env, it, name, nil, valueLen, mark)
}

// Resize is Put for a member that was found, and keeps as much of its value as fits.
func (t *Table) Resize(env *value.Env, it *Item, valueLen int, mark bool) {
	env.Spend(len(it.b))
	t.put(env, it, it.Name(), it.Value(), valueLen, mark)
}

func (t *Table) put(env *value.Env, it *Item, name, kept []byte, valueLen int, mark bool) {
	t.Keep(env, it.Hash)
	var room [10]byte
	header := appendHeader(room[:0], len(name), valueLen, mark)
	size := len(header) + len(name) + valueLen
	old, oldSize := it.Ref, len(it.b)
	inPlace := old != 0 && len(header) == it.nameAt && mem.BlockSize(size) == mem.BlockSize(oldSize)
	if !inPlace {
		it.Ref = env.Mem.Alloc(size)
		t.bytes += mem.BlockSize(size)
	}
	it.b, it.Marked = env.Heap.Bytes(it.Ref, size), mark
	it.nameAt, it.valueAt = copy(it.b, header), size-valueLen
	if inPlace {
		return
	}
	copy(it.Name(), name)
	if old == 0 {
		t.table.Insert(env.Mem, it.Hash, it.Ref)
		return
	}
	copy(it.Value(), kept)
	t.table.Replace(env.Heap, it.Hash, old, it.Ref)
	t.free(env, old, oldSize)
}

// Remove takes out a member that was found.
func (t *Table) Remove(env *value.Env, it *Item) {
	t.remove(env, it.Hash, it.Ref, len(it.b))
	it.Ref = 0
}

func (t *Table) remove(env *value.Env, hash table.Hash, ref mem.Ref, size int) {
	t.Keep(env, hash)
	t.free(env, ref, size)
	t.table.Remove(env.Mem, hash, ref)
}

func (t *Table) free(env *value.Env, ref mem.Ref, size int) {
	env.Mem.Free(ref, size)
	t.bytes -= mem.BlockSize(size)
}

// Range yields the members from one hash up to another, in hash order, which
// all tables share. It reuses one Item. The table must not change meanwhile.
func (t *Table) Range(env *value.Env, from, to table.Hash) iter.Seq[*Item] {
	return func(yield func(*Item) bool) {
		var it Item
		for slot := range t.table.Walk(env.Heap, from, to) {
			it.Load(env.Heap, slot.Ref())
			if it.Hash = slot.Hash(); !yield(&it) {
				return
			}
		}
	}
}

// All is Range over every member. It charges for the work.
func (t *Table) All(env *value.Env) iter.Seq[*Item] {
	env.Spend(t.Len()*value.ElementCost + t.bytes)
	return t.Range(env, 0, table.End)
}

// Scan visits about count members from a cursor on, and returns the next cursor, or 0 at the end.
func (t *Table) Scan(env *value.Env, cursor uint64, count int, visit func(*Item)) uint64 {
	env.Spend(min(count, t.Len()) * value.ElementCost)
	last := table.End
	for it := range t.Range(env, table.Hash(cursor%uint64(table.End)), table.End) {
		// A cursor cannot point between members with the same hash.
		if count <= 0 && it.Hash != last {
			return uint64(it.Hash)
		}
		count, last = count-1, it.Hash
		visit(it)
	}
	return 0
}

// Random picks a member of a table that is not empty.
func (t *Table) Random(env *value.Env, it *Item) {
	slot := t.table.Random(env.Heap)
	it.Load(env.Heap, slot.Ref())
	it.Hash = slot.Hash()
}

// CopyTo fills an empty table with copies of the members.
func (t *Table) CopyTo(env *value.Env, dst *Table) {
	t.table.CopyTo(env.Mem, &dst.table, func(ref mem.Ref) mem.Ref {
		var it Item
		it.Load(env.Heap, ref)
		return it.duplicate(env)
	})
	dst.bytes = t.bytes
}

// Clear frees the members and the table.
func (t *Table) Clear(env *value.Env) {
	t.thaw(env)
	t.table.Purge(env.Mem)
	t.bytes = 0
}
