package list

import "github.com/sorrel-db/sorrel/internal/value"

// A Filler makes a whole list faster than Push would, by adding a page at a time. Each Start needs its Finish.
type Filler struct {
	list List
	next value.Cell // the page to come, as a packed list
}

// Start begins to fill an empty cell.
func (f *Filler) Start(c *value.Cell) { f.list, f.next.Env = Of(c), c.Env }

// Add adds an element on the right.
func (f *Filler) Add(s []byte) {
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
		f.Add(s)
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
