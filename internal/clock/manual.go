package clock

import (
	"sync"
	"time"
)

// Manual is a clock that moves only when told to.
type Manual struct {
	mu     sync.Mutex
	now    time.Time
	alarms map[*manualAlarm]time.Time
}

// NewManual returns a clock that stands at start.
func NewManual(start time.Time) *Manual {
	return &Manual{now: start, alarms: map[*manualAlarm]time.Time{}}
}

// Now implements [Clock].
func (m *Manual) Now() time.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.now
}

// Advance moves the clock, and returns when the alarms that fell due have rung.
func (m *Manual) Advance(d time.Duration) {
	m.mu.Lock()
	m.now = m.now.Add(d)
	var due []*manualAlarm
	for alarm, at := range m.alarms {
		if !at.After(m.now) {
			due = append(due, alarm)
			delete(m.alarms, alarm)
		}
	}
	m.mu.Unlock()
	for _, alarm := range due {
		alarm.ring()
	}
}

// NewAlarm implements [Clock].
func (m *Manual) NewAlarm(ring func()) Alarm { return &manualAlarm{m, ring} }

type manualAlarm struct {
	clock *Manual
	ring  func()
}

func (a *manualAlarm) Set(at time.Time) {
	a.clock.mu.Lock()
	defer a.clock.mu.Unlock()
	a.clock.alarms[a] = at
}

func (a *manualAlarm) Stop() {
	a.clock.mu.Lock()
	defer a.clock.mu.Unlock()
	delete(a.clock.alarms, a)
}
