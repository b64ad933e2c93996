package list

const (
	// A packed list is its count, its width and its run.
	countAt, widthAt, headerSize = 0, 1, 2

	maxPackedElements = 128
)

// A leaf is a run in its place: a packed list, or a page of a large one. It is valid until another leaf changes.
type leaf struct {
	run
	first int   // the index of its first element
	page  *node // nil if the list is packed
	last  bool  // whether it ends the list
}

// load finds the leaf that holds an index.
func (l List) load(f *leaf, index int) {
	if l.cell.Root == 0 {
		b := l.cell.Packed
		f.bytes, f.count, f.width = b[headerSize:], int(b[countAt]), int(b[widthAt])
		f.first, f.page, f.last = 0, nil, true
		return
	}
	top := &l.root().top
	p, within := l.descend(top, index, 0)
	f.bytes, f.count, f.width = l.block(p)[p.start:p.end], p.count, int(p.width)
	f.first, f.page = index-within, p
	f.last = f.first+f.count == top.count
}

// loadPacked loads a list that has no root, and reports whether it can take s and stay packed.
func (l List) loadPacked(f *leaf, s []byte) bool {
	if len(l.cell.Packed) == 0 {
		f.width = widthFor(s)
	} else {
		l.load(f, 0)
	}
	return f.count < maxPackedElements && f.sizeWith(s) <= maxRunBytes
}

// store records a leaf's new count and width. It is not empty.
func (l List) store(f *leaf) {
	l.cell.Changed = true
	if f.page == nil {
		l.cell.Packed[countAt], l.cell.Packed[widthAt] = byte(f.count), byte(f.width)
		return
	}
	f.page.width = uint8(f.width)
	l.descend(&l.root().top, f.first, f.count-f.page.count)
}

// offset returns where the leaf's i-th element starts, or for its count, where it ends.
func (l List) offset(f *leaf, i int) int {
	switch {
	case f.width != 0 || i == 0:
		return i * f.width
	case i == f.count:
		return len(f.bytes)
	case f.page != nil && f.last && f.count-i <= tailLength && f.count > tailLength:
		return l.root().tail.offset(&f.run, f.count-i)
	}
	return f.skip(0, i)
}

// splice replaces bytes of a leaf by a gap, which it returns to be filled.
func (l List) splice(f *leaf, at, remove, insert int) []byte {
	if f.page != nil {
		l.splicePage(f, at, remove, insert)
	} else {
		if len(l.cell.Packed) == 0 {
			l.cell.Splice(0, 0, headerSize)
		}
		l.cell.Splice(headerSize+at, remove, insert)
		f.bytes = l.cell.Packed[headerSize:]
	}
	return f.bytes[at : at+insert]
}

// insertInto puts s before the i-th element of a leaf that can take it.
func (l List) insertInto(f *leaf, i int, s []byte) {
	if !f.accepts(s) {
		l.tag(f)
	}
	size := f.sizeOf(s)
	f.put(l.splice(f, l.offset(f, i), 0, size), s)
	if f.page != nil && f.last && f.width == 0 {
		l.root().tail.inserted(f.count-i, size)
	}
	f.count++
	l.store(f)
}

// tag gives a tag to each element of a leaf, whose taggedSize is within bounds.
func (l List) tag(f *leaf) {
	if f.width == 0 {
		return
	}
	var room [maxRunBytes]byte
	tagged := f.tagged(&room)
	copy(l.splice(f, 0, len(f.bytes), len(tagged)), tagged)
	f.width = 0
}

// cutFrom removes a leaf's elements from one up to another, which lie between two offsets.
func (l List) cutFrom(f *leaf, from, to, start, end int) {
	inside := (f.first > 0 || from > 0) && (!f.last || to < f.count)
	if to-from < f.count {
		l.splice(f, start, end-start, 0)
	}
	if f.page != nil && f.last {
		l.root().tail.removed(f.count-to, to-from)
	}
	f.count -= to - from
	l.settle(f, inside)
}

// settle records that a leaf has lost elements, and gives back the memory that is no longer needed.
func (l List) settle(f *leaf, inside bool) {
	switch {
	case f.count > 0:
		l.store(f)
	case f.page == nil:
		l.cell.Splice(0, len(l.cell.Packed), 0)
	default:
		l.removePage(f.first)
	}
	if l.cell.Root == 0 {
		return
	}
	r := l.root()
	if f.count > 0 && (inside || int(f.page.size)-len(f.bytes) > r.used/2) {
		l.trimPage(f.page)
	}
	if inside {
		l.mend(f.first)
		l.mend(f.first + f.count)
	}
	if r.top.count <= maxPackedElements/2 && r.used <= maxRunBytes/2 {
		l.demote()
	}
}

// promote turns a packed list, which may be empty and is loaded, into a large one.
func (l List) promote(f *leaf) {
	l.newRoot()
	if f.count > 0 {
		l.insertPage(0, l.copyPage(f.run))
	}
	l.cell.Splice(0, len(l.cell.Packed), 0)
}

// demote packs a large list that has become small.
func (l List) demote() {
	var f leaf
	for l.load(&f, 0); !f.last; l.load(&f, 0) {
		l.mend(f.count)
	}
	copy(l.cell.Splice(0, 0, headerSize+len(f.bytes))[headerSize:], f.bytes)
	l.free()
	f.page = nil
	l.store(&f)
}
