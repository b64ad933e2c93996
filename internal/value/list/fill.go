package list

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/packed"
)

// Pack fills an empty cell with one or more elements. If the list would not be small, it reports false and does nothing.
func Pack(c *value.Cell, elements [][]byte) bool {
	size, _ := packed.Measure(elements)
	if len(elements) > maxPackedElements || size > maxRunBytes {
		return false
	}
	f := leaf{run: run{count: len(elements), width: widthFor(elements[0])}}
	for _, s := range elements {
		if !f.accepts(s) {
			f.width = 0
		}
	}
	room := c.Splice(0, 0, headerSize+size)[headerSize:]
	if f.width == 0 {
		size = packed.PutAll(room, elements)
	} else {
		size = 0
		for _, s := range elements {
			size += copy(room[size:], s)
		}
	}
	c.Packed = c.Packed[:headerSize+size]
	Of(c).store(&f)
	return true
}

// A Filler makes a whole list faster than Push would, by adding a page at a time. Each Start needs its Finish.
type Filler struct {
	list List
	next run // the page to come
}

// Start begins to fill an empty cell.
func (f *Filler) Start(c *value.Cell) {
	f.list, f.next = Of(c), run{bytes: slices.Grow(f.next.bytes[:0], maxRunBytes)}
}

// AddAll adds elements on the right.
func (f *Filler) AddAll(elements [][]byte) {
	for r := &f.next; len(elements) > 0; {
		s := elements[0]
		if r.count == maxPageElements || r.sizeWith(s) > maxRunBytes {
			f.flush()
		}
		switch {
		case packed.Size(s) > maxRunBytes:
			f.list.addPage(f.list.Len(), s)
			elements = elements[1:]
			continue
		case r.count == 0:
			r.width = widthFor(s)
		case !r.accepts(s):
			var room [maxRunBytes]byte
			r.bytes, r.width = append(r.bytes[:0], r.tagged(&room)...), 0
		}
		elements = elements[r.extend(elements):]
	}
}

// extend appends as many elements as a page takes in the form that the run has, and returns how many. Its bytes have the capacity.
func (r *run) extend(elements [][]byte) (n int) {
	elements = elements[:min(len(elements), maxPageElements-r.count)]
	room, end := r.bytes[:maxRunBytes], len(r.bytes)
	if width := r.width; width != 0 {
		for ; n < len(elements) && len(elements[n]) == width && end+width <= maxRunBytes; n++ {
			end += copy(room[end:end+width], elements[n])
		}
	} else {
		for ; n < len(elements) && end+packed.Size(elements[n]) <= maxRunBytes; n++ {
			end += packed.Put(room[end:], elements[n])
		}
	}
	r.bytes, r.count = room[:end], r.count+n
	return n
}

// flush makes the list a large one, and gives it the page to come.
func (f *Filler) flush() {
	l := f.list
	if l.cell.Root == 0 {
		l.newRoot()
	}
	if f.next.count > 0 {
		l.insertPage(l.Len(), l.copyPage(f.next))
	}
	f.next = run{bytes: f.next.bytes[:0]}
}

// Finish completes the list.
func (f *Filler) Finish() {
	switch l := f.list; {
	case l.cell.Root != 0 || f.next.count > maxPackedElements:
		f.flush()
	case f.next.count > 0:
		small := leaf{run: f.next}
		copy(l.splice(&small, 0, 0, len(f.next.bytes)), f.next.bytes)
		l.store(&small)
	}
}
