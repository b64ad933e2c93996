package stream

import (
	"math"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/value"
)

// A Window is how much a stream remembers of idempotent adds.
type Window struct {
	Seconds int // from the time in the entry's ID
	Entries int // of each producer
}

// Counts are a stream's totals of idempotent adds.
type Counts struct{ Added, Duplicates int64 }

// idempotence maps a producer's name and its own ID for a message to the entry that the message became.
type idempotence struct {
	window    Window
	counts    Counts
	producers names[producer]
	byAge     tree // links to the receipts, by their entries' times and then by number
}

type producer struct {
	_        label
	receipts names[receipt]
	arrivals tree // links to the same, by number
}

type receipt struct {
	_        label
	entry    ID
	number   uint64
	producer mem.Ref
}

func (r *receipt) ageKey() key     { return key{id: ID{r.entry.Ms, r.number}} }
func (r *receipt) arrivalKey() key { return key{id: ID{Seq: r.number}} }

// Idempotence describes what a stream remembers.
type Idempotence struct {
	Window
	Counts
	Producers, Messages int
}

// Idempotence returns the settings and figures of idempotent adds.
func (s Stream) Idempotence() Idempotence {
	m := &s.root.memory
	return Idempotence{m.window, m.counts, m.producers.len(), m.byAge.len}
}

// SetWindow forgets every message, unless the window stays the same.
func (s Stream) SetWindow(w Window) {
	if w != s.root.memory.window {
		s.forgetAll()
		s.root.memory.window, s.cell.Due, s.cell.Changed = w, 0, true
	}
}

// Recall returns the entry that a message became, and whether it is remembered.
func (s Stream) Recall(producerName, message []byte) (ID, bool) {
	if ref := s.findReceipt(producerName, message); ref != 0 {
		return stateOf[receipt](s, ref).entry, true
	}
	return ID{}, false
}

// Forget drops a message, if it is remembered.
func (s Stream) Forget(producerName, message []byte) {
	if ref := s.findReceipt(producerName, message); ref != 0 {
		s.forget(ref)
		s.cell.Changed = true
	}
}

func (s Stream) findReceipt(producerName, message []byte) mem.Ref {
	if ref := s.root.memory.producers.find(s, producerName); ref != 0 {
		return stateOf[producer](s, ref).receipts.find(s, message)
	}
	return 0
}

// CountDuplicate notes that a message came again.
func (s Stream) CountDuplicate() { s.root.memory.counts.Duplicates++ }

// Remember records the entry of a message that is not remembered.
func (s Stream) Remember(producerName, message []byte, entry ID) {
	m := &s.root.memory
	m.counts.Added++
	p := s.addReceipt(producerName, message, entry, uint64(m.counts.Added))
	if p.arrivals.len > m.window.Entries {
		s.forget(p.arrivals.first(s).link())
	}
	// A Due that is early does no harm, and leaving it saves storing the cell again.
	if due := s.nextDue(); s.cell.Due == 0 || due < s.cell.Due {
		s.cell.Due = due
	}
	s.cell.Changed = true
}

func (s Stream) addReceipt(producerName, message []byte, entry ID, number uint64) *producer {
	m := &s.root.memory
	owner := m.producers.find(s, producerName)
	if owner == 0 {
		owner, _ = m.producers.add(s, producerName)
	}
	p := stateOf[producer](s, owner)
	p.arrivals.width = linkWords
	ref, r := p.receipts.add(s, message)
	r.entry, r.number, r.producer = entry, number, owner
	p.arrivals.insert(s, r.arrivalKey()).setLink(ref)
	m.byAge.insert(s, r.ageKey()).setLink(ref)
	return p
}

func (s Stream) copyReceipts(to Stream) {
	to.root.memory.window, to.root.memory.counts = s.root.memory.window, s.root.memory.counts
	s.root.memory.byAge.each(s, func(link record) {
		s.cell.Spend(pendingCost)
		r := stateOf[receipt](s, link.link())
		to.addReceipt(s.nameOf(r.producer), s.nameOf(link.link()), r.entry, r.number)
	})
}

func (s Stream) forget(ref mem.Ref) {
	m, r := &s.root.memory, *stateOf[receipt](s, ref)
	p := stateOf[producer](s, r.producer)
	m.byAge.remove(s, r.ageKey())
	p.arrivals.remove(s, r.arrivalKey())
	if p.receipts.remove(s, ref); p.receipts.len() == 0 {
		m.producers.remove(s, r.producer)
	}
}

func (s Stream) forgetAll() {
	s.root.memory.byAge.clear(s)
	s.root.memory.producers.clear(s, func(p *producer) {
		p.arrivals.clear(s)
		p.receipts.clear(s, func(*receipt) {})
	})
}

// nextDue returns the last moment of the oldest message, or 0.
func (s Stream) nextDue() clock.Time {
	const farFuture = math.MaxInt64 / 2
	oldest := s.root.memory.byAge.first(s)
	if oldest == nil {
		return 0
	}
	return clock.Time(min(oldest.id().Ms, farFuture)) + clock.Time(s.root.memory.window.Seconds)*1000
}

// expire reports no part, since no command forgets a message: each server goes by its own clock.
func expire(c *value.Cell, now clock.Time, limit int, _ func([]byte)) {
	s := Open(c)
	for c.Due = s.nextDue(); c.Due != 0 && c.Due < now && limit > 0; c.Due, limit = s.nextDue(), limit-1 {
		c.Spend(pendingCost)
		s.forget(s.root.memory.byAge.first(s).link())
	}
}
