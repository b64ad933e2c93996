package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	headroomBytes = 32 << 20
	usualPercent  = 100
	// mostPercent gives the smallest heaps their headroom, since Go's floor of 4 MiB rises with the percentage.
	mostPercent = usualPercent * headroomBytes / (4 << 20)
	// Collections are frequent once so many have come, each within frequentGap of the last.
	frequentAfter, frequentGap = 3, time.Second
)

// headroom makes Go collect less often while commands make garbage steadily. Go does so when its heap has
// doubled, and with the data off that heap, that is every 3 MB. Yet a collection takes milliseconds if
// the server has no idle core: Go's sweeper spins until the system runs the thread that ends the cycle.
// So a small heap may grow by a fixed amount, where a higher GOGC would multiply a large one too.
type headroom struct {
	setPercent func(int)

	percent int
	streak  int // of collections that came soon after one another
	last    time.Time
}

// newHeadroom returns one that does nothing if the operator has set GOGC.
func newHeadroom() *headroom {
	h := &headroom{percent: usualPercent, setPercent: func(int) {}}
	if os.Getenv("GOGC") == "" {
		h.setPercent = func(percent int) { debug.SetGCPercent(percent) }
	}
	return h
}

// collected follows a collection, which found some bytes in use.
func (h *headroom) collected(now time.Time, inUse int64) {
	if now.Sub(h.last) > frequentGap {
		h.streak = 0
	}
	if h.streak, h.last = h.streak+1, now; h.streak >= frequentAfter || h.percent != usualPercent {
		h.set(int(max(usualPercent, min(usualPercent*headroomBytes/max(inUse, 1), mostPercent))))
	}
}

// lapse gives up any headroom that has not been filled for a period, and reports whether there was some.
func (h *headroom) lapse(now time.Time) bool {
	lapsed := h.percent != usualPercent && now.Sub(h.last) >= garbagePeriod
	if lapsed {
		h.set(usualPercent)
	}
	return lapsed
}

func (h *headroom) set(percent int) {
	if percent != h.percent { // a change stops the world
		h.percent = percent
		h.setPercent(percent)
	}
}

// nextCollection returns a channel that is closed soon after Go next collects.
func nextCollection() <-chan struct{} {
	done := make(chan struct{})
	runtime.AddCleanup(new(*byte), func(done chan struct{}) { close(done) }, done)
	return done
}

// goMemoryInUse returns what Go takes its percentage of.
func goMemoryInUse() (bytes int64) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/scan/globals:bytes"}}
	metrics.Read(samples)
	for _, sample := range samples {
		bytes += int64(sample.Value.Uint64())
	}
	return bytes
}
