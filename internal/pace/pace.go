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
	// Urgent work keeps both for at least urgentTurn, and a core for at most urgentSlice.
	urgentTurn, urgentSlice = time.Millisecond, 2 * time.Millisecond
)

// A Pacer is for one goroutine. Its zero value is ready.
type Pacer struct {
	// Urgent is for work that must keep up with the clients. On a core that is never idle,
	// it makes up for the time that it gave away, where other work is left a few percent.
	Urgent bool

	resumed, yielded time.Time
	owed             time.Duration
}

// Yield lets whoever waits for the processor or the core go first, unless they just have. The caller holds no lock.
func (p *Pacer) Yield() {
	if turn := time.Since(p.resumed); turn < leastTurn || p.Urgent && turn < urgentTurn {
		return
	}
	runtime.Gosched()
	if before := time.Now(); before.Sub(p.yielded) > max(timeSlice, p.owed) {
		yieldCore()
		if p.yielded = time.Now(); p.Urgent {
			p.owed = min(p.yielded.Sub(before), urgentSlice)
		}
	}
	p.resumed = time.Now()
}
