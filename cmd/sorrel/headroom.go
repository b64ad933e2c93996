package main

import (
	"runtime"
	"runtime/metrics"
	"time"
)

const (
	headroomBytes = 16 << 20
	// Collections are frequent once so many have come, each within frequentGap of the last.
	frequentAfter, frequentGap = 3, time.Second
	// notableGrowth is more than what is in use wavers by.
	notableGrowth = 128 << 10
)

// headroom makes Go collect less often while commands make garbage steadily. Go does so when its heap has
// doubled, and with the data off that heap, that is every 3 MB. Yet a collection takes milliseconds if
// the server has no idle core: Go's sweeper spins until the system runs the thread that ends the cycle.
// A block that is never read adds a fixed amount to the interval. A higher GOGC would multiply a large
// heap too, even if it were lowered after each collection: on a busy machine that comes too late.
type headroom struct {
	block  *[headroomBytes]byte
	streak int // of collections that came soon after one another
	last   time.Time
	peak   int64 // about the most that those have found in use
}

// collected follows a collection, which found some bytes in use. A heap that is
// still growing, as when clients are connecting, gets no headroom: it is making its own.
func (h *headroom) collected(now time.Time, inUse int64) {
	if now.Sub(h.last) > frequentGap || inUse > h.peak+notableGrowth {
		h.streak, h.peak = 0, inUse
	}
	if h.streak, h.last = h.streak+1, now; h.streak >= frequentAfter && h.block == nil {
		h.block = new([headroomBytes]byte)
	}
}

// lapse gives up any headroom that has not been filled for a period, and reports whether there was some.
func (h *headroom) lapse(now time.Time) bool {
	lapsed := h.block != nil && now.Sub(h.last) >= garbagePeriod
	if lapsed {
		h.block = nil
	}
	return lapsed
}

// nextCollection returns a channel that is closed soon after Go next collects.
func nextCollection() <-chan struct{} {
	done := make(chan struct{})
	runtime.AddCleanup(new(*byte), func(done chan struct{}) { close(done) }, done)
	return done
}

// goHeapInUse returns what the last collection found.
func goHeapInUse() int64 {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64())
}
