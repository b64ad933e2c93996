package server

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/resptest"
	"github.com/sorrel-db/sorrel/internal/stats"
)

const mb = 1 << 20

// askWithoutReading returns a client that has asked for so many megabytes of replies.
func (f *fixture) askWithoutReading(megabytes int) (testConn, *client.Client) {
	f.t.Helper()
	c := f.dial()
	c.expect("OK", "SET", "k", strings.Repeat("v", mb/4))
	known := f.identify(c)
	c.QueueRaw(strings.Repeat(encode("GET", "k"), 4*megabytes))
	require.NoError(f.t, c.Flush())
	return c, known
}

func (f *fixture) awaitClosed(c *client.Client, counter stats.Counter) {
	f.t.Helper()
	f.await("the client to be closed", func() bool { return f.shared.Clients.Find(c.ID) == nil })
	require.EqualValues(f.t, 1, f.shared.Stats.Sum(counter))
	f.dial().expect("PONG", "PING")
}

func TestClientThatNeverReadsIsPausedAndThenClosed(t *testing.T) {
	onEachTransport(t, func(t *testing.T, opts Options) {
		t.Helper()
		f := start(t, opts, "client-query-buffer-limit 1mb")
		c, known := f.askWithoutReading(500)
		f.await("replies to wait", func() bool { return known.Activity().Output > 0 })
		other := f.dial()
		for range 200 {
			other.expect("PONG", "PING")
		}
		require.Less(t, f.shared.Heap.Used(), int64(2*pauseAt))
		require.NotNil(t, f.shared.Clients.Find(known.ID))

		c.QueueRaw(strings.Repeat("PING\r\n", mb))
		_ = c.Flush() // the server may hang up before it has all
		f.awaitClosed(known, stats.InputLimitDisconnections)
		f.await("its memory", func() bool { return f.shared.Heap.Used() < pauseAt/2 })
	})
}

func TestPausedClientGoesOnWhenItReads(t *testing.T) {
	onEachTransport(t, func(t *testing.T, opts Options) {
		t.Helper()
		const megabytes = 3 * pauseAt / mb
		c, known := start(t, opts).askWithoutReading(megabytes)
		require.Eventually(t, func() bool { return known.Activity().Output > 0 }, patience, time.Millisecond)
		for range 4 * megabytes {
			require.Len(t, c.receive().Text, mb/4)
		}
		c.expect("PONG", "PING")
	})
}

func TestRequestOverTheInputLimit(t *testing.T) {
	onEachTransport(t, func(t *testing.T, opts Options) {
		t.Helper()
		f := start(t, opts, "client-query-buffer-limit 1mb")
		c := f.dial()
		known := f.identify(c)
		_, err := c.Do("SET", "k", strings.Repeat("v", 2*mb))
		require.ErrorIs(t, err, resptest.ErrClosed)
		f.awaitClosed(known, stats.InputLimitDisconnections)
		f.dial().expect("0", "DBSIZE")
	})
}

func TestHardOutputLimit(t *testing.T) {
	onEachTransport(t, func(t *testing.T, opts Options) {
		t.Helper()
		t.Run("many replies", func(t *testing.T) {
			f := start(t, opts, "client-output-buffer-limit normal 20mb 0 0")
			_, known := f.askWithoutReading(100)
			f.awaitClosed(known, stats.OutputLimitDisconnections)
		})
		t.Run("one reply", func(t *testing.T) {
			f := start(t, opts, "client-output-buffer-limit normal 2mb 0 0")
			c, known := f.askWithoutReading(0)
			_, err := c.Do(strings.Fields("MGET" + strings.Repeat(" k", 1000))...)
			require.ErrorIs(t, err, resptest.ErrClosed)
			f.awaitClosed(known, stats.OutputLimitDisconnections)
		})
	})
}

