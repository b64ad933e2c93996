package route

import (
	"sync/atomic"
	"time"

	"github.com/sorrel-db/sorrel/internal/slot"
)

// A Cost is what commands have taken.
type Cost struct {
	Time              time.Duration
	BytesIn, BytesOut int64
}

// Usage adds up the cost of each slot since it came to the node's shard. It is safe for concurrent use.
type Usage struct {
	slots [slot.Count]struct{ time, in, out atomic.Int64 }
}

// Add charges a slot.
func (u *Usage) Add(s slot.Slot, c Cost) {
	u.slots[s].time.Add(int64(c.Time))
	u.slots[s].in.Add(c.BytesIn)
	u.slots[s].out.Add(c.BytesOut)
}

// Of returns a slot's total.
func (u *Usage) Of(s slot.Slot) Cost {
	return Cost{time.Duration(u.slots[s].time.Load()), u.slots[s].in.Load(), u.slots[s].out.Load()}
}

// Reset starts all slots from zero.
func (u *Usage) Reset() { u.reset(slot.Every()) }

func (u *Usage) reset(slots slot.Set) {
	for s := range slots.All() {
		u.slots[s].time.Store(0)
		u.slots[s].in.Store(0)
		u.slots[s].out.Store(0)
	}
}
