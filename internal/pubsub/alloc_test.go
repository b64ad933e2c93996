// The race detector makes a sync.Pool drop some of what it is given.
//go:build !race

package pubsub_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/pubsub"
	"github.com/sorrel-db/sorrel/internal/push"
	"github.com/sorrel-db/sorrel/internal/resp"
)

func TestPublishingIsChargedAndDoesNotAllocate(t *testing.T) {
	heap := mem.NewHeap()
	pool, hub, s := buffer.NewPool(heap), pubsub.NewHub(push.NewPress(heap)), new(session)
	defer func() { pool.Drain(); require.NoError(t, heap.Close()) }()
	s.inbox.Open(s)
	channel, payload := []byte("a channel with a name of more than 32 bytes"), make([]byte, 1000)
	for kind, name := range map[pubsub.Kind][]byte{pubsub.Channel: channel, pubsub.Pattern: []byte("a*")} {
		change := pubsub.Change{Hub: hub, Subscriber: new(pubsub.Subscriber), Inbox: &s.inbox, Kind: kind, Meter: s}
		change.Subscribe(name)
	}

	out, receivers := resp.NewWriter(pool), 0
	require.Zero(t, testing.AllocsPerRun(100, func() {
		s.spent = 0
		receivers = hub.Publish(pubsub.Channel, channel, payload, 0, s)
		s.inbox.Deliver(s.inbox.Take(), &out)
		out.Truncate(0)
	}))
	require.Equal(t, 2, receivers)
	require.Greater(t, s.spent, len(payload))
}
