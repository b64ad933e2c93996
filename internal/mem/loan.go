package mem

import (
	"sync"
	"sync/atomic"
)

// MinLoan is the size of the smallest block that can be lent. Below it, a copy costs no more.
const MinLoan = 64 << 10

// loans counts the borrowers of blocks. They are few, so blocks need no room for a count.
type loans struct {
	mu         sync.Mutex
	blocks     map[Ref]loan
	bequeathed atomic.Int64 // the sum of their freedSize
}

type loan struct {
	borrowers int
	freedSize int // set once the owner has let the block go
}

// Lend lets a block be read without its owner until Return. An owner that lends
// changes a block only if it is not IsLent, and frees it with [Cache.FreeLendable].
func (h *Heap) Lend(ref Ref) {
	h.loans.mu.Lock()
	defer h.loans.mu.Unlock()
	h.loans.blocks[ref] = loan{borrowers: h.loans.blocks[ref].borrowers + 1}
}

// Return ends one loan of a block, and frees it if nobody else has it.
func (h *Heap) Return(ref Ref) {
	h.loans.mu.Lock()
	defer h.loans.mu.Unlock()
	l := h.loans.blocks[ref]
	if l.borrowers--; l.borrowers > 0 {
		h.loans.blocks[ref] = l
		return
	}
	delete(h.loans.blocks, ref)
	if l.freedSize > 0 {
		h.FreePages(ref, l.freedSize)
		h.loans.bequeathed.Add(-int64(l.freedSize))
	}
}

// IsLent reports whether a block of the given size has a borrower.
func (h *Heap) IsLent(ref Ref, size int) bool {
	if size < MinLoan {
		return false
	}
	h.loans.mu.Lock()
	defer h.loans.mu.Unlock()
	return h.loans.blocks[ref].borrowers > 0
}

// FreeLendable is Free for a block that may be lent, whose last borrower then frees it.
func (c *Cache) FreeLendable(ref Ref, size int) {
	if size < MinLoan || !c.heap.loans.bequeath(ref, size) {
		c.Free(ref, size)
	}
}

// bequeath leaves a block to its borrowers, and reports whether it has any.
func (ls *loans) bequeath(ref Ref, size int) bool {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	l, lent := ls.blocks[ref]
	if lent {
		ls.blocks[ref] = loan{l.borrowers, size}
		ls.bequeathed.Add(int64(size))
	}
	return lent
}
