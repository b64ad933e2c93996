package server

import (
	"sync"
	"time"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/command"
)

// A recheck pokes a waiter when time alone may have made it ready: see [command.Wait.ReadyAt].
type recheck struct {
	clock   clock.Clock
	readyAt func(*command.Call, int) (clock.Time, bool)
	poke    func()

	mu    sync.Mutex
	alarm clock.Alarm // nil once stopped
	due   time.Time   // zero if the alarm is not set
}

func newRecheck(c clock.Clock, readyAt func(*command.Call, int) (clock.Time, bool), poke func()) *recheck {
	r := &recheck{clock: c, readyAt: readyAt, poke: poke}
	r.alarm = c.NewAlarm(r.ring)
	return r
}

// plan brings the alarm forward to suit a key.
func (r *recheck) plan(c *command.Call, key int) {
	at, ok := r.readyAt(c, key)
	due := time.UnixMilli(int64(at))
	r.mu.Lock()
	defer r.mu.Unlock()
	if ok && r.alarm != nil && (r.due.IsZero() || due.Before(r.due)) {
		r.due = due
		r.alarm.Set(due)
	}
}

func (r *recheck) ring() {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.alarm == nil || r.due.IsZero():
	case r.clock.Now().Before(r.due):
		r.alarm.Set(r.due)
	default:
		r.due = time.Time{}
		r.poke()
	}
}

func (r *recheck) stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.alarm != nil {
		r.alarm.Stop()
		r.alarm = nil
	}
}