func TestSoftOutputLimit(t *testing.T) {
	onEachTransport(t, func(t *testing.T, opts Options) {
		t.Helper()
		f := start(t, opts, "client-output-buffer-limit normal 0 8mb 10")
		_, known := f.askWithoutReading(100)
		f.await("the limit to be passed", func() bool { return known.Activity().Output > pauseAt })
		f.clock.Advance(time.Second) // the watchdog notices
		f.clock.Advance(10 * time.Second)
		require.NotNil(t, f.shared.Clients.Find(known.ID))
		f.clock.Advance(time.Second)
		f.awaitClosed(known, stats.OutputLimitDisconnections)
	})
}

func TestIdleClientTimesOut(t *testing.T) {
	onEachTransport(t, func(t *testing.T, opts Options) {
		t.Helper()
		f := start(t, opts)
		idle, active := f.dial(), f.dial()
		f.await("both clients", func() bool { return f.shared.Clients.Len() == 2 })
		active.expect("OK", "CONFIG", "SET", "timeout", "10")
		f.clock.Advance(10 * time.Second)
		active.expect("PONG", "PING")
		require.Equal(t, 2, f.shared.Clients.Len())
		f.clock.Advance(time.Second)
		idle.expectClosed()
		active.expect("PONG", "PING")
	})
}

func TestFrequentConfigSetDoesNotPostponeTheTimeout(t *testing.T) {
	f := start(t, Options{}, "timeout 1")
	idle, active := f.dial(), f.dial()
	f.await("both clients", func() bool { return f.shared.Clients.Len() == 2 })
	const step = housekeepingPeriod / 2
	for range 2 * time.Second / step {
		active.expect("OK", "CONFIG", "SET", "timeout", "1")
		f.clock.Advance(step)
	}
	idle.expectClosed()
	active.expect("PONG", "PING")
}

func TestMaxClients(t *testing.T) {
	onEachTransport(t, func(t *testing.T, opts Options) {
		t.Helper()
		f := start(t, opts, "maxclients 2")
		first := f.dial()
		first.expect("PONG", "PING")
		f.dial().expect("PONG", "PING")

		refused := f.dial()
		require.Equal(t, "(error) ERR max number of clients reached", refused.receive().String())
		refused.expectClosed()

		require.NoError(t, first.Close())
		f.await("a free place", func() bool { return f.shared.Clients.Len() == 1 })
		f.dial().expect("PONG", "PING")
	})
}

func TestFastWriterIsSlowedAndNotClosed(t *testing.T) {
	onEachTransport(t, func(t *testing.T, opts Options) {
		t.Helper()
		// These take far longer to run than to send, and pass the limit several times over.
		commands := strings.Repeat(encode("BITCOUNT", "k"), 4*mb/len(encode("BITCOUNT", "k")))
		start(t, opts, "client-query-buffer-limit 1mb", "requirepass secret").expectStream(
			"AUTH secret\r\nCLIENT REPLY OFF\r\nSETBIT k 100000 1\r\n"+commands+"CLIENT REPLY ON\r\n", "+OK\r\n+OK\r\n")
	})
}

func TestHardOutputLimitBoundsAWaitersReply(t *testing.T) {
	withServer(t, func(f *fixture, c testConn) {
		const waiters, size = 16, 4 * mb
		for range waiters {
			f.block("XREAD BLOCK 0 STREAMS s $")
		}
		// The last waiter is served while the replies of the others are all held.
		last, used := &keyspace.Waiter{Watched: 1, Wake: func() {}}, make(chan int64, 1)
		last.Keys = []keyspace.Key{f.shared.Keyspace.Key([]byte("s"))}
		last.Serve = func(*keyspace.Tx, int) bool { used <- f.shared.Heap.Used(); return true }
		tx := f.shared.Keyspace.NewTx(f.lanes[0].buffers)
		tx.Request = last.Request
		tx.Begin()
		tx.Enqueue(last)
		tx.End()

		c.expect(`"1-1"`, "XADD", "s", "1-1", "f", strings.Repeat("v", size))
		require.Less(t, <-used, int64(waiters*size/2))
		f.await("the waiters to be closed", func() bool { return f.shared.Clients.Len() == 1 })
		require.EqualValues(t, waiters, f.shared.Stats.Sum(stats.OutputLimitDisconnections))
	}, "client-output-buffer-limit normal 1mb 0 0")
}
