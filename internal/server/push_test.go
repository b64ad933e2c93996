package server

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/pubsub"
	"github.com/sorrel-db/sorrel/internal/stats"
)

// subscriber returns a connection that speaks a protocol and has subscribed to a channel.
func (f *fixture) subscriber(protocol, channel string) (testConn, *client.Client) {
	f.t.Helper()
	c := f.dial()
	known := f.identify(c)
	c.do("HELLO", protocol)
	require.Equal(f.t, "subscribe", c.do("SUBSCRIBE", channel).Elems[0].Text)
	return c, known
}

func (c testConn) expectPush(want string) {
	c.t.Helper()
	require.Equal(c.t, want, c.receive().String())
}

func TestSubscribersSeeEachPublishersMessagesInOrder(t *testing.T) {
	onEachTransport(t, func(t *testing.T, opts Options) {
		t.Helper()
		const publishers, subscribers, messages = 3, 60, 50
		f := start(t, opts)
		var conns []testConn
		for i := range subscribers {
			c, _ := f.subscriber(strconv.Itoa(2+i%2), "0")
			c.do("PSUBSCRIBE", "1*")
			conns = append(conns, c)
		}
		var running sync.WaitGroup
		defer running.Wait()
		for p := range publishers {
			c := f.dial()
			running.Go(func() {
				for n := range messages {
					reply, err := c.Do("PUBLISH", strconv.Itoa(n%2), fmt.Sprint(p, " ", n))
					assert.NoError(t, err)
					assert.Equal(t, strconv.Itoa(subscribers), reply.Text)
				}
			})
		}
		for _, c := range conns {
			next := map[string]int{}
			for range publishers * messages {
				elems := c.receive().Elems
				p, n, _ := strings.Cut(elems[len(elems)-1].Text, " ")
				require.Equal(t, strconv.Itoa(next[p]), n)
				next[p]++
			}
		}
	})
}

// In RESP2 a message that came outside a subscription would be taken for a reply.
func TestMessagesComeOnlyWithinASubscription(t *testing.T) {
	f := start(t, Options{})
	c, publisher := f.dial(), f.dial()
	stop := make(chan struct{})
	var running sync.WaitGroup
	defer running.Wait()
	defer close(stop)
	running.Go(func() {
		for {
			select {
			case <-stop:
				return
			default:
				_, err := publisher.Pipeline(slices.Repeat([][]string{{"PUBLISH", "a", "x"}}, 20))
				assert.NoError(t, err)
			}
		}
	})
	for i := range 200 {
		require.Equal(t, `["subscribe", "a", 1]`, c.do("SUBSCRIBE", "a").String())
		command, last := "UNSUBSCRIBE", `["unsubscribe", "a", 0]`
		if i%2 == 0 {
			command, last = "RESET", "RESET"
		}
		for reply := c.do(command); reply.String() != last; reply = c.receive() {
			require.Equal(t, `["message", "a", "x"]`, reply.String())
		}
		c.expect("PONG", "PING")
	}
}

func TestMessagesReachABlockedClient(t *testing.T) {
	f := start(t, Options{})
	c, known := f.subscriber("3", "a")
	c.send("BLPOP", "list", "0")
	f.await("the client to block", known.IsBlocked)
	other := f.dial()
	other.expect("1", "PUBLISH", "a", "x")
	c.expectPush(`>["message", "a", "x"]`)
	other.expect("1", "RPUSH", "list", "y")
	c.expectPush(`["list", "y"]`)
}

func TestGateHoldsMessages(t *testing.T) {
	for name, commands := range map[string][]string{
		"after a write":    {"SET k v", "PUBLISH a x"},
		"in a transaction": {"MULTI", "PUBLISH a x", "SET k v", "EXEC"},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, journalled(Options{}, 1<<20))
			consumer := f.newConsumer()
			c, known := f.subscriber("2", "a")
			publisher := f.dial()
			for _, command := range commands {
				publisher.send(strings.Fields(command)...)
			}
			f.await("the message", func() bool { return known.Activity().Output > 0 })
			f.expectHeld(c, known, 3)
			f.journal.MarkSafe(consumer.take())
			c.expectPush(`["message", "a", "x"]`)
		})
	}
}

