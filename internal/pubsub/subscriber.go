package pubsub

import (
	"sync"
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/push"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// maxDroppedAtOnce is the most subscriptions that take no noticeable time to end.
const maxDroppedAtOnce = 1024

// A Subscriber is one client's subscriptions. It is safe for concurrent use, and its zero value has none.
type Subscriber struct {
	// Active is set while there are any.
	Active atomic.Bool

	mu    sync.Mutex
	hub   *Hub
	held  [numKinds]*holding
	bytes int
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
	return s.held[kind].len()
}

// Names returns what it is subscribed to, in no order.
func (s *Subscriber) Names(kind Kind) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.held[kind]
	if h == nil {
		return nil
	}
	names := make([]string, 0, h.len())
	for sub := h.newest; sub != nil; sub = sub.older {
		names = append(names, sub.topic.name)
	}
	return names
}

// Clear ends all subscriptions without a word. If they are many and there is no meter, it finishes in the background.
func (s *Subscriber) Clear(meter Meter) {
	s.mu.Lock()
	hub, all, total := s.hub, s.held, s.total()
	s.held, s.bytes = [numKinds]*holding{}, 0
	s.noteChange()
	s.mu.Unlock()

	drop := func() {
		for _, h := range all {
			for h.len() > 0 {
				sub := h.newest
				h.remove(sub)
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

func (s *Subscriber) add(hub *Hub, t *topic, inbox *push.Inbox) {
	if s.held[t.kind] == nil {
		s.hub, s.held[t.kind] = hub, new(holding)
	}
	sub := &subscription{inbox: inbox, topic: t, holding: s.held[t.kind]}
	sub.wanted.Store(true)
	sub.holding.add(sub, hub.join(sub))
	s.bytes += sizeOf(t.kind, len(t.name))
	s.noteChange()
}

func (s *Subscriber) remove(sub *subscription) {
	sub.holding.remove(sub)
	s.bytes -= sizeOf(sub.topic.kind, len(sub.topic.name))
	s.noteChange()
	s.hub.leave(sub)
}

func (s *Subscriber) total() int {
	return s.held[Channel].len() + s.held[Pattern].len() + s.held[ShardChannel].len()
}

// reported returns the count in a confirmation, in which channels and patterns go together.
func (s *Subscriber) reported(kind Kind) int {
	if kind == ShardChannel {
		return s.held[ShardChannel].len()
	}
	return s.held[Channel].len() + s.held[Pattern].len()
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
	shard := c.Hub.shardOf(name)
	t := c.Hub.findIn(shard, c.Kind, name)
	if t == nil {
		t = newTopic(shard, c.Kind, name)
	}

	s := c.Subscriber
	s.mu.Lock()
	defer s.mu.Unlock()
	isNew, count := s.held[c.Kind].find(t) == nil, s.reported(c.Kind)
	if isNew {
		count++
	}
	if c.confirm(c.Hub.heads[c.Kind].subscribed, name, count); isNew {
		s.add(c.Hub, t, c.Inbox)
	}
}

// Unsubscribe ends a subscription if it is there, and confirms that it is not.
func (c *Change) Unsubscribe(name []byte) {
	c.Meter.Spend(subscribeCost + len(name))
	s := c.Subscriber
	s.mu.Lock()
	defer s.mu.Unlock()
	if sub := s.held[c.Kind].find(c.Hub.find(c.Kind, name)); sub != nil {
		s.remove(sub)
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
	c.confirm(c.Hub.heads[c.Kind].unsubscribed, name, s.reported(c.Kind))
}

// UnsubscribeAll ends each subscription, or confirms that there is none.
func (c *Change) UnsubscribeAll() {
	s := c.Subscriber
	c.Meter.Spend(s.Count(c.Kind) * visitCost)
	names := s.Names(c.Kind)
	for _, name := range names {
		c.Unsubscribe([]byte(name))
	}
	if len(names) == 0 {
		s.mu.Lock()
		defer s.mu.Unlock()
		c.confirm(c.Hub.heads[c.Kind].noneToEnd, nil, s.reported(c.Kind))
	}
}

// confirm needs the subscriber's lock. It leaves out the name if the head has a null in its place.
func (c *Change) confirm(head *push.Head, name []byte, count int) {
	named := head != c.Hub.heads[c.Kind].noneToEnd
	if out := c.outlet(); out != nil {
		if (push.Message{Head: head}).Write(out); named {
			out.Bulk(name)
		}
		out.Int(int64(count))
		return
	}
	body := c.Hub.press.NewBody(len(name) + 2*resp.BulkOverhead)
	defer body.Release()
	if named {
		body.Bytes = resp.AppendBulk(body.Bytes, name)
	}
	body.Bytes = resp.AppendInt(body.Bytes, int64(count))
	c.Inbox.Post(push.Message{Head: head, Body: body}, 0)
}

// outlet returns where the next confirmation is to be written, or nil if it is to be posted.
func (c *Change) outlet() *resp.Writer {
	if c.Reply == nil && c.Out != nil && c.Inbox.IsEmpty() {
		return c.Out
	}
	return c.Reply
}
