package pubsub

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/push"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// maxDroppedAtOnce is the most subscriptions that take no noticeable time to end.
const maxDroppedAtOnce = 1024

type subscription struct {
	inbox  *push.Inbox
	wanted atomic.Bool
	topic  *topic
	left   bool // under the lock of the topic's shard
}

// HasLeft implements [push.Member].
func (s *subscription) HasLeft() bool { return s.left }

// A Subscriber is one client's subscriptions. It is safe for concurrent use, and its zero value has none.
type Subscriber struct {
	// Active is set while there are any.
	Active atomic.Bool

	mu     sync.Mutex
	hub    *Hub
	byName [numKinds]map[string]*subscription
	bytes  int
}

// sizeOf returns about the memory that a subscription takes, if it is alone in its topic.
func sizeOf(kind Kind, nameLen int) int {
	const overhead, perPatternByte = 400, 8
	if kind == Pattern {
		return overhead + perPatternByte*nameLen
	}
	return overhead + nameLen
}

// SizeWith returns about how much memory the subscriptions would take if some names were new to them.
func (s *Subscriber) SizeWith(kind Kind, names [][]byte) (size int) {
	for _, name := range names {
		size += sizeOf(kind, len(name))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return size + s.bytes
}

// Count returns the number of subscriptions of a kind.
func (s *Subscriber) Count(kind Kind) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.byName[kind])
}

// Names returns what it is subscribed to, in no order.
func (s *Subscriber) Names(kind Kind) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.byName[kind]))
}

// Clear ends all subscriptions without a word. If they are many and there is no meter, it finishes in the background.
func (s *Subscriber) Clear(meter Meter) {
	s.mu.Lock()
	hub, all, total := s.hub, s.byName, s.total()
	s.byName, s.bytes = [numKinds]map[string]*subscription{}, 0
	s.noteChange()
	s.mu.Unlock()

	drop := func() {
		for _, subs := range all {
			for _, sub := range subs {
				sub.wanted.Store(false)
				hub.leave(sub)
			}
		}
	}
	if meter != nil {
		meter.Spend(total * subscribeCost)
	} else if total > maxDroppedAtOnce {
		go drop()
		return
	}
	drop()
}

func (s *Subscriber) total() int {
	return len(s.byName[Channel]) + len(s.byName[Pattern]) + len(s.byName[ShardChannel])
}

// reported returns the count in a confirmation, in which channels and patterns go together.
func (s *Subscriber) reported(kind Kind) int {
	if kind == ShardChannel {
		return len(s.byName[ShardChannel])
	}
	return len(s.byName[Channel]) + len(s.byName[Pattern])
}

func (s *Subscriber) noteChange() {
	active := s.total() > 0
	if s.Active.Load() == active {
		return
	}
	if s.Active.Store(active); active {
		s.hub.subscribers.Add(1)
	} else {
		s.hub.subscribers.Add(-1)
	}
}

// A Change is one command's work on its client's subscriptions of one kind.
//
// Its confirmations keep their places among the messages, so that all of a subscription's come between the two.
type Change struct {
	Hub        *Hub
	Subscriber *Subscriber
	Inbox      *push.Inbox
	Kind       Kind
	Meter      Meter

	// Out, unless nil, is the client's output. While the inbox is empty, confirmations go straight there.
	Out *resp.Writer
	// Within a transaction, confirmations are part of its Reply instead, and AtCommit defers a step to its end.
	Reply    *resp.Writer
	AtCommit func(func(journal.Offset))
}

// Subscribe adds a subscription unless it is there, and confirms it.
func (c *Change) Subscribe(name []byte) {
	c.Meter.Spend(subscribeCost + 8*len(name))
	sub := &subscription{inbox: c.Inbox, topic: c.Hub.newTopic(c.Kind, name)}
	sub.wanted.Store(true)

	s := c.Subscriber
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byName[c.Kind][sub.topic.name] == nil {
		if s.byName[c.Kind] == nil {
			s.byName[c.Kind] = map[string]*subscription{}
		}
		s.hub, s.byName[c.Kind][sub.topic.name] = c.Hub, sub
		s.bytes += sizeOf(c.Kind, len(name))
		s.noteChange()
		defer c.Hub.join(sub) // after the confirmation, even if that runs out of memory
	}
	c.confirm(c.Hub.heads[c.Kind].subscribed, &sub.topic.name)
}

// Unsubscribe ends a subscription if it is there, and confirms that it is not.
func (c *Change) Unsubscribe(name string) {
	c.Meter.Spend(subscribeCost + len(name))
	s := c.Subscriber
	s.mu.Lock()
	defer s.mu.Unlock()
	if sub := s.byName[c.Kind][name]; sub != nil {
		if delete(s.byName[c.Kind], name); len(s.byName[c.Kind]) == 0 {
			s.byName[c.Kind] = nil
		}
		s.bytes -= sizeOf(c.Kind, len(name))
		s.noteChange()
		c.Hub.leave(sub)
		if c.Reply != nil && c.Reply.Protocol == resp.RESP3 {
			// What the transaction has published so far is still to be posted.
			c.AtCommit(func(journal.Offset) { sub.wanted.Store(false) })
		} else {
			sub.wanted.Store(false)
		}
		if c.Reply != nil && c.Reply.Protocol == resp.RESP2 && !s.Active.Load() {
			c.Inbox.Clear() // after the transaction, the client would take a message for a reply
		}
	}
	c.confirm(c.Hub.heads[c.Kind].unsubscribed, &name)
}

// UnsubscribeAll ends each subscription, or confirms that there is none.
func (c *Change) UnsubscribeAll() {
	s := c.Subscriber
	c.Meter.Spend(s.Count(c.Kind) * visitCost)
	names := s.Names(c.Kind)
	for _, name := range names {
		c.Unsubscribe(name)
	}
	if len(names) == 0 {
		s.mu.Lock()
		defer s.mu.Unlock()
		c.confirm(c.Hub.heads[c.Kind].noneToEnd, nil)
	}
}

// confirm needs the subscriber's lock.
func (c *Change) confirm(head *push.Head, name *string) {
	count := int64(c.Subscriber.reported(c.Kind))
	if out := c.outlet(); out != nil {
		if (push.Message{Head: head}).Write(out); name != nil {
			out.BulkString(*name)
		}
		out.Int(count)
		return
	}
	var body *push.Body
	if name == nil {
		body = c.Hub.press.NewBody(resp.BulkOverhead)
	} else {
		body = c.Hub.press.NewBody(len(*name) + 2*resp.BulkOverhead)
		body.Bytes = resp.AppendBulk(body.Bytes, *name)
	}
	defer body.Release()
	body.Bytes = resp.AppendInt(body.Bytes, count)
	c.Inbox.Post(push.Message{Head: head, Body: body}, 0)
}

// outlet returns where the next confirmation is to be written, or nil if it is to be posted.
func (c *Change) outlet() *resp.Writer {
	if c.Reply == nil && c.Out != nil && c.Inbox.IsEmpty() {
		return c.Out
	}
	return c.Reply
}
