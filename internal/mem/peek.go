package mem

import "unsafe"

// A Window is a run of words seen by [Heap.Peek].
type Window = [8]uint64

// Peek returns the words that start at the given word of a block, or nil if
// they are not mapped. It is for looking ahead without a lock: any Ref is
// harmless, and what is read may be stale or torn, so it is a hint at best.
func (h *Heap) Peek(ref Ref, word int) *Window {
	ref = (ref + Ref(word)*8/granule) &^ 1
	chunk := h.chunks[ref/refsPerChunk%maxChunks].Load()
	offset := uintptr(ref % refsPerChunk * granule)
	if chunk == nil || offset > chunkSize-unsafe.Sizeof(Window{}) {
		return nil
	}
	return (*Window)(unsafe.Add(unsafe.Pointer(chunk), offset))
}

// PeekBytes is Peek for the 16 bytes at an offset into a block.
func (h *Heap) PeekBytes(ref Ref, offset int) *[16]byte {
	at := uint64(ref)*granule + uint64(offset)
	chunk := h.chunks[at/chunkSize%maxChunks].Load()
	if at %= chunkSize; chunk == nil || at > chunkSize-16 {
		return nil
	}
	return (*[16]byte)(chunk[at:])
}

// Prefetch starts loading the 64 bytes at an offset into a block. Any Ref is harmless.
func (h *Heap) Prefetch(ref Ref, offset int) {
	chunk := h.chunks[ref/refsPerChunk%maxChunks].Load()
	prefetch(uintptr(unsafe.Pointer(chunk)) + uintptr(ref%refsPerChunk*granule) + uintptr(offset))
}
