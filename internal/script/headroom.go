package script

import (
	"sync"
	"sync/atomic"
	"weak"
)

const (
	headroomBytes = 16 << 20
	// headroomAfter is how much one machine's scripts allocate before headroom is worth its memory.
	headroomAfter = 4 << 20
)

// headroom makes Go collect less often. Go does so when its heap has doubled, and
// with the data off that heap, a thousand scripts' strings may double it; yet each
// collection takes milliseconds. A block that is never read adds a fixed amount to
// the interval, where a higher GOGC would multiply a large script's memory too, and
// is not a library's to set.
//
// Only a pool holds the block, so it goes two collections after scripts have stopped allocating.
type headroom struct {
	block   atomic.Pointer[weak.Pointer[headroomBlock]]
	holder  sync.Pool
	pending atomic.Bool // a block is being made
}

type headroomBlock [headroomBytes]byte

// consider follows a run. Each time that a machine has allocated enough, it sees to it that there is a block.
func (h *headroom) consider(m *machine) {
	// The count starts again at a census.
	if allocated := m.Allocated(); allocated < m.considered || allocated-m.considered > headroomAfter {
		m.considered = allocated
		h.renew()
	}
}

func (h *headroom) renew() {
	if last := h.block.Load(); last != nil {
		if block := last.Value(); block != nil {
			h.holder.Put(block)
			return
		}
	}
	if !h.pending.Swap(true) {
		go h.add() // clearing the block is too long for an event loop
	}
}

func (h *headroom) add() {
	block := new(headroomBlock)
	h.block.Store(new(weak.Make(block)))
	h.holder.Put(block)
	h.pending.Store(false)
}
