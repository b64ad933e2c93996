package list

import (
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
	next value.Cell // the page to come, as a packed list
}

// Start begins to fill an empty cell.
func (f *Filler) Start(c *value.Cell) { f.list, f.next.Env = Of(c), c.Env }

// AddAll adds elements on the right.
func (f *Filler) AddAll(elements [][]byte) {
	for len(elements) > 0 {
		f.add(elements[0])
		if elements = elements[1:]; !f.next.IsEmpty() {
			elements = elements[Of(&f.next).topUp(Right, elements):]
		}
	}
}

func (f *Filler) add(s []byte) {
	if f.list.cell.Root == 0 {
		f.list.Push(Right, s)
		return
	}
	var page leaf
	switch next := Of(&f.next); {
	case next.loadPacked(&page, s):
		next.insertInto(&page, page.count, s)
	case page.count > 0:
		f.flush()
		f.add(s)
	default:
		f.list.addPage(f.list.Len(), s)
	}
}

// flush also takes the room from the page that stops being the last.
func (f *Filler) flush() {
	var last, page leaf
	l := f.list
	l.load(&last, l.Len()-1)
	l.trimPage(last.page)
	Of(&f.next).load(&page, 0)
	l.insertPage(l.Len(), l.copyPage(page.run))
	l.mend(last.first + last.count)
	f.next.Packed = f.next.Packed[:0]
}

// Finish completes the list.
func (f *Filler) Finish() {
	if !f.next.IsEmpty() {
		f.flush()
	}
}
