package script

import "sync/atomic"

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
type headroom struct {
	wanted atomic.Bool
	block  atomic.Pointer[[headroomBytes]byte]
}

// consider adds the block if a machine has allocated enough.
func (h *headroom) consider(allocated int) {
	if allocated > headroomAfter && !h.wanted.Load() && !h.wanted.Swap(true) {
		go func() { h.block.Store(new([headroomBytes]byte)) }() // clearing it is too long for an event loop
	}
}
