//go:build memcheck

package mem

import (
	"fmt"
	"sync"
	"unsafe"
)

// Checked reports whether this build checks every use of a block.
const Checked = true

const (
	freshPoison = 0xA5
	freedPoison = 0xDE
)

// A checker knows the size of every live block.
type checker struct {
	mu   sync.RWMutex
	live map[Ref]int
}

func (c *checker) allocated(h *Heap, ref Ref, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.live[ref] != 0 {
		panic(fmt.Sprintf("mem: block %#x allocated twice", ref))
	}
	if c.live == nil {
		c.live = make(map[Ref]int)
	}
	c.live[ref] = BlockSize(size)
	poison(h, ref, size, freshPoison)
}

func (c *checker) freed(h *Heap, ref Ref, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.live[ref] != BlockSize(size) {
		panic(fmt.Sprintf("mem: block %#x freed as %d bytes, but %d are live", ref, BlockSize(size), c.live[ref]))
	}
	delete(c.live, ref)
	poison(h, ref, size, freedPoison)
}

func (c *checker) access(ref Ref, size int) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if live := c.live[ref]; live == 0 || size > live {
		panic(fmt.Sprintf("mem: block %#x used as %d bytes, but %d are live", ref, size, live))
	}
}

func (c *checker) leaks() error {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if len(c.live) > 0 {
		return fmt.Errorf("mem: %d blocks leaked", len(c.live))
	}
	return nil
}

func poison(h *Heap, ref Ref, size int, with byte) {
	block := unsafe.Slice((*byte)(h.address(ref)), BlockSize(size))
	block[0] = with
	for done := 1; done < len(block); done *= 2 {
		copy(block[done:], block[:done])
	}
}
