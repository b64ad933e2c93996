package load

import (
	"errors"
	"math"
	"sort"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/value/stream"
)

var (
	errLength    = errors.New("a stream miscounts its entries")
	errSameName  = errors.New("a stream has two groups, consumers or messages of one name")
	errOwnership = errors.New("a pending entry does not have exactly one owner")
	errRange     = errors.New("a stream's time or setting is out of range")
)

// nameCost is about what it takes to add a group, a consumer or a message, in bytes copied.
const nameCost = 4 * elementCost

// fillStream relies on each later type of stream having a higher number, and all the fields of those before.
func (b *builder) fillStream(t rdb.Type) {
	d, s := b.d, stream.Open(b.cell).Create()
	for range d.Count {
		d.Release()
		d.StreamNode(&b.node)
		d.Fail(s.AppendNode(&b.node))
	}
	b.require(d.Length() == uint64(s.Len()), errLength)
	history := stream.History{LastID: b.id(), Added: s.Len()}
	if t >= rdb.TypeStream2 {
		b.id() // the first entry's
		history.MaxDeleted, history.Added = b.id(), int64(d.Length())
	}
	if b.require(!history.LastID.Less(s.History().LastID), stream.ErrDisorder); !d.OK() {
		return
	}
	s.SetHistory(history)
	for range d.Count {
		b.addGroup(s, t)
	}
	if t >= rdb.TypeStream4 {
		b.addMessages(s)
	}
}

// id reads an ID as two numbers, and rawID as 16 bytes.
func (b *builder) id() stream.ID { return stream.ID{Ms: b.d.Length(), Seq: b.d.Length()} }

func (b *builder) rawID() stream.ID {
	ms, seq := b.d.StreamID()
	return stream.ID{Ms: ms, Seq: seq}
}

func (b *builder) name() []byte {
	name := b.d.String()
	b.cell.Spend(nameCost + len(name))
	return name
}

func (b *builder) addGroup(s stream.Stream, t rdb.Type) {
	d := b.d
	d.Release()
	name, at := b.name(), stream.Position{LastID: b.id()}
	if at.Read = s.ReadAt(at.LastID); t >= rdb.TypeStream2 {
		at.Read = int64(d.Length())
	}
	_, exists := s.Group(name)
	if b.require(!exists, errSameName); !d.OK() {
		return
	}
	g, pending := s.AddGroup(name, at), b.pendingEntries()
	for range d.Count {
		b.addConsumer(g, t, pending)
	}
	for _, p := range pending {
		if p.Owner.Exists() {
			g.SetPending(p)
		}
	}
	if t >= rdb.TypeStream5 {
		b.addReleased(g, pending)
	}
	b.require(g.PendingLen() == len(pending), errOwnership)
}

// pendingEntries returns those of a group, in order and as yet without owners.
func (b *builder) pendingEntries() (pending []stream.Pending) {
	for range b.d.Count {
		p := stream.Pending{ID: b.rawID(), Time: clock.Time(b.d.Millis()), Deliveries: int64(b.d.Length())}
		b.require(len(pending) == 0 || pending[len(pending)-1].ID.Less(p.ID), stream.ErrDisorder)
		b.require(p.Time >= 0, errRange)
		pending = append(pending, p)
	}
	return pending
}

// unowned reads an ID, and returns that pending entry if it has no owner yet. Otherwise it fails.
func (b *builder) unowned(pending []stream.Pending) *stream.Pending {
	id := b.rawID()
	i := sort.Search(len(pending), func(i int) bool { return !pending[i].ID.Less(id) })
	if b.require(i < len(pending) && pending[i].ID == id && !pending[i].Owner.Exists(), errOwnership); !b.d.OK() {
		return nil
	}
	return &pending[i]
}

func (b *builder) addConsumer(g stream.Group, t rdb.Type, pending []stream.Pending) {
	d := b.d
	d.Release()
	name, seen := b.name(), clock.Time(d.Millis())
	active := seen
	if t >= rdb.TypeStream3 {
		active = clock.Time(d.Millis())
	}
	_, exists := g.Consumer(name)
	if b.require(!exists, errSameName); !d.OK() {
		return
	}
	c := g.AddConsumer(name, seen)
	c.SetActive(active)
	for range d.Count {
		if p := b.unowned(pending); p != nil {
			p.Owner = c
		}
	}
}

// addReleased adds the entries that XNACK has released, in the order in which they are to be claimed.
func (b *builder) addReleased(g stream.Group, pending []stream.Pending) {
	for range b.d.Count {
		if p := b.unowned(pending); p != nil {
			_, repeated := g.Pending(p.ID)
			b.require(!repeated, errOwnership)
			g.SetPending(stream.Pending{ID: p.ID, Deliveries: p.Deliveries})
		}
	}
}

// addMessages reads what the stream remembers of idempotent adds.
func (b *builder) addMessages(s stream.Stream) {
	d := b.d
	seconds, entries := d.Length(), d.Length()
	if b.require(seconds|entries <= math.MaxInt32, errRange); !d.OK() {
		return
	}
	s.SetWindow(stream.Window{Seconds: int(seconds), Entries: int(entries)})
	for range d.Count {
		d.Release()
		producer := b.name()
		for range d.Count {
			message, entry := b.name(), b.id()
			b.cell.Spend(len(producer))
			_, exists := s.Recall(producer, message)
			if b.require(!exists, errSameName); d.OK() {
				s.Remember(producer, message, entry)
			}
		}
	}
	added, duplicates := d.Length(), d.Length()
	b.require(added|duplicates <= math.MaxInt64, errRange)
	s.SetCounts(stream.Counts{Added: int64(added), Duplicates: int64(duplicates)})
}
