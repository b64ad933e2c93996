package script

import (
	"runtime"
	"sync/atomic"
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
// One machine holds the block, so it goes when the pool drops that machine as idle.
type headroom struct{ exists atomic.Bool }

type headroomBlock [headroomBytes]byte

// consider gives m the block, if there is none and m has allocated enough.
func (h *headroom) consider(m *machine) {
	if m.Allocated() > headroomAfter && !h.exists.Load() && !h.exists.Swap(true) {
		go h.add(m) // clearing the block is too long for an event loop
	}
}

func (h *headroom) add(m *machine) {
	block := new(headroomBlock)
	runtime.AddCleanup(block, func(h *headroom) { h.exists.Store(false) }, h)
	m.headroom.Store(block)
}
