// Package mem is the allocator that keeps users' data off the Go heap.
//
// A [Heap] maps arenas from the system and cuts them into runs of pages. A run
// is either one large block or a slab of equal small ones. Each goroutine
// allocates through its own [Cache], so the common path takes no lock.
//
// Blocks have no header: the owner passes the size back to Free. The cost of a
// block is its rounding (at most a byte up to 128, then at most 3%) and 32
// bytes of bookkeeping for each 4 kB page. That tells a slab's size too, so a
// [Chute] can free a whole collection's blocks without their owner reading them.
//
// A block is named by a [Ref], not by its address. A Ref is small enough to
// share a word with hash bits, and whoever holds the only copy of one can move
// the block by allocating another. Arenas stay mapped until Close, and free
// pages go back through [Heap.Trim], so a stale Ref can be peeked at safely.
//
// One heap for each shard would need no caches, but RENAME would have to copy a
// value from heap to heap, and every shard would hold partly filled slabs.
//
// The memcheck build tag poisons freed blocks and panics on a double free, a
// wrong size or a use after free; Close then reports leaks.
package mem

import (
	"errors"
	"sync/atomic"
	"unsafe"
)

// A Ref names a block. The zero Ref names none.
type Ref uint64

const (
	// RefBits is how many low bits of a Ref are in use.
	RefBits = 38
	// PageSize is the unit of large blocks. A multiple of it is never rounded.
	PageSize = 4096

	granule   = 2        // bytes between one Ref and the next
	chunkSize = 64 << 20 // arenas are made of whole chunks
	maxChunks = granule << RefBits / chunkSize

	maxBlock = maxChunks * chunkSize // slicing an array of this size takes fewer checks than unsafe.Slice

	refsPerPage  = PageSize / granule
	refsPerChunk = chunkSize / granule
)

// ErrExhausted is the panic value of an allocation that the system refuses.
// The heap stays usable, so callers allocate before they change anything.
var ErrExhausted = errors.New("the system has no more memory to give")

// A Heap is a pool of memory outside the Go heap, safe for concurrent use.
type Heap struct {
	chunks               [maxChunks]atomic.Pointer[[chunkSize]byte]
	evacuation           evacuation
	pages                pageAllocator
	classes              [numClasses]slabList
	loans                loans
	used, spare, remnant atomic.Int64
	excused              atomic.Int64
	checker              checker
}

// NewHeap returns an empty heap. It maps nothing until the first allocation.
func NewHeap() *Heap {
	h := new(Heap)
	h.pages.chunks = &h.chunks
	return h
}

// Close unmaps the heap. No block or slice of one may be used afterwards.
func (h *Heap) Close() error {
	return errors.Join(h.checker.leaks(), h.pages.unmapAll())
}

// Bytes returns the first size bytes of a block.
func (h *Heap) Bytes(ref Ref, size int) []byte {
	h.checker.access(ref, size)
	return (*[maxBlock]byte)(h.address(ref))[:size:size]
}

// Words returns the first n words of a block whose size is a multiple of eight.
func Words[W ~uint64 | ~int64](h *Heap, ref Ref, n int) []W {
	h.checker.access(ref, n*8)
	return (*[maxBlock / 8]W)(h.address(ref))[:n:n]
}

func (h *Heap) address(ref Ref) unsafe.Pointer {
	chunk := h.chunks[ref/refsPerChunk%maxChunks].Load()
	return unsafe.Add(unsafe.Pointer(chunk), ref%refsPerChunk*granule)
}

// Used returns the bytes in blocks, counting the few that caches hold ready.
func (h *Heap) Used() int64 { return h.used.Load() }

// Resident returns about how much memory the heap has from the system: its blocks, its slack and its free pages.
func (h *Heap) Resident() int64 { return h.pages.resident.Load() * PageSize }

// Trimmable returns how many pages are free, and have yet to be given back to the system.
func (h *Heap) Trimmable() int {
	h.pages.mu.Lock()
	defer h.pages.mu.Unlock()
	return h.pages.dirty.pages
}

// TrimTo gives a megabyte at most back to the system if there is more than some amount in free pages, and reports whether it did.
func (h *Heap) TrimTo(free int64) bool {
	first, pages := h.pages.takeSurplus(int(free / PageSize))
	return first != 0 && h.pages.cleanse(first, pages) == nil
}

// Trim gives back to the system the free pages that nobody has needed since the
// last call. It may take long, but holds no lock while it does.
func (h *Heap) Trim() error { return h.pages.trim() }

// New allocates a zero T, which must hold no Go pointer.
func New[T any](c *Cache) (Ref, *T) {
	ref := c.Alloc(SizeOf[T]())
	clear(c.heap.Bytes(ref, SizeOf[T]()))
	return ref, At[T](c.heap, ref)
}

// At returns the T in a block from New.
func At[T any](h *Heap, ref Ref) *T {
	h.checker.access(ref, SizeOf[T]())
	return (*T)(h.address(ref))
}

// Array returns the first n Ts of a block. A T holds no Go pointer, and its size is a multiple of eight.
func Array[T any](h *Heap, ref Ref, n int) []T {
	h.checker.access(ref, n*SizeOf[T]())
	return unsafe.Slice((*T)(h.address(ref)), n)
}

// Delete frees a block from New.
func Delete[T any](c *Cache, ref Ref) { c.Free(ref, SizeOf[T]()) }

// SizeOf returns the size that New asks for. A multiple of eight gets a block that is aligned for any T.
func SizeOf[T any]() int {
	var t *T
	return int(unsafe.Sizeof(*t)+7) &^ 7
}
