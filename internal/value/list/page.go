package list

import "github.com/sorrel-db/sorrel/internal/mem"

// roomShare is how many times larger a list is than the room at one of its ends.
const roomShare = 8

func (l List) block(p *node) []byte { return l.cell.Heap.Bytes(p.ref, int(p.size)) }

// newPage returns a page with bytes to be filled, and room on either side of them.
func (l List) newPage(before, used, after int) node {
	l.cell.Spend(used)
	size := mem.BlockSize(before + used + after)
	if after == 0 && before > 0 {
		before = size - used
	}
	p := node{ref: l.cell.Mem.Alloc(size), start: uint32(before), end: uint32(before + used), size: uint32(size)}
	l.cell.Fresh(p.ref)
	r := l.root()
	r.used += used
	r.owned += size
	return p
}

func (l List) freePage(p *node) {
	l.keep(p)
	r := l.root()
	r.used -= int(p.end - p.start)
	r.owned -= int(p.size)
	l.cell.Mem.Free(p.ref, int(p.size))
}

// replaceBlock gives a page the block of a new one.
func (l List) replaceBlock(p, next *node) {
	l.freePage(p)
	p.ref, p.start, p.end, p.size = next.ref, next.start, next.end, next.size
}

// copyPage returns a page that just holds a run.
func (l List) copyPage(r run) node {
	p := l.newPage(0, len(r.bytes), 0)
	p.count, p.width = r.count, uint8(r.width)
	copy(l.block(&p), r.bytes)
	return p
}

// trimPage takes away a page's room.
func (l List) trimPage(p *node) {
	if bytes := l.block(p)[p.start:p.end]; mem.BlockSize(len(bytes)) < int(p.size) {
		next := l.copyPage(run{bytes: bytes})
		l.replaceBlock(p, &next)
	}
}

// room returns how much an end page of so many bytes should have to grow into.
func (l List) room(used int) int { return max(0, min(l.root().used/roomShare, maxRunBytes-used)) }

// addPage makes a page of one element, at an index that is between pages.
func (l List) addPage(index int, s []byte) {
	r := run{width: widthFor(s)}
	size, before, after := r.sizeOf(s), 0, 0
	switch index {
	case l.Len():
		after = l.room(size)
	case 0:
		before = l.room(size)
	}
	p := l.newPage(before, size, after)
	p.count, p.width = 1, uint8(r.width)
	r.put(l.block(&p)[p.start:], s)
	l.insertPage(index, p)
}

// canPush reports whether an end page should take s.
func (f *leaf) canPush(end End, s []byte) bool {
	return f.count < maxPageElements && f.sizeWith(s) <= f.pushLimit(end)
}

// pushLimit returns the size to which an end page should grow. One that is nearly full is not moved for the little room that it could gain.
func (f *leaf) pushLimit(end End) int {
	room := f.page.start
	if end == Right {
		room = f.page.size - f.page.end
	}
	return max(maxRunBytes-maxRunBytes/roomShare, min(maxRunBytes, len(f.bytes)+int(room)))
}

// splicePage makes a gap by moving the shorter side of it, or failing that, the page.
func (l List) splicePage(f *leaf, at, remove, insert int) {
	l.keep(f.page)
	p, growth := f.page, insert-remove
	head, rest := f.bytes[:at], f.bytes[at+remove:]
	block, start, end := l.block(p), int(p.start), int(p.end)
	switch {
	case len(head) <= len(rest) && growth <= start:
		start -= growth
		copy(block[start:], head)
	case len(rest) <= len(head) && end+growth <= len(block):
		end += growth
		copy(block[end-len(rest):], rest)
	default:
		l.movePage(f, head, insert, rest)
		return
	}
	p.start, p.end, f.bytes = uint32(start), uint32(end), block[start:end]
	l.root().used += growth
}

// movePage gives a page a new block, with fresh room where it is growing at an end of the list.
func (l List) movePage(f *leaf, head []byte, gap int, rest []byte) {
	p, used := f.page, len(head)+gap+len(rest)
	room, before, after := l.room(used), 0, 0
	if f.first == 0 {
		if before = room; len(head) > 0 {
			before = min(room, int(p.start))
		}
	}
	if f.last {
		if after = room; len(rest) > 0 {
			after = min(room, int(p.size-p.end))
		}
	}
	next := l.newPage(before, used, after)
	f.bytes = l.block(&next)[next.start:next.end]
	copy(f.bytes, head)
	copy(f.bytes[len(head)+gap:], rest)
	l.replaceBlock(p, &next)
}

// split makes a page of a leaf's elements from the i-th on.
func (l List) split(f *leaf, i int) {
	at := l.offset(f, i)
	second := l.copyPage(run{f.bytes[at:], f.count - i, f.width})
	l.splice(f, at, len(f.bytes)-at, 0)
	f.count = i
	l.store(f)
	l.trimPage(f.page)
	l.insertPage(f.first+i, second)
}

// mend merges the pages that meet at an index, if any do and they fit in one.
func (l List) mend(seam int) {
	if seam <= 0 || seam >= l.Len() {
		return
	}
	var first, second leaf
	if l.load(&second, seam); second.first != seam {
		return
	}
	l.load(&first, seam-1)
	size, alike := len(first.bytes)+len(second.bytes), first.width == second.width
	if !alike {
		size = first.taggedSize() + second.taggedSize()
	}
	if size > maxRunBytes || first.count+second.count > maxPageElements {
		l.trimPage(first.page)
		l.trimPage(second.page)
		return
	}
	if !alike {
		l.tag(&first)
		l.tag(&second)
	}
	copy(l.splice(&first, len(first.bytes), 0, len(second.bytes)), second.bytes)
	first.count += second.count
	l.store(&first)
	l.trimPage(first.page)
	l.removePage(seam + second.count)
}

const tailLength = 16

// A tail is the sizes of the last page's last elements, from the end inwards, if they are tagged. A 0 is not known.
type tail [tailLength]uint16

// forgetTail follows a change to the sizes of a leaf's elements that the tail was not told of.
func (l List) forgetTail(f *leaf) {
	if f.page != nil && f.last {
		l.root().tail = tail{}
	}
}

// offset returns where the n-th element from the end of the last run starts. The run is longer than a tail.
func (t *tail) offset(r *run, n int) int {
	if t[n-1] == 0 {
		at := r.skip(0, r.count-tailLength)
		for i := tailLength - 1; i >= 0; i-- {
			size := r.sizeAt(at)
			t[i] = uint16(size)
			at += size
		}
	}
	at := len(r.bytes)
	for _, size := range t[:n] {
		at -= int(size)
	}
	return at
}

// inserted notes an element that has so many behind it.
func (t *tail) inserted(behind, size int) {
	if behind < tailLength && (behind == 0 || t[behind-1] != 0) {
		copy(t[behind+1:], t[behind:])
		t[behind] = uint16(size)
	}
}

// removed notes the loss of n elements that had so many behind them.
func (t *tail) removed(behind, n int) {
	if behind < tailLength {
		kept := copy(t[behind:], t[min(behind+n, tailLength):])
		clear(t[behind+kept:])
	}
}
