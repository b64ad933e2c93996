package consensus

import (
	"container/heap"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/sorrel-db/sorrel/internal/failover"
)

const (
	ms       = time.Millisecond
	maxDrift = 0.03
)

// A flaw is a rule that the simulated shell breaks on purpose, to show that the checks notice.
type flaw int

const (
	noFlaw flaw = iota
	noInSyncRule
	noLease
	noWait
	followsAnybody
)

// A world is one seeded history: machines, a network between them, and what clients have been told.
type world struct {
	*rand.Rand
	flaw    flaw
	now     time.Duration
	events  events
	serial  int
	failure error

	servers   []*server
	sentinels []*sentinel
	machines  []*machine
	cut       map[[2]*machine]bool
	loss      float64
	maxDelay  time.Duration

	views     map[uint64]failover.View // every one that was committed
	newest    failover.View
	ruined    map[string]bool // the nodes whose folders were wiped
	observed  *entry          // the end of the longest history that a client has been shown
	lastEpoch uint64          // the newest in which a client was answered
	lastAck   time.Duration
	wished    uint64 // the newest version under which a primary made a wish

	lostVote, removedVote bool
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

func (w *world) after(d time.Duration, run func()) {
	w.serial++
	heap.Push(&w.events, event{w.now + d, w.serial, run})
}

func (w *world) runFor(d time.Duration) {
	end := w.now + d
	for w.failure == nil && len(w.events) > 0 && w.events[0].at <= end {
		e := heap.Pop(&w.events).(event)
		w.now = e.at
		e.run()
	}
	w.now = end
}

func (w *world) failf(format string, args ...any) {
	if w.failure == nil {
		w.failure = fmt.Errorf("at %v: %s", w.now, fmt.Sprintf(format, args...))
	}
}

func (w *world) upTo(d time.Duration) time.Duration { return time.Duration(w.Int64N(int64(d))) }

func (w *world) name(prefix string) string {
	w.serial++
	return fmt.Sprint(prefix, w.serial)
}

// A machine runs one process at a time, by a clock of its own.
type machine struct {
	*world
	addr        string
	up          bool
	run         int
	started     time.Duration
	rate        float64
	pausedUntil time.Duration
}

func (w *world) newMachine(prefix string) *machine {
	m := &machine{world: w, addr: w.name(prefix), rate: 1 + maxDrift*(2*w.Float64()-1)}
	w.machines = append(w.machines, m)
	return m
}

func (m *machine) boot()                   { m.up, m.run, m.started, m.pausedUntil = true, m.run+1, m.now, 0 }
func (m *machine) clock() failover.Instant { return time.Duration(float64(m.now-m.started) * m.rate) }

// later runs a function in the present process, unless that has ended by then.
func (m *machine) later(d time.Duration, f func()) {
	run := m.run
	m.after(d, func() {
		switch {
		case !m.up || m.run != run:
		case m.now < m.pausedUntil:
			m.later(m.pausedUntil-m.now+m.upTo(ms), f)
		default:
			f()
		}
	})
}

func (m *machine) every(d time.Duration, f func()) {
	m.later(time.Duration(float64(d)/m.rate), func() { f(); m.every(d, f) })
}

// send loses, delays, reorders and repeats.
func (m *machine) send(to *machine, deliver func()) {
	if m.cut[[2]*machine{m, to}] || m.Float64() < m.loss {
		return
	}
	to.later(m.upTo(m.maxDelay), deliver)
	if m.Float64() < m.loss/4 {
		to.later(m.upTo(20*m.maxDelay), deliver)
	}
}

// An entry is the end of a journal. Journals share their beginnings.
type entry struct {
	prev   *entry
	offset int64
}

func (e *entry) next() *entry { return &entry{e, e.offset + 1} }

func (e *entry) at(offset int64) *entry {
	for e.offset > offset {
		e = e.prev
	}
	return e
}

func (e *entry) holds(other *entry) bool { return other.offset == 0 || e.at(other.offset) == other }

// answer checks a reply that shows a client a journal. The command started when clients had been shown another.
func (w *world) answer(s *server, shown, before *entry, write bool) {
	epoch := s.node.View().Epoch
	switch {
	case write && !shown.holds(w.observed) && !w.observed.holds(shown):
		w.failf("lost write: %s acknowledged offset %d of a history that lacks offset %d", s.addr, shown.offset, w.observed.offset)
	case !shown.holds(before) && epoch < w.lastEpoch:
		w.failf("stale read: %s answered in epoch %d, after epoch %d had", s.addr, epoch, w.lastEpoch)
	case !shown.holds(before) || !shown.holds(w.observed) && !w.observed.holds(shown):
		w.failf("lost write: %s answered without offset %d", s.addr, w.observed.offset)
	case shown.offset > w.observed.offset && write && epoch < w.lastEpoch && !w.primaryHolds(shown):
		w.failf("two primaries: %s acknowledged in epoch %d what epoch %d lacks", s.addr, epoch, w.lastEpoch)
	case shown.offset > w.observed.offset:
		w.observed = shown
	}
	w.lastEpoch = max(w.lastEpoch, epoch)
	if write {
		w.lastAck = w.now
	}
}

// primaryHolds allows for a reply that was on its way as the epoch changed.
func (w *world) primaryHolds(e *entry) bool {
	s := w.server(w.newest.Primary.Addr)
	return w.ruined[w.newest.Primary.Node] || s.journal.holds(e)
}
