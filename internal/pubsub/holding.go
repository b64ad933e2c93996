package pubsub

import (
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/push"
)

type subscription struct {
	inbox  *push.Inbox
	wanted atomic.Bool
	left   bool // written under the lock of the topic's shard

	topic        *topic
	holding      *holding
	older, newer *subscription // within the holding
}

// HasLeft implements [push.Member].
func (s *subscription) HasLeft() bool { return s.left }

// A holding is one client's subscriptions of one kind. A nil one is empty.
//
// It has no index by name, since the hub has. Many topics only ever have one subscriber, and a
// topic's founder stays at the head of its roster, so only those who came later need an entry in a map.
type holding struct {
	newest *subscription
	count  int
	joined map[*topic]*subscription
}

func (h *holding) len() int {
	if h == nil {
		return 0
	}
	return h.count
}

// find returns the subscription to a topic, or nil. The topic may be nil.
func (h *holding) find(t *topic) *subscription {
	if h == nil || t == nil {
		return nil
	}
	if subs := t.subscriptions.Members(); len(subs) > 0 && subs[0].holding == h && !subs[0].left {
		return subs[0]
	}
	return h.joined[t]
}

func (h *holding) add(sub *subscription, isFounder bool) {
	if sub.older = h.newest; sub.older != nil {
		sub.older.newer = sub
	}
	h.newest, h.count = sub, h.count+1
	if isFounder {
		return
	}
	if h.joined == nil {
		h.joined = map[*topic]*subscription{}
	}
	h.joined[sub.topic] = sub
}

func (h *holding) remove(sub *subscription) {
	if sub.older != nil {
		sub.older.newer = sub.newer
	}
	if sub.newer != nil {
		sub.newer.older = sub.older
	} else {
		h.newest = sub.older
	}
	sub.older, sub.newer, h.count = nil, nil, h.count-1
	if delete(h.joined, sub.topic); len(h.joined) == 0 {
		h.joined = nil // a map never shrinks
	}
}
