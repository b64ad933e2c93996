package mem

// PrefetchBlock starts loading all of a block, for a search that would otherwise wait for one line after another.
func (h *Heap) PrefetchBlock(ref Ref, size int) {
	const cacheLine = 64
	start := uintptr(h.address(ref))
	prefetchEvery(start&^(cacheLine-1), start+uintptr(size), cacheLine)
}
