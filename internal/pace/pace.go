// Package pace lets long background work share a processor and a core with the event loops.
//
// Left alone, Go lets a goroutine run for 10 ms, and the system a thread for several. Either may
// then stop it while it holds a lock. Work that yields between its steps delays others by one step.
package pace

import (
	"runtime"
	"time"
)

const (
	// timeSlice is how long the work keeps a core that others want. It is shorter than the system's.
	timeSlice = 200 * time.Microsecond
	// leastTurn is how long it keeps a processor. To give that up wakes a thread, which costs as much as a short step.
	leastTurn = timeSlice / 2
	// urgentTurn is the same for urgent work.
	urgentTurn = time.Millisecond
)

// A Pacer is for one goroutine. Its zero value is ready.
type Pacer struct {
	// Urgent is for work that must keep up with the clients. It leaves the sharing of a core to the
	// system, and so gets a fair part of one that is never idle, where work that yields it is left a few percent.
	Urgent bool

	resumed, yielded time.Time
}

// Yield lets whoever waits for the processor or the core go first, unless they just have. The caller holds no lock.
func (p *Pacer) Yield() {
	if turn := time.Since(p.resumed); turn < leastTurn || p.Urgent && turn < urgentTurn {
		return
	}
	runtime.Gosched()
	if !p.Urgent && time.Since(p.yielded) > timeSlice {
		yieldCore()
		p.yielded = time.Now()
	}
	p.resumed = time.Now()
}
