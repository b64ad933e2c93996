package value

import (
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/rdb"
)

// A Shelf keeps encoded bytes until their turn comes. It is safe for concurrent use, and never waits for a disk.
type Shelf interface{ Put(b []byte) Parcel }

// A Parcel is some bytes on a [Shelf].
type Parcel struct {
	At   int64
	Size int
}

// A Format is how a value must be written.
type Format struct {
	Type rdb.Type
	// Since is the first version that has the type. It is of the other dialect if the one asked for cannot hold the value.
	Since rdb.Version
}

// Common returns the format of a type that both dialects have.
func Common(t rdb.Type) Format { return Format{t, rdb.Version11} }

// A Writer encodes a large value as it was when it was frozen, and pauses often. The cell follows the value as it is now.
type Writer func(c *Cell, e *Encoder)

// An Image is what a frozen value has lost since it was frozen and has yet to be written. Whatever changes a
// cell that has an Image first keeps the old content: a block of the value's structure is copied, and a page of
// elements is encoded and shelved. The keyspace lets only one goroutine at a time use an image.
type Image struct {
	Shelf Shelf
	// State is the type's own.
	State any

	reader *Cell // the Writer's
	kept   map[mem.Ref]kept
}

// kept is the old content of a block or a page. It is zero for one that is new, or has been written.
type kept struct {
	twin   mem.Ref
	size   int
	parcel Parcel
}

// NewImage returns an image whose Writer will be given a cell.
func NewImage(shelf Shelf, reader *Cell) *Image {
	return &Image{Shelf: shelf, reader: reader, kept: map[mem.Ref]kept{}}
}

// Free frees the copies of blocks.
func (im *Image) Free(c *mem.Cache) {
	for _, k := range im.kept {
		if k.twin != 0 {
			c.Free(k.twin, k.size)
		}
	}
	im.kept = nil
}

func (im *Image) has(ref mem.Ref) bool {
	_, found := im.kept[ref]
	return found
}

// Fresh notes that a block was just allocated, and so has nothing to keep.
func (c *Cell) Fresh(ref mem.Ref) {
	if c.Image != nil && !c.Image.has(ref) {
		c.Image.kept[ref] = kept{}
	}
}

// Reach precedes every use of a block of a value's structure, its freeing included. It
// returns the block to use, which for a Writer is the one with the frozen content.
func (c *Cell) Reach(ref mem.Ref, size int) mem.Ref {
	if c.Image == nil {
		return ref
	}
	return c.reach(ref, size)
}

func (c *Cell) reach(ref mem.Ref, size int) mem.Ref {
	if im := c.Image; c != im.reader && !im.has(ref) {
		twin := c.Mem.Alloc(size)
		copy(c.Heap.Bytes(twin, size), c.Heap.Bytes(ref, size))
		im.kept[ref] = kept{twin: twin, size: size}
	}
	return c.Locate(ref)
}

// Locate is Reach for a use that changes nothing.
func (c *Cell) Locate(ref mem.Ref) mem.Ref {
	if im := c.Image; im != nil && c == im.reader && im.kept[ref].twin != 0 {
		return im.kept[ref].twin
	}
	return ref
}

// KeepPage precedes a change to a page of a cell that has an Image, or its freeing.
func (c *Cell) KeepPage(page mem.Ref, encode func(*Encoder)) {
	if im, e := c.Image, c.Aside; !im.has(page) {
		e.Out, e.Work = e.Out[:0], 0
		encode(e)
		im.kept[page] = kept{parcel: im.Shelf.Put(e.Out)}
		c.Spend(e.Work)
	}
}

// WritePage is for a Writer. It sends what was kept of a page, or else encodes it, and reports whether to go on.
func (c *Cell) WritePage(page mem.Ref, e *Encoder, encode func(*Encoder)) bool {
	if im := c.Image; im != nil {
		if k, found := im.kept[page]; found {
			return e.Drain(k.parcel)
		}
		im.kept[page] = kept{}
	}
	encode(e)
	return e.Pause()
}
