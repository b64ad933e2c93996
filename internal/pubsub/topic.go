package pubsub

import (
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/glob"
	"github.com/sorrel-db/sorrel/internal/push"
)

type topic struct {
	name    string
	pattern *glob.Pattern // nil for a channel, and for the usual pattern: plain text and then a star
	kind    Kind
	shard   uint8
	ended   bool // it has been emptied; under its shard's lock

	head          atomic.Pointer[push.Head] // of a pattern's messages, once there has been one
	subscriptions push.Roster[*subscription]
}

// newTopic takes as long as the name is, so it is called without a lock.
func newTopic(shard uint8, kind Kind, name []byte) *topic {
	t := &topic{name: string(name), kind: kind, shard: shard}
	if kind != Pattern {
		return t
	}
	if _, tail, ok := glob.Affixes(name); !ok || len(tail) > 0 {
		t.pattern = glob.Compile(name)
	}
	return t
}

// successor returns a new topic of the same name.
func (t *topic) successor() *topic {
	return &topic{name: t.name, pattern: t.pattern, kind: t.kind, shard: t.shard}
}

// HasLeft implements [push.Member]. A topic is never used again once it is empty.
func (t *topic) HasLeft() bool { return t.subscriptions.Len() == 0 }

// matchCost bounds the work of matches.
func (t *topic) matchCost(channel []byte) int {
	if t.pattern == nil {
		return min(len(t.name), len(channel))
	}
	return t.pattern.Cost(len(channel))
}

// matches follows Redis, where even a lone star needs a channel to have a name.
func (t *topic) matches(channel []byte) bool {
	switch {
	case len(channel) == 0:
		return t.name == ""
	case t.pattern != nil:
		return t.pattern.Match(channel)
	}
	prefix := t.name[:len(t.name)-1]
	return len(channel) >= len(prefix) && string(channel[:len(prefix)]) == prefix
}
