package stream

import (
	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/value"
)

// The words of a group's pending record, after the ID.
const (
	ownerWord = keyWords + iota
	timeWord
	turnWord
	deliveriesWord
	pendingWords
)

const (
	queueWords = 2 * keyWords
	// pendingCost is about what it costs to find or change a pending entry.
	pendingCost = 4 * value.ElementCost
)

// Pending describes an entry that was delivered and has not been acknowledged. The entry itself may have gone.
type Pending struct {
	ID         ID
	Owner      Consumer   // nobody, if it was released
	Time       clock.Time // of the last delivery, or 0 if it was released; never negative
	Deliveries int64
}

func (g Group) decode(r record) (Pending, bool) {
	if r == nil {
		return Pending{}, false
	}
	return Pending{r.id(), Consumer{g.s, mem.Ref(r[ownerWord])}, clock.Time(r[timeWord]), int64(r[deliveriesWord])}, true
}

// queueKey returns the place of a pending record in the queue, where released entries come before all others.
func queueKey(r record) key {
	if r[ownerWord] == 0 {
		return key{id: ID{0, r[turnWord]}}
	}
	return key{id: ID{1 + r[timeWord], r[turnWord]}}
}

func queuedID(r record) ID { return r[keyWords:].id() }

// PendingLen returns how many entries are pending.
func (g Group) PendingLen() int { return g.g.pending.len }

// Released returns how many pending entries have no owner.
func (g Group) Released() int { return g.g.released }

// Pending returns the state of an entry, and whether it is pending.
func (g Group) Pending(id ID) (Pending, bool) { return g.decode(g.g.pending.get(g.s, key{id: id})) }

// LastPending returns the pending entry with the greatest ID, if there is one.
func (g Group) LastPending() (Pending, bool) { return g.decode(g.g.pending.last(g.s)) }

// SetPending makes an entry pending, or changes its state. It goes behind all that have the same Time.
func (g Group) SetPending(p Pending) {
	g.s.cell.Spend(pendingCost)
	r := g.g.pending.get(g.s, key{id: p.ID})
	if r == nil {
		r = g.g.pending.insert(g.s, key{id: p.ID})
	} else {
		g.unlist(r)
	}
	g.list(r, p)
}

// Release takes an entry from its owner, if it is pending, and reports whether it is. A function revises its count of deliveries.
func (g Group) Release(id ID, revise func(deliveries int64) int64) bool {
	g.s.cell.Spend(pendingCost)
	r := g.g.pending.get(g.s, key{id: id})
	if r != nil {
		g.unlist(r)
		g.list(r, Pending{ID: id, Deliveries: revise(int64(r[deliveriesWord]))})
	}
	return r != nil
}

// list fills a pending record, and puts it in the queue and with its owner.
func (g Group) list(r record, p Pending) {
	g.g.turns++
	r[ownerWord], r[timeWord], r[turnWord], r[deliveriesWord] = uint64(p.Owner.ref), uint64(p.Time), g.g.turns, uint64(p.Deliveries)
	copy(g.g.queue.insert(g.s, queueKey(r))[keyWords:], r)
	if p.Owner.Exists() {
		p.Owner.state().pending.insert(g.s, key{id: p.ID})
	} else {
		g.g.released++
	}
	g.s.cell.Changed = true
}

// Ack ends an entry's being pending, and reports whether it was.
func (g Group) Ack(id ID) bool {
	g.s.cell.Spend(pendingCost)
	var r [pendingWords]uint64
	if !g.g.pending.take(g.s, key{id: id}, r[:]) {
		return false
	}
	g.unlist(r[:])
	g.s.cell.Changed = true
	return true
}

// unlist takes a pending record out of the queue and from its owner.
func (g Group) unlist(r record) {
	g.g.queue.remove(g.s, queueKey(r))
	if owner := (Consumer{g.s, mem.Ref(r[ownerWord])}); owner.Exists() {
		owner.state().pending.remove(g.s, key{id: r.id()})
	} else {
		g.g.released--
	}
}

// A Walk goes through pending entries, which may change meanwhile.
type Walk struct {
	Pending // the entry that Next found

	group Group
	order *tree
	from  ID
	ended bool
	// lastTurn hides from a walk of the queue the entries that rejoin it.
	lastTurn uint64
}

// ByID walks in order from an ID on: through one consumer's entries, or given nobody, through all.
func (g Group) ByID(owner Consumer, from ID) Walk {
	if owner.Exists() {
		return Walk{group: g, order: &owner.state().pending, from: from}
	}
	return Walk{group: g, order: &g.g.pending, from: from}
}

// ByTime walks from the entry that has waited longest, and meets none twice.
func (g Group) ByTime() Walk { return Walk{group: g, order: &g.g.queue, lastTurn: g.g.turns} }

// Next goes to the next entry, and reports whether there is one.
func (w *Walk) Next() bool {
	for g := w.group; !w.ended; {
		g.s.cell.Spend(pendingCost)
		r := w.order.ceiling(g.s, w.from)
		if r == nil {
			break
		}
		next, more := r.id().Next()
		w.from, w.ended = next, !more
		switch {
		case w.order == &g.g.pending:
			w.Pending, _ = g.decode(r)
		case w.order != &g.g.queue:
			w.Pending, _ = g.Pending(r.id())
		case r.id().Seq <= w.lastTurn:
			w.Pending, _ = g.Pending(queuedID(r))
		default:
			continue
		}
		return true
	}
	return false
}
