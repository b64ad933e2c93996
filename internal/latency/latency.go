// Package latency keeps a short history of the events that took long, for the LATENCY command.
//
// An event has at most one sample for each second, the worst, so a storm of them
// cannot push out what came before. One that is under the threshold costs an atomic load.
package latency

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sorrel-db/sorrel/internal/clock"
)

// maxSamples is the length of an event's history.
const maxSamples = 160

// An Event is a kind of work that is timed.
type Event string

// The events.
const (
	Command       Event = "command"
	FastCommand   Event = "fast-command"
	ExpireCycle   Event = "expire-cycle"
	EvictionCycle Event = "eviction-cycle"
)

// A Sample is the longest that an event took in one second.
type Sample struct {
	Second int64 // Unix time
	Millis int64
}

// A History is the latest samples of an event, of which there is at least one.
type History struct {
	Event   Event
	Samples []Sample // oldest first
	Worst   int64    // milliseconds, of these and all before them
}

// A Monitor is safe for concurrent use. A nil one ignores what it is told.
type Monitor struct {
	clock     clock.Clock
	threshold atomic.Int64 // milliseconds, or 0

	mu     sync.Mutex
	events map[Event]*History
}

// NewMonitor returns a monitor that is off.
func NewMonitor(c clock.Clock) *Monitor { return &Monitor{clock: c, events: map[Event]*History{}} }

// SetThreshold says from how many milliseconds an event is noted. 0 turns the monitor off.
func (m *Monitor) SetThreshold(millis int) { m.threshold.Store(int64(millis)) }

// Note records an event that has just ended, if it took long enough.
func (m *Monitor) Note(event Event, took time.Duration) {
	if m == nil {
		return
	}
	if threshold := m.threshold.Load(); threshold > 0 && took.Milliseconds() >= threshold {
		m.add(event, took.Milliseconds())
	}
}

func (m *Monitor) add(event Event, millis int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	h, second := m.events[event], m.clock.Now().Unix()
	if h == nil {
		h = &History{Event: event}
		m.events[event] = h
	}
	h.Worst = max(h.Worst, millis)
	if last := len(h.Samples) - 1; last >= 0 && h.Samples[last].Second == second {
		h.Samples[last].Millis = max(h.Samples[last].Millis, millis)
		return
	}
	h.Samples = append(h.Samples[max(0, len(h.Samples)+1-maxSamples):], Sample{second, millis})
}

func (h *History) clone() History { return History{h.Event, slices.Clone(h.Samples), h.Worst} }

// History returns a copy of an event's, which has no samples if there is none.
func (m *Monitor) History(event Event) History {
	m.mu.Lock()
	defer m.mu.Unlock()
	if h := m.events[event]; h != nil {
		return h.clone()
	}
	return History{}
}

// Histories returns copies of those of all events that have one, in order of name.
func (m *Monitor) Histories() (all []History) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, h := range m.events {
		all = append(all, h.clone())
	}
	slices.SortFunc(all, func(a, b History) int { return cmp.Compare(a.Event, b.Event) })
	return all
}

// Forget drops an event's history, and reports whether it had one.
func (m *Monitor) Forget(event Event) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	_, found := m.events[event]
	delete(m.events, event)
	return found
}
