package list

import "github.com/sorrel-db/sorrel/internal/value/packed"

// A Cursor is on one element of a list, until the list changes. Its methods return
// that element, which must exist. The slice is valid until the cursor moves.
type Cursor struct {
	list List
	leaf
	i, at, size int // the element's number, offset and size in the leaf
	buf         packed.Buffer

	mapped bool // whether starts is filled up to i
	starts [maxPageElements]uint16
}

// Seek goes to an index.
func (c *Cursor) Seek(l List, index int) []byte {
	l.load(&c.leaf, index)
	c.list, c.i, c.mapped = l, index-c.first, false
	c.at = l.offset(&c.leaf, c.i)
	return c.Element()
}

// SeekEnd goes to the element at an end.
func (c *Cursor) SeekEnd(l List, end End) []byte { return c.Seek(l, end.of(l.Len()-1)) }

// Element stays where it is.
func (c *Cursor) Element() (text []byte) {
	text, c.size = c.text(c.at, &c.buf)
	return text
}

// Next goes one to the right.
func (c *Cursor) Next() (text []byte) {
	if c.i++; c.i == c.count {
		return c.Seek(c.list, c.first+c.count)
	}
	c.at += c.size
	c.mapped = false
	text, c.size = c.text(c.at, &c.buf)
	return text
}

// Previous goes one to the left.
func (c *Cursor) Previous() []byte {
	if c.i--; c.i < 0 {
		return c.Seek(c.list, c.first-1)
	}
	if c.width != 0 {
		c.at -= c.width
		return c.Element()
	}
	if !c.mapped {
		for i, at := 0, 0; i <= c.i; i++ {
			c.starts[i] = uint16(at)
			at += packed.Skip(c.bytes[at:])
		}
		c.mapped = true
	}
	c.at = int(c.starts[c.i])
	return c.Element()
}

// Delete removes the element.
func (c *Cursor) Delete() { c.list.cutFrom(&c.leaf, c.i, c.i+1, c.at, c.at+c.size) }

// MoveTo takes the element, which is at an end of its list, and pushes it onto a list, which may be the same.
func (c *Cursor) MoveTo(target List, to End) {
	l, text := c.list, c.Element()
	if target != l {
		target.Push(to, text)
		c.Delete()
		return
	}
	if c.first+c.i == to.of(l.Len()-1) {
		l.cell.Changed = true // as in Redis, whoever watches the list sees a move
		return
	}
	// The push may move the page that the element is in.
	l.cell.Spend(len(text))
	ref := l.cell.Mem.Alloc(len(text))
	defer l.cell.Mem.Free(ref, len(text))
	l.Push(to, append(l.cell.Heap.Bytes(ref, len(text))[:0], text...))
	l.Drop(!to, 1)
}
