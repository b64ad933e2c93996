package transport

import (
	"sync/atomic"
	"time"
)

const (
	// A flush that is seen twice, so far apart, has stalled. Each look wakes a thread.
	stallCheck = 4 * time.Millisecond
	// stallRest is how long a loop leaves flushing to others after one has stalled.
	stallRest = 100 * time.Millisecond
)

// A flushGuard lets a loop call a [Flusher], which nearly always takes microseconds but may hang
// with the disk. If it does, a timer's goroutine becomes the loop. To hand each flush
// to another goroutine instead would cost two wake-ups a round.
type flushGuard struct {
	// step is odd during a flush. Whoever moves it on from there is the loop.
	step     atomic.Uint64
	seen     atomic.Uint64 // at the last check
	watching atomic.Bool   // the timer is set
	resting  atomic.Bool
	timer    *time.Timer
}

// flush does nothing for fewer than so many bytes. It reports whether this goroutine is still the loop.
func (l *loop) flush(least int64) bool {
	flusher, g := l.opts.Flusher, &l.guard
	if flusher == nil || !flusher.Due(least) || g.resting.Load() {
		return true
	}
	step := g.step.Add(1)
	g.watch()
	flusher.Flush()
	if g.step.CompareAndSwap(step, step+1) {
		return true
	}
	time.AfterFunc(stallRest, func() { g.resting.Store(false) })
	return false
}

func (l *loop) startGuard() {
	l.guard.timer = time.AfterFunc(time.Hour, l.checkFlush)
	l.guard.timer.Stop()
}

func (g *flushGuard) watch() {
	if !g.watching.Load() && !g.watching.Swap(true) {
		g.timer.Reset(stallCheck)
	}
}

// checkFlush runs for as long as flushes keep coming.
func (l *loop) checkFlush() {
	g := &l.guard
	g.watching.Store(false)
	switch step := g.step.Load(); {
	case g.seen.Swap(step) != step:
		g.watch()
	case step%2 == 1 && g.step.CompareAndSwap(step, step+1):
		g.resting.Store(true)
		l.run()
	}
}
