package transport

import (
	"runtime"
	"time"
)

// yieldEvery is half of the time after which Go preempts a goroutine.
const yieldEvery = 5 * time.Millisecond

// A yielder keeps a loop from looking to Go like a goroutine that hogs its processor, which waiting
// in epoll does not. Go would take the processor away during such a wait, and its monitor
// thread would then wake some sixty times before it calmed down, only to do it again.
type yielder struct{ last time.Time }

func (y *yielder) yieldIfDue() {
	if time.Since(y.last) >= yieldEvery {
		runtime.Gosched()
		y.last = time.Now()
	}
}
