package members

import (
	"bytes"

	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/table"
	"github.com/sorrel-db/sorrel/internal/value"
)

// A Batch holds members that are to join a table all at once. Its zero value is empty.
type Batch struct {
	pile  table.Pile
	bytes int
}

// Add makes a member, and returns its block and its value, which the caller fills.
func (b *Batch) Add(env *value.Env, name []byte, valueLen int, mark bool) (mem.Ref, []byte) {
	var room [10]byte
	header := appendHeader(room[:0], len(name), valueLen, mark)
	size := len(header) + len(name) + valueLen
	ref := env.Mem.Alloc(size)
	block := env.Heap.Bytes(ref, size)
	copy(block[copy(block, header):], name)
	b.pile.Add(env.Mem, value.HashOf(env.Seed, name), ref)
	b.bytes += mem.BlockSize(size)
	return ref, block[size-valueLen:]
}

// Join moves a batch into the table, and reports whether all names were distinct. If not, both end up empty.
func (t *Table) Join(env *value.Env, b *Batch) bool {
	b.pile.Take(env.Mem, &t.table)
	sorted := table.Sort(env.Mem, &b.pile)
	defer sorted.Free(env.Mem)
	t.bytes, b.bytes = t.bytes+b.bytes, 0
	if sorted.Repeat(func(x, y mem.Ref) bool { return bytes.Equal(Name(env.Heap, x), Name(env.Heap, y)) }) == 0 {
		t.table.Build(env.Mem, sorted.Slots())
		return true
	}
	var it Item
	for _, slot := range sorted.Slots() {
		it.Load(env.Heap, slot.Ref())
		t.free(env, it.Ref, len(it.b))
	}
	return false
}
