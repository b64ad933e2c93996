package pubsub_test

import (
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sorrel-db/sorrel/internal/glob"
	"github.com/sorrel-db/sorrel/internal/pubsub"
	"github.com/sorrel-db/sorrel/internal/push"
)

type session struct {
	inbox push.Inbox
	spent int
}

func (*session) Nudge()             {}
func (*session) Wake()              {}
func (*session) OutputLimit() int64 { return 1 << 20 }
func (s *session) Spend(bytes int)  { s.spent += bytes }

func newClient(hub *pubsub.Hub, kind pubsub.Kind) *pubsub.Change {
	s := new(session)
	s.inbox.Open(s)
	return &pubsub.Change{Hub: hub, Subscriber: new(pubsub.Subscriber), Inbox: &s.inbox, Kind: kind, Meter: s}
}

func TestSubscriptionsFollowTheirModel(t *testing.T) {
	patterns := rapid.SampledFrom([]string{"*", "a*", "ab*", "a*b", "a?*", `a\*`, "ab"})
	channels := rapid.SampledFrom([]string{"a", "b", "ab", "a*", "aab", "abb", "ba"})
	rapid.Check(t, func(t *rapid.T) {
		hub := pubsub.NewHub(push.NewPress(nil))
		clients, held := make([]*pubsub.Change, 3), make([]map[string]bool, 3)
		for i := range clients {
			clients[i], held[i] = newClient(hub, pubsub.Pattern), map[string]bool{}
		}
		for range 30 {
			i, name := rapid.IntRange(0, len(clients)-1).Draw(t, "client"), patterns.Draw(t, "pattern")
			switch step := rapid.IntRange(0, 9).Draw(t, "step"); {
			case step < 6:
				clients[i].Subscribe([]byte(name))
				held[i][name] = true
			case step < 9:
				clients[i].Unsubscribe([]byte(name))
				delete(held[i], name)
			default:
				clients[i].Subscriber.Clear(nil)
				clear(held[i])
			}
			require.ElementsMatch(t, slices.Collect(maps.Keys(held[i])), clients[i].Subscriber.Names(pubsub.Pattern))

			channel, receivers := []byte(channels.Draw(t, "channel")), 0
			for _, names := range held {
				for name := range names {
					if glob.Compile([]byte(name)).Match(channel) {
						receivers++
					}
				}
			}
			require.Equal(t, receivers, hub.Publish(pubsub.Channel, channel, nil, 0, nil))
		}
	})
}

func TestATopicMayEndAsAnotherClientJoinsIt(t *testing.T) {
	hub, name := pubsub.NewHub(push.NewPress(nil)), []byte("c")
	var clients sync.WaitGroup
	for range 4 {
		clients.Go(func() {
			c := newClient(hub, pubsub.Channel)
			for range 500 {
				c.Subscribe(name)
				c.Subscribe(name)
				assert.Equal(t, 1, c.Subscriber.Count(pubsub.Channel))
				assert.Positive(t, hub.SubscribersOf(pubsub.Channel, name))
				c.Unsubscribe(name)
				c.Inbox.Clear()
			}
		})
	}
	clients.Wait()
	require.Zero(t, hub.Topics(pubsub.Channel)+hub.Subscribers())
}
