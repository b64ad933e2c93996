// Package sim is the seeded world in which the sentinels' and the cluster's machines are tested: clocks that
// drift, a network that fails, data nodes that obey a [failover.Node], and a check of what their clients are told.
package sim

import (
	"container/heap"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/sorrel-db/sorrel/internal/failover"
)

const maxDrift = 0.03

// A World is one history of some machines and the network between them.
type World struct {
	*rand.Rand
	Now      time.Duration
	Failure  error
	Machines []*Machine
	Loss     float64
	MaxDelay time.Duration

	events events
	serial int
	cut    map[[2]*Machine]bool
}

// NewWorld returns one with a sound network.
func NewWorld(seed uint64) *World {
	w := &World{Rand: rand.New(rand.NewPCG(seed, 0)), cut: map[[2]*Machine]bool{}}
	w.Calm()
	return w
}

// Calm ends loss and long delays.
func (w *World) Calm() { w.Loss, w.MaxDelay = 0, 2*time.Millisecond }

// Disturb does some harm that loses no process. Some kinds pick on the victim.
func (w *World) Disturb(span time.Duration, victim *Machine) {
	switch w.IntN(6) {
	case 0:
		victim.PausedUntil = w.Now + span
	case 1:
		w.Machines[w.IntN(len(w.Machines))].PausedUntil = w.Now + span
	case 2:
		w.Partition(span, func(a, b *Machine) bool { return a == victim || b == victim })
	case 3:
		side := map[*Machine]bool{}
		for _, m := range w.Machines {
			side[m] = w.IntN(2) == 0
		}
		w.Partition(span, func(a, b *Machine) bool { return side[a] != side[b] })
	case 4:
		w.Partition(span, func(_, _ *Machine) bool { return w.IntN(4) == 0 })
	default:
		const ms = time.Millisecond
		w.Loss, w.MaxDelay = w.Float64()*w.Float64()*0.4, ms+w.UpTo(ms+w.UpTo(200*ms))
	}
}

type event struct {
	at     time.Duration
	serial int
	run    func()
}

type events []event

func (e *events) Len() int      { return len(*e) }
func (e *events) Swap(i, j int) { (*e)[i], (*e)[j] = (*e)[j], (*e)[i] }
func (e *events) Push(x any)    { *e = append(*e, x.(event)) }
func (e *events) Less(i, j int) bool {
	a, b := &(*e)[i], &(*e)[j]
	return a.at < b.at || a.at == b.at && a.serial < b.serial
}

func (e *events) Pop() any {
	last := (*e)[len(*e)-1]
	*e = (*e)[:len(*e)-1]
	return last
}

// After runs a function once some time has passed.
func (w *World) After(d time.Duration, run func()) {
	w.serial++
	heap.Push(&w.events, event{w.Now + d, w.serial, run})
}

// RunFor lets time pass, unless the history has failed.
func (w *World) RunFor(d time.Duration) {
	end := w.Now + d
	for w.Failure == nil && len(w.events) > 0 && w.events[0].at <= end {
		e := heap.Pop(&w.events).(event)
		w.Now = e.at
		e.run()
	}
	w.Now = end
}

// Failf ends the history.
func (w *World) Failf(format string, args ...any) {
	if w.Failure == nil {
		w.Failure = fmt.Errorf("at %v: %s", w.Now, fmt.Sprintf(format, args...))
	}
}

// UpTo returns a random span.
func (w *World) UpTo(d time.Duration) time.Duration { return time.Duration(w.Int64N(int64(d))) }

// Name returns one that is new.
func (w *World) Name(prefix string) string {
	w.serial++
	return fmt.Sprint(prefix, w.serial)
}

// A Machine runs one process at a time, by a clock of its own.
type Machine struct {
	*World
	Addr        string
	Up          bool
	run         int
	started     time.Duration
	rate        float64
	PausedUntil time.Duration
}

// NewMachine returns one that is not up yet.
func (w *World) NewMachine(prefix string) *Machine {
	m := &Machine{World: w, Addr: w.Name(prefix), rate: 1 + maxDrift*(2*w.Float64()-1)}
	w.Machines = append(w.Machines, m)
	return m
}

// Boot starts a process.
func (m *Machine) Boot() { m.Up, m.run, m.started, m.PausedUntil = true, m.run+1, m.Now, 0 }

// Clock reads the process's own.
func (m *Machine) Clock() failover.Instant { return time.Duration(float64(m.Now-m.started) * m.rate) }

// Later runs a function in the present process, unless that has ended by then.
func (m *Machine) Later(d time.Duration, f func()) {
	run := m.run
	m.After(d, func() {
		switch {
		case !m.Up || m.run != run:
		case m.Now < m.PausedUntil:
			m.Later(m.PausedUntil-m.Now+m.UpTo(time.Millisecond), f)
		default:
			f()
		}
	})
}

// Every runs a function at intervals, while the present process lasts.
func (m *Machine) Every(d time.Duration, f func()) {
	m.Later(time.Duration(float64(d)/m.rate), func() { f(); m.Every(d, f) })
}

// Send loses, delays, reorders and repeats.
func (m *Machine) Send(to *Machine, deliver func()) {
	if m.cut[[2]*Machine{m, to}] || m.Float64() < m.Loss {
		return
	}
	to.Later(m.UpTo(m.MaxDelay), deliver)
	if m.Float64() < m.Loss/4 {
		to.Later(m.UpTo(20*m.MaxDelay), deliver)
	}
}

// Restart crashes a machine, and calls start later.
func (w *World) Restart(m *Machine, after time.Duration, start func()) {
	if m.Up {
		m.Up = false
		w.After(after, start)
	}
}

// Partition cuts the links that match, in that direction, for a while.
func (w *World) Partition(span time.Duration, parts func(from, to *Machine) bool) {
	for _, a := range w.Machines {
		for _, b := range w.Machines {
			if pair := [2]*Machine{a, b}; parts(a, b) {
				w.cut[pair] = true
				w.After(span, func() { delete(w.cut, pair) })
			}
		}
	}
}
