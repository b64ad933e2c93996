package stream

import (
	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/mem"
)

type group struct {
	_         label
	lastID    ID
	read      int64
	consumers names[consumer]
	pending   tree   // by ID
	queue     tree   // the IDs of the same entries, by time of delivery and then by turn
	turns     uint64 // how many times an entry has joined the queue
	released  int    // how many pending entries have no consumer
}

// A Group is a set of consumers that share out a stream's entries.
type Group struct {
	s   Stream
	ref mem.Ref
	g   *group
}

// Group returns the group of a name, and whether it exists.
func (s Stream) Group(name []byte) (Group, bool) {
	if s.Exists() {
		if ref := s.root.groups.find(s, name); ref != 0 {
			return Group{s, ref, stateOf[group](s, ref)}, true
		}
	}
	return Group{}, false
}

// Groups returns the number of groups.
func (s Stream) Groups() int { return s.root.groups.len() }

// EachGroup visits the groups in the order of their names.
func (s Stream) EachGroup(visit func(Group)) {
	s.root.groups.each(s, func(ref mem.Ref, g *group) { visit(Group{s, ref, g}) })
}

// AddGroup makes a group, under a name that none has.
func (s Stream) AddGroup(name []byte, at Position) Group {
	ref, g := s.root.groups.add(s, name)
	g.pending.width, g.queue.width = pendingWords, queueWords
	added := Group{s, ref, g}
	added.SetPosition(at)
	return added
}

// Stream returns the stream that the group reads.
func (g Group) Stream() Stream { return g.s }

// Name returns the group's name.
func (g Group) Name() []byte { return g.s.nameOf(g.ref) }

// Destroy removes the group.
func (g Group) Destroy() {
	g.g.release(g.s)
	g.s.root.groups.remove(g.s, g.ref)
	g.s.cell.Changed = true
}

func (g *group) release(s Stream) {
	g.consumers.clear(s, func(c *consumer) { c.pending.clear(s) })
	g.pending.clear(s)
	g.queue.clear(s)
}

func (g Group) copyTo(s Stream) {
	to := s.AddGroup(g.Name(), Position{})
	to.g.lastID, to.g.read = g.g.lastID, g.g.read
	g.EachConsumer(func(c Consumer) {
		to.AddConsumer(c.Name(), c.Seen()).SetActive(c.Active())
	})
	g.g.queue.each(g.s, func(r record) {
		p, _ := g.Pending(queuedID(r))
		if p.Owner.Exists() {
			p.Owner, _ = to.Consumer(p.Owner.Name())
		}
		to.SetPending(p)
	})
}

type consumer struct {
	_            label
	seen, active clock.Time
	pending      tree // just the IDs
}

// A Consumer is a member of a group. The zero Consumer is nobody.
type Consumer struct {
	s   Stream
	ref mem.Ref
}

// Never is when a consumer that has had no entry was last active.
const Never clock.Time = -1

// Consumer returns the consumer of a name, and whether it exists.
func (g Group) Consumer(name []byte) (Consumer, bool) {
	c := Consumer{g.s, g.g.consumers.find(g.s, name)}
	return c, c.Exists()
}

// Consumers returns the number of consumers.
func (g Group) Consumers() int { return g.g.consumers.len() }

// EachConsumer visits the consumers in the order of their names.
func (g Group) EachConsumer(visit func(Consumer)) {
	g.g.consumers.each(g.s, func(ref mem.Ref, _ *consumer) { visit(Consumer{g.s, ref}) })
}

// AddConsumer makes a consumer, under a name that none has.
func (g Group) AddConsumer(name []byte, now clock.Time) Consumer {
	ref, c := g.g.consumers.add(g.s, name)
	c.seen, c.active, c.pending.width = now, Never, keyWords
	g.s.cell.Changed = true
	return Consumer{g.s, ref}
}

// RemoveConsumer removes a consumer, and acknowledges its pending entries.
func (g Group) RemoveConsumer(c Consumer) {
	for pending := &c.state().pending; pending.len > 0; {
		g.Ack(pending.first(g.s).id())
	}
	g.g.consumers.remove(g.s, c.ref)
	g.s.cell.Changed = true
}

func (c Consumer) state() *consumer { return stateOf[consumer](c.s, c.ref) }

// Exists reports whether the consumer is somebody. If not, only Name may be called.
func (c Consumer) Exists() bool { return c.ref != 0 }

// Name returns the consumer's name. Nobody's is empty.
func (c Consumer) Name() []byte {
	if !c.Exists() {
		return nil
	}
	return c.s.nameOf(c.ref)
}

// Seen returns when the consumer last asked for entries.
func (c Consumer) Seen() clock.Time { return c.state().seen }

// SetSeen notes that the consumer has asked for entries.
func (c Consumer) SetSeen(now clock.Time) { c.state().seen = now }

// Active returns when the consumer last got an entry, or Never.
func (c Consumer) Active() clock.Time { return c.state().active }

// SetActive notes that the consumer has got an entry.
func (c Consumer) SetActive(now clock.Time) { c.state().active = now }

// PendingLen returns how many entries the consumer has not acknowledged.
func (c Consumer) PendingLen() int { return c.state().pending.len }
