package mem

import "math/bits"

const (
	minBlock     = 8 // room for the link of a free block
	maxFineBlock = 128
	maxSlabBlock = 32 << 10

	// Sizes step by one granule up to maxFineBlock, then in 32 steps to each doubling.
	fineClasses = maxFineBlock / granule
	stepBits    = 5
	numClasses  = 1 + fineClasses + 8<<stepBits

	minSlabPages = 16
	maxBatch     = 32
)

// A class is one of the sizes that small blocks are rounded up to.
type class uint16

// classOf returns the class for a size of at most maxSlabBlock.
func classOf(size int) class {
	if size <= maxFineBlock {
		return class((max(size, minBlock) + granule - 1) / granule)
	}
	last := uint(size - 1)
	shift := bits.Len(last) - 1 - stepBits
	return class((shift-1)<<stepBits + int(last>>shift) + 1)
}

func (c class) size() int {
	if c <= fineClasses {
		return int(c) * granule
	}
	step := int(c-1) % (1 << stepBits)
	return (1<<stepBits + step + 1) << ((c - 1) >> stepBits)
}

// slabPages returns the length of the class's slabs: the shortest whose unusable tail is slight.
func (c class) slabPages() int {
	pages := minSlabPages
	for pages*PageSize%c.size() > pages*PageSize/256 {
		pages++
	}
	return pages
}

// batch returns how many blocks a cache takes or gives back at once.
func (c class) batch() int { return max(1, min(maxBatch, 8<<10/c.size())) }

// isLarge reports whether a block gets a run of pages to itself.
func isLarge(size int) bool {
	return size > maxSlabBlock || size > PageSize-PageSize>>(stepBits+1) && classOf(size).size()%PageSize == 0
}

func pagesFor(size int) int { return (size + PageSize - 1) / PageSize }

// BlockSize returns how many bytes a request for size bytes really takes. Sizes
// with the same BlockSize are interchangeable in Free, and the owner may use it all.
func BlockSize(size int) int {
	if size > maxSlabBlock {
		return pagesFor(size) * PageSize
	}
	return classOf(size).size()
}
