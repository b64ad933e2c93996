package bloom

import (
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/value"
)

const (
	// maxPacked is the size, header included, of the largest packed filter.
	maxPacked = 2000
	// pageSize keeps the directory of a filter of MaxBytes to 512 kB.
	pageSize = 64 << 10
	refSize  = 8
)

// A root owns a large filter. Its last page is only as long as it need be.
type root struct {
	header     mem.Ref
	directory  mem.Ref // of pages, each 0 until it is written
	headerSize int
	size       int // of the bits
	written    int // the bytes in pages
}

func pagesFor(size int) int { return (size + pageSize - 1) / pageSize }

// A bitArray is the bits of all layers.
type bitArray struct {
	size int
	flat []byte // in a packed filter

	heap  *mem.Heap
	pages []mem.Ref
}

// Open returns a view of the filter in a cell that is not empty.
func Open(c *value.Cell) Filter {
	if c.Root == 0 {
		end := header(c.Packed).size()
		return Filter{c, c.Packed[:end:end], bitArray{size: len(c.Packed) - end, flat: c.Packed[end:]}}
	}
	r := rootOf(c)
	pages := mem.Words[mem.Ref](c.Heap, r.directory, pagesFor(r.size))
	return Filter{c, c.Heap.Bytes(r.header, r.headerSize), bitArray{size: r.size, heap: c.Heap, pages: pages}}
}

func rootOf(c *value.Cell) *root { return mem.At[root](c.Heap, c.Root) }

func (b *bitArray) pageLength(page int) int { return min(pageSize, b.size-page*pageSize) }

// from returns the bytes from an offset to the end of their page, or nil if they were never written.
func (b *bitArray) from(at int) []byte {
	if b.pages == nil {
		return b.flat[at:]
	}
	page := at / pageSize
	if b.pages[page] == 0 {
		return nil
	}
	return b.heap.Bytes(b.pages[page], b.pageLength(page))[at%pageSize:]
}

func (b *bitArray) byteAt(at int) byte {
	if stored := b.from(at); stored != nil {
		return stored[0]
	}
	return 0
}

func (b *bitArray) prefetch(at int) { b.heap.Prefetch(b.pages[at/pageSize], at%pageSize) }

// writable returns the bytes from an offset to the end of their page. All changes to bits come through it.
func (f *Filter) writable(at int) []byte {
	if f.cell.Image != nil {
		f.keep(at)
	}
	if stored := f.bits.from(at); stored != nil {
		return stored
	}
	page := at / pageSize
	length := f.bits.pageLength(page)
	f.bits.pages[page] = newBlock(f.cell.Env, nil, length)
	rootOf(f.cell).written += length
	return f.bits.from(at)
}

// newBlock returns a block of a size that holds content, and then zeros.
func newBlock(env *value.Env, content []byte, size int) mem.Ref {
	env.Spend(size)
	ref := env.Mem.Alloc(size)
	block := env.Heap.Bytes(ref, size)
	clear(block[copy(block, content):])
	return ref
}

// reshape gives a cell, which may be empty, a header with more layers. Their bits are zero.
func reshape(c *value.Cell, h header) {
	var old Filter
	if !c.IsEmpty() {
		old = Open(c)
	}
	size := h.bytes()
	if len(h)+size <= maxPacked {
		clear(c.Splice(len(c.Packed), 0, size-old.bits.size))
		copy(c.Splice(0, len(old.header), len(h)), h)
		return
	}

	ref, r := newRoot(c.Env, h, size)
	grown := bitArray{size: size, pages: mem.Words[mem.Ref](c.Heap, r.directory, pagesFor(size))}
	// The whole pages change hands. What follows them is copied to a longer page.
	whole := old.bits.size / pageSize
	if c.Root != 0 {
		copy(grown.pages, old.bits.pages[:whole])
		r.written = rootOf(c).written
	}
	if at := whole * pageSize; at < old.bits.size && old.bits.from(at) != nil {
		grown.pages[whole] = newBlock(c.Env, old.bits.from(at), grown.pageLength(whole))
		r.written += grown.pageLength(whole)
	}
	if c.Root != 0 {
		r.written -= old.freeFrom(whole)
	}
	c.Packed, c.Root, c.Changed = nil, ref, true
}

// newRoot returns a root with no page written.
func newRoot(env *value.Env, h header, size int) (mem.Ref, *root) {
	ref, r := mem.New[root](env.Mem)
	*r = root{
		header: newBlock(env, h, len(h)), headerSize: len(h),
		directory: newBlock(env, nil, refSize*pagesFor(size)), size: size,
	}
	return ref, r
}

// freeFrom frees a large filter but for the pages before one, and returns the bytes of the pages that it freed.
func (f *Filter) freeFrom(first int) (freed int) {
	c, r := f.cell, rootOf(f.cell)
	for page := first; page < len(f.bits.pages); page++ {
		if ref := f.bits.pages[page]; ref != 0 {
			c.Mem.Free(ref, f.bits.pageLength(page))
			freed += f.bits.pageLength(page)
		}
	}
	c.Mem.Free(r.directory, refSize*len(f.bits.pages))
	c.Mem.Free(r.header, r.headerSize)
	mem.Delete[root](c.Mem, c.Root)
	return freed
}

// Type returns what the keyspace needs in order to handle filters.
func Type() *value.Type {
	return &value.Type{
		Kind:     value.Bloom,
		Encoding: func(*value.Cell) string { return "raw" },
		Bytes:    ownedBytes,
		Clone:    clone,
		Format:   savedAs,
		Save:     save,
		Freeze:   freeze,
		Relocate: relocate,
		Sparse:   true,
		Free: func(c *value.Cell) {
			f := Open(c)
			f.freeFrom(0)
		},
	}
}

func ownedBytes(c *value.Cell) int {
	r := rootOf(c)
	return mem.SizeOf[root]() + r.headerSize + refSize*pagesFor(r.size) + r.written
}

func clone(c *value.Cell) mem.Ref {
	f := Open(c)
	ref, r := newRoot(c.Env, f.header, f.bits.size)
	r.written = rootOf(c).written
	pages := mem.Words[mem.Ref](c.Heap, r.directory, len(f.bits.pages))
	for page := range pages {
		if stored := f.bits.from(page * pageSize); stored != nil {
			pages[page] = newBlock(c.Env, stored, len(stored))
		}
	}
	return ref
}
