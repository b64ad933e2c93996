// Package pause holds back clients' commands for a while, as CLIENT PAUSE asks.
//
// A client that is held back has no goroutine. Its request stays in its batch,
// and its [Ticket] waits in a queue, to be woken when the pause ends.
package pause

import (
	"container/list"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sorrel-db/sorrel/internal/clock"
)

// A Scope says which commands a pause holds back.
type Scope uint8

// The scopes, each wider than the last.
const (
	None Scope = iota
	Writes
	All
)

// A Pause is the state of one server. It is safe for concurrent use.
type Pause struct {
	clock   clock.Clock
	alarm   clock.Alarm
	changed func(paused bool)

	mu    sync.Mutex
	scope Scope
	until time.Time
	holds int       // of the server itself, on writes
	queue list.List // of *Ticket
}

// A Ticket is a client's place in the queue.
type Ticket struct {
	place atomic.Pointer[list.Element]
	wake  func()
}

// IsWaiting reports whether the client is held back.
func (t *Ticket) IsWaiting() bool { return t.place.Load() != nil }

// New returns a Pause that is not in force. It calls changed, which must not block, as each starts and ends.
func New(c clock.Clock, changed func(paused bool)) *Pause {
	p := &Pause{clock: c, changed: changed}
	p.alarm = c.NewAlarm(p.checkDeadline)
	return p
}

// Start pauses for a time. A pause that is in force only ever becomes wider or longer.
func (p *Pause) Start(scope Scope, length time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.scope == None && length == 0 {
		return
	}
	p.begin()
	p.scope = max(p.scope, scope)
	if until := p.clock.Now().Add(length); until.After(p.until) {
		p.until = until
		p.alarm.Set(until)
	}
}

// inForce returns the wider of what clients and the server have asked for.
func (p *Pause) inForce() Scope {
	if p.holds > 0 {
		return max(p.scope, Writes)
	}
	return p.scope
}

func (p *Pause) begin() {
	if p.inForce() == None {
		p.changed(true)
	}
}

// HoldWrites pauses writes until the result is called, whatever clients ask for meanwhile.
func (p *Pause) HoldWrites() (release func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.begin()
	p.holds++
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.holds--
		p.relax()
	}
}

// End ends any pause, and wakes the clients in the order in which they came.
func (p *Pause) End() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.end()
}

func (p *Pause) end() {
	if p.scope == None {
		return
	}
	p.scope, p.until = None, time.Time{}
	p.alarm.Stop()
	p.relax()
}

// relax has all who wait ask again.
func (p *Pause) relax() {
	if p.inForce() == None {
		p.changed(false)
	}
	for p.queue.Len() > 0 {
		t, _ := p.queue.Remove(p.queue.Front()).(*Ticket)
		t.place.Store(nil)
		t.wake()
	}
}

func (p *Pause) checkDeadline() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.clock.Now().Before(p.until) {
		p.alarm.Set(p.until)
	} else {
		p.end()
	}
}

// Holds reports whether a command must wait. If so, wake is called when the pause ends, unless the ticket is withdrawn.
func (p *Pause) Holds(t *Ticket, writes bool, wake func()) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if scope := p.inForce(); scope == None || scope == Writes && !writes {
		return false
	}
	t.wake = wake
	t.place.Store(p.queue.PushBack(t))
	return true
}

// Withdraw takes a ticket out of the queue, if it is there.
func (p *Pause) Withdraw(t *Ticket) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if place := t.place.Swap(nil); place != nil {
		p.queue.Remove(place)
	}
}

// Waiting returns how many clients are held back.
func (p *Pause) Waiting() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.queue.Len()
}
