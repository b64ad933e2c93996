package mem

import "unsafe"

// A Spot is an address for looking ahead without a lock. Unless it is 0, the
// kilobyte from it can be read until the heap is closed: arenas are never unmapped
// sooner, and each is followed by its records. What is read may be stale or torn.
type Spot uintptr

// Spot returns the address of an offset into a block, or 0 if it is not mapped. Any Ref is harmless.
func (h *Heap) Spot(ref Ref, offset int) Spot {
	at := uint64(ref)*granule + uint64(offset)
	chunk := h.chunks[at/chunkSize%maxChunks].Load()
	if chunk == nil {
		return 0
	}
	return Spot(uintptr(unsafe.Pointer(chunk)) + uintptr(at%chunkSize))
}

// Words returns the words at a spot that is not 0.
func (s Spot) Words() *[16]uint64 { return (*[16]uint64)(unsafe.Add(nil, s)) }

// Bytes returns the bytes at a spot that is not 0.
func (s Spot) Bytes() *[16]byte { return (*[16]byte)(unsafe.Add(nil, s)) }

// Prefetch starts loading the 64 bytes at an offset from a spot, which may be 0.
func (s Spot) Prefetch(offset int) { prefetch(uintptr(s) + uintptr(offset)) }

// PrefetchRange starts loading the bytes from one offset up to a greater one, or as
// much as pays. The processor streams a long range unaided, except that it stops
// at each page to look up its address, so beyond the start only that is done ahead.
func (s Spot) PrefetchRange(from, to int) {
	const cacheLine, wholly, byPage = 64, 2 << 10, 32 << 10
	start := (uintptr(s) + uintptr(from)) &^ (cacheLine - 1)
	if to <= wholly {
		prefetchEvery(start, uintptr(s)+uintptr(to), cacheLine)
	} else {
		prefetchEvery(start, uintptr(s)+uintptr(min(to, byPage)), PageSize/4)
	}
}

// Prefetch starts loading the 64 bytes at an offset into a block. Any Ref is harmless.
func (h *Heap) Prefetch(ref Ref, offset int) {
	// The sum stays an integer: the runtime ends a process in which it finds a pointer into the first page.
	chunk := h.chunks[ref/refsPerChunk%maxChunks].Load()
	prefetch(uintptr(unsafe.Pointer(chunk)) + uintptr(ref%refsPerChunk*granule) + uintptr(offset))
}

// PrefetchValue starts loading the first 64 bytes of a value on the Go heap.
func PrefetchValue[T any](v *T) { prefetch(uintptr(unsafe.Pointer(v))) }
