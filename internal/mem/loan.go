package mem

import (
	"sync"
	"sync/atomic"

	"golang.org/x/sys/cpu"
)

// MinLoan is the size of the smallest block that can be lent. Below it, a copy costs no more.
const MinLoan = 8 << 10

const ledgerBits = 6

// loans counts the borrowers of blocks. They are few, so blocks need no room for a count.
type loans struct {
	ledgers    [1 << ledgerBits]ledger
	bequeathed atomic.Int64 // the sum of their freedSize
}

// A ledger has a share of the loans, so that readers of different blocks seldom meet.
type ledger struct {
	mu     sync.Mutex
	blocks map[Ref]loan
	_      cpu.CacheLinePad
}

type loan struct {
	borrowers int
	freedSize int // set once the owner has let the block go
}

// lock returns a block's ledger, locked.
func (ls *loans) lock(ref Ref) *ledger {
	const golden = 0x9E3779B97F4A7C15 // spreads Refs, whose low bits are alike
	l := &ls.ledgers[uint64(ref)*golden>>(64-ledgerBits)]
	l.mu.Lock()
	return l
}

// Lend lets a block be read without its owner until Return. An owner that lends changes
// or moves a block only if it is not IsLent, and frees it with [Cache.FreeLendable].
func (h *Heap) Lend(ref Ref) {
	ledger := h.loans.lock(ref)
	defer ledger.mu.Unlock()
	if ledger.blocks == nil {
		ledger.blocks = map[Ref]loan{}
	}
	ledger.blocks[ref] = loan{borrowers: ledger.blocks[ref].borrowers + 1}
}

// Return ends one loan of a block, and frees it if nobody else has it.
func (h *Heap) Return(ref Ref) {
	ledger := h.loans.lock(ref)
	defer ledger.mu.Unlock()
	l := ledger.blocks[ref]
	if l.borrowers--; l.borrowers > 0 {
		ledger.blocks[ref] = l
		return
	}
	delete(ledger.blocks, ref)
	if l.freedSize > 0 {
		h.free(ref, l.freedSize)
		h.loans.bequeathed.Add(-int64(l.freedSize))
	}
}

// IsLent reports whether a block of the given size has a borrower.
func (h *Heap) IsLent(ref Ref, size int) bool {
	if size < MinLoan {
		return false
	}
	ledger := h.loans.lock(ref)
	defer ledger.mu.Unlock()
	return ledger.blocks[ref].borrowers > 0
}

// FreeLendable is Free for a block that may be lent, whose last borrower then frees it.
func (c *Cache) FreeLendable(ref Ref, size int) {
	if size < MinLoan || !c.heap.loans.bequeath(ref, size) {
		c.Free(ref, size)
	}
}

// bequeath leaves a block to its borrowers, and reports whether it has any.
func (ls *loans) bequeath(ref Ref, size int) bool {
	ledger := ls.lock(ref)
	defer ledger.mu.Unlock()
	l, lent := ledger.blocks[ref]
	if lent {
		ledger.blocks[ref] = loan{l.borrowers, size}
		ls.bequeathed.Add(int64(size))
	}
	return lent
}