// publishMegabytes publishes to the channel a, in messages that are long enough to be shared.
func (f *fixture) publishMegabytes(n int) {
	publisher, payload := f.dial(), strings.Repeat("x", mb/2)
	for range 2 * n {
		publisher.do("PUBLISH", "a", payload)
	}
}

func TestSlowSubscriberIsClosed(t *testing.T) {
	t.Run("hard", func(t *testing.T) {
		f := start(t, Options{}, "client-output-buffer-limit pubsub 2mb 0 0")
		_, known := f.subscriber("2", "a")
		f.publishMegabytes(16)
		f.awaitClosed(known, stats.OutputLimitDisconnections)
		f.await("its subscription to end", func() bool { return f.shared.PubSub.Subscribers() == 0 })
	})
	t.Run("soft", func(t *testing.T) {
		f := start(t, Options{}, "client-output-buffer-limit pubsub 0 2mb 10")
		_, known := f.subscriber("2", "a")
		f.publishMegabytes(16)
		f.await("the limit to be passed", func() bool { return known.Activity().Output > 4*mb })
		f.clock.Advance(time.Second) // the watchdog notices
		f.clock.Advance(10 * time.Second)
		require.NotNil(t, f.shared.Clients.Find(known.ID))
		f.clock.Advance(time.Second)
		f.awaitClosed(known, stats.OutputLimitDisconnections)
	})
}

func TestLongMessagesAreHeldOnce(t *testing.T) {
	const subscribers, megabytes = 8, 12
	f := start(t, Options{})
	var conns []testConn
	for range subscribers {
		c, _ := f.subscriber("2", "a")
		conns = append(conns, c)
	}
	f.publishMegabytes(megabytes)
	require.Greater(t, f.shared.Heap.Used(), int64(mb))
	require.Less(t, f.shared.Heap.Used(), int64(3*megabytes*mb))
	for range 2 * megabytes {
		require.Len(t, conns[0].receive().Elems[2].Text, mb/2)
	}
	for _, c := range conns {
		require.NoError(t, c.Close())
	}
	f.await("the memory to be freed", func() bool { return f.shared.Heap.Used() < 4*mb })
}

func TestTimeoutSparesSubscribers(t *testing.T) {
	f := start(t, Options{}, "timeout 1")
	c, _ := f.subscriber("2", "a")
	idle := f.dial()
	idle.do("PING")
	f.clock.Advance(time.Minute)
	idle.expectClosed()
	c.expect(`["pong", ""]`, "PING")
}

func TestSubscriptionsAreReportedAndEndWithTheirClient(t *testing.T) {
	const patterns = 3000
	f := start(t, Options{})
	c, _ := f.subscriber("2", "a")
	c.do("SSUBSCRIBE", "a")
	c.send(append([]string{"PSUBSCRIBE"}, numbered("*.", patterns)...)...)
	for range patterns {
		c.receive()
	}
	other := f.dial()
	other.expect("1", "PUBLISH", "x.7", "x")
	require.Regexp(t, `^[^\n]* flags=P db=0 sub=1 psub=3000 ssub=1 [^\n]*\n$`, other.do("CLIENT", "LIST", "TYPE", "pubsub").Text)
	require.NotContains(t, other.do("CLIENT", "LIST", "TYPE", "normal").Text, "flags=P")
	require.Subset(t, strings.Fields(other.do("INFO").Text),
		[]string{"pubsub_clients:1", "pubsub_channels:1", "pubsub_patterns:3000", "pubsubshard_channels:1"})

	require.NoError(t, c.Close())
	hub := f.shared.PubSub
	f.await("the subscriptions to end", func() bool {
		return hub.Subscribers()+hub.Topics(pubsub.Channel)+hub.Topics(pubsub.Pattern)+hub.Topics(pubsub.ShardChannel) == 0
	})
}

func TestScriptCannotPublishWithoutEnd(t *testing.T) {
	f := start(t, Options{})
	_, known := f.subscriber("2", "a")
	c := f.dial()
	reply := c.do("EVAL", "while true do redis.call('PUBLISH', 'a', ARGV[1]) end", "0", strings.Repeat("x", mb))
	require.Contains(t, reply.Text, "ERR a script may publish at most 256 MB of messages")
	f.awaitClosed(known, stats.OutputLimitDisconnections)
	c.expect("0", "EVAL", "return redis.call('PUBLISH', 'a', 'x')", "0")
}
