// Package list is the list type: strings in the order in which they were put.
//
// Elements lie one after another in runs of at most 256 elements and 8 kB. If all
// in a run have the same length, as identifiers and records often do, the run
// states it once: they cost nothing beyond their bytes, and are found by
// multiplying. Otherwise each has the one-byte tag of package packed.
//
// A small list is one run, packed in its cell. A large one is a run to a page, under
// a tree that counts elements, so an index is found in logarithmic time. A page
// costs 32 bytes in its parent, its only owner. Only the two end pages keep room to
// grow, an eighth of the list at most; the rest are cut to size, and an edit in the
// middle merges the neighbours that fit in one page. A position is an index, which
// no rearrangement of pages disturbs.
//
// A length after each element, as Redis has, would let a run be read backwards, but
// double the overhead. Instead the root remembers the sizes of the last few elements.
package list

import (
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/value"
)

// A List is a view of a cell, which is empty or holds a list.
type List struct{ cell *value.Cell }

// Of returns the list in a cell.
func Of(cell *value.Cell) List { return List{cell} }

// An End is one of a list's two.
type End bool

// The ends.
const (
	Left  End = false
	Right End = true
)

// Type returns what the keyspace needs in order to hold lists.
func Type() *value.Type {
	return &value.Type{
		Kind:     value.List,
		Encoding: func(c *value.Cell) string { return Of(c).encoding() },
		Bytes:    func(c *value.Cell) int { return Of(c).root().owned },
		Clone:    func(c *value.Cell) mem.Ref { return Of(c).clone() },
		Format:   savedAs,
		Save:     save,
		Freeze:   freeze,
		Relocate: relocate,
		Free:     func(c *value.Cell) { Of(c).free() },
	}
}

// encoding estimates whether Redis, as it is set by default, would keep the list in one piece.
func (l List) encoding() string {
	const maxListpack, elementOverhead = 8 << 10, 2
	size := len(l.cell.Packed)
	if l.cell.Root != 0 {
		size = l.root().used
	}
	if size+elementOverhead*l.Len() > maxListpack {
		return "quicklist"
	}
	return "listpack"
}

// Len returns the number of elements.
func (l List) Len() int {
	switch {
	case l.cell.Root != 0:
		return l.root().top.count
	case len(l.cell.Packed) == 0:
		return 0
	}
	return int(l.cell.Packed[countAt])
}

// Push adds an element at an end.
func (l List) Push(end End, s []byte) {
	var f leaf
	if l.cell.Root == 0 && l.loadPacked(&f, s) {
		l.insertInto(&f, end.of(f.count), s)
		return
	}
	index := end.of(l.Len())
	if l.cell.Root == 0 {
		l.promote(&f)
	}
	if l.Len() == 0 {
		l.addPage(0, s)
		return
	}
	l.load(&f, max(index-1, 0))
	if f.canPush(end, s) {
		l.insertInto(&f, index-f.first, s)
		return
	}
	l.trimPage(f.page)
	l.addPage(index, s)
}

// of returns the position of the end among so many elements.
func (e End) of(count int) int {
	if e == Right {
		return count
	}
	return 0
}

// Insert adds an element before the one at an index, which may be Len.
func (l List) Insert(index int, s []byte) {
	if index == 0 || index == l.Len() {
		l.Push(index > 0, s)
		return
	}
	var f leaf
	if l.cell.Root == 0 && !l.loadPacked(&f, s) {
		l.promote(&f)
	}
	l.load(&f, index)
	if f.count < maxPageElements && f.sizeWith(s) <= maxRunBytes {
		l.insertInto(&f, index-f.first, s)
		return
	}
	first, end := f.first, f.first+f.count
	if index > first {
		l.split(&f, index-first)
	}
	l.addPage(index, s)
	for _, seam := range [...]int{first, index, index + 1, end + 1} {
		l.mend(seam)
	}
}

// Set replaces the element at an index.
func (l List) Set(index int, s []byte) {
	var f leaf
	l.load(&f, index)
	at := l.offset(&f, index-f.first)
	if f.accepts(s) && f.sizeOf(s) == f.sizeAt(at) {
		l.keep(f.page)
		f.put(f.bytes[at:], s)
		l.cell.Changed = true
		return
	}
	if f.sizeWith(s) > maxRunBytes {
		l.Insert(index, s)
		l.Cut(index+1, 1)
		return
	}
	if !f.accepts(s) {
		l.tag(&f)
		at = l.offset(&f, index-f.first)
	}
	f.put(l.splice(&f, at, f.sizeAt(at), f.sizeOf(s)), s)
	l.forgetTail(&f)
	l.settle(&f, f.first > 0 && !f.last)
}

// Cut removes n elements from an index on. They must exist.
func (l List) Cut(index, n int) {
	for n > 0 {
		var f leaf
		l.load(&f, index)
		from := index - f.first
		to := min(from+n, f.count)
		n -= to - from
		l.cutFrom(&f, from, to, l.offset(&f, from), l.offset(&f, to))
	}
}

// Drop removes n elements at an end. They must exist.
func (l List) Drop(end End, n int) { l.Cut(end.of(l.Len()-n), n) }
