package zset

import "github.com/sorrel-db/sorrel/internal/value"

// First returns the lowest member of a set that is not empty. The name is valid until the set changes or yields another.
func (z Set) First() (name []byte, score float64) {
	if !z.isLarge() {
		return z.small().member(countSize)
	}
	l := z.large()
	to, at := l.leafAt(0)
	return loadMember(z.cell.Heap, l.leaf(to).at(at))
}

// RescoreFirst gives another score to the lowest member of a set that is not empty.
func (z Set) RescoreFirst(score float64) {
	name, _ := z.First()
	z.cell.Spend(8*value.ElementCost + len(name) + len(z.cell.Packed))
	// The change may move the bytes that the name is in.
	size := max(len(name), 1)
	ref := z.cell.Mem.Alloc(size)
	defer z.cell.Mem.Free(ref, size)
	_, _, _ = z.Add(append(z.cell.Heap.Bytes(ref, size)[:0], name...), score, 0) // only an increment can fail
}
