// Package pubsub knows who is subscribed to what, and posts published messages to their inboxes.
//
// A topic is a channel or a pattern that has subscribers. Topics are found by name
// in one of many shards, whose lock a publisher shares for just that lookup. It reads
// the subscribers and the patterns from a [push.Roster], without a lock, so a message
// to a million clients holds up nobody but its publisher.
//
// All subscribers see one publisher's messages in order. Two that are published at the
// same moment may reach two subscribers in different orders: to agree on one would
// put every publisher behind one lock.
package pubsub

import (
	"hash/maphash"
	"iter"
	"math/bits"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/cpu"

	"github.com/sorrel-db/sorrel/internal/push"
)

// A Kind is a space of names to subscribe to.
type Kind uint8

// The kinds.
const (
	Channel Kind = iota
	Pattern
	ShardChannel
	numKinds
)

// A Meter hears of work before it is done, in bytes copied or read, as a transaction does.
type Meter interface{ Spend(bytes int) }

// What some steps cost, in the units of a Meter.
const (
	postCost      = 64
	visitCost     = 32
	subscribeCost = 1 << 10
)

const numShards = 256

// A Hub is a server's subscriptions. It is safe for concurrent use.
type Hub struct {
	press *push.Press
	heads [numKinds]heads
	seed  maphash.Seed

	topics      [numKinds]atomic.Int64
	subscribers atomic.Int64
	occupied    [numKinds][numShards / 64]atomic.Uint64 // a bit for each shard that has topics

	patternsMu sync.Mutex // keeps changes apart
	patterns   push.Roster[*topic]

	shards [numShards]shard
}

type shard struct {
	_      cpu.CacheLinePad
	mu     sync.RWMutex
	topics [numKinds]map[string]*topic
}

// heads are those of the messages about one kind.
type heads struct{ message, subscribed, unsubscribed, noneToEnd *push.Head }

func newHeads(prefix string) heads {
	ended := push.NewHead(3, prefix+"unsubscribe")
	return heads{push.NewHead(3, prefix+"message"), push.NewHead(3, prefix+"subscribe"), ended, ended.WithNull()}
}

// NewHub returns a hub with no subscribers.
func NewHub(press *push.Press) *Hub {
	return &Hub{
		press: press, seed: maphash.MakeSeed(),
		heads: [numKinds]heads{Channel: newHeads(""), Pattern: newHeads("p"), ShardChannel: newHeads("s")},
	}
}

// Subscribers returns how many clients have a subscription.
func (h *Hub) Subscribers() int { return int(h.subscribers.Load()) }

// Topics returns how many names of a kind have subscribers.
func (h *Hub) Topics(kind Kind) int { return int(h.topics[kind].Load()) }

// SubscribersOf returns how many clients are subscribed to a name.
func (h *Hub) SubscribersOf(kind Kind, name []byte) int {
	if t := h.find(kind, name); t != nil {
		return t.subscriptions.Len()
	}
	return 0
}

// EachName visits the names of a kind that have subscribers, shard by shard, and holds no lock as it does.
func (h *Hub) EachName(kind Kind, visit func(name string)) {
	names := make([]string, 0, 8)
	for s := range h.shardsWith(kind) {
		names = names[:0]
		s.mu.RLock()
		for name := range s.topics[kind] {
			names = append(names, name)
		}
		s.mu.RUnlock()
		for _, name := range names {
			visit(name)
		}
	}
}

func (h *Hub) shardsWith(kind Kind) iter.Seq[*shard] {
	return func(yield func(*shard) bool) {
		for word := range h.occupied[kind] {
			for left := h.occupied[kind][word].Load(); left != 0; left &= left - 1 {
				if !yield(&h.shards[word*64+bits.TrailingZeros64(left)]) {
					return
				}
			}
		}
	}
}

func (h *Hub) shardOf(name []byte) uint8 { return uint8(maphash.Bytes(h.seed, name) % numShards) }

func (h *Hub) find(kind Kind, name []byte) *topic {
	if h.Topics(kind) == 0 {
		return nil
	}
	return h.findIn(h.shardOf(name), kind, name)
}

func (h *Hub) findIn(shard uint8, kind Kind, name []byte) *topic {
	s := &h.shards[shard]
	s.mu.RLock()
	t := s.topics[kind][string(name)]
	s.mu.RUnlock()
	return t
}

// headOf returns that of a topic's messages.
func (h *Hub) headOf(t *topic) *push.Head {
	if t.kind != Pattern {
		return h.heads[t.kind].message
	}
	if t.head.Load() == nil {
		t.head.Store(push.NewHead(4, "pmessage", t.name))
	}
	return t.head.Load()
}

// join adds a subscription to the topic that now has the name of its own, and reports whether it has founded that.
func (h *Hub) join(sub *subscription) bool {
	t, s := sub.topic, &h.shards[sub.topic.shard]
	s.mu.Lock()
	defer s.mu.Unlock()
	if known := s.topics[t.kind][t.name]; known != nil {
		sub.topic = known
		known.subscriptions.Add(sub)
		return false
	}
	if t.ended { // since it was found
		t = t.successor()
		sub.topic = t
	}
	if s.topics[t.kind] == nil {
		s.topics[t.kind] = map[string]*topic{}
		h.occupied[t.kind][t.shard/64].Or(1 << (t.shard % 64))
	}
	s.topics[t.kind][t.name] = t
	t.subscriptions.Add(sub)
	h.topics[t.kind].Add(1)
	if t.kind == Pattern {
		h.patternsMu.Lock()
		defer h.patternsMu.Unlock()
		h.patterns.Add(t)
	}
	return true
}

func (h *Hub) leave(sub *subscription) {
	t, s := sub.topic, &h.shards[sub.topic.shard]
	s.mu.Lock()
	defer s.mu.Unlock()
	sub.left = true
	if t.subscriptions.NoteLeaver(); !t.HasLeft() {
		return
	}
	t.ended = true
	if delete(s.topics[t.kind], t.name); len(s.topics[t.kind]) == 0 {
		s.topics[t.kind] = nil // a map never shrinks
		h.occupied[t.kind][t.shard/64].And(^(1 << (t.shard % 64)))
	}
	h.topics[t.kind].Add(-1)
	if t.kind == Pattern {
		h.patternsMu.Lock()
		defer h.patternsMu.Unlock()
		h.patterns.NoteLeaver()
	}
}
