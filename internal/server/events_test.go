package server

import (
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/mem"
)

// hearEvents turns on some classes of event, and subscribes to those of all keys.
func (f *fixture) hearEvents(classes string) testConn {
	c := f.dial()
	c.expect("OK", "CONFIG", "SET", "notify-keyspace-events", "K"+classes)
	c.do("PSUBSCRIBE", "__keyspace@0__:*")
	return c
}

func (c testConn) nextEvent(tb testing.TB) string {
	tb.Helper()
	_, event, err := c.ReceiveMatch()
	require.NoError(tb, err)
	return event
}

func TestEventsWaitForTheJournal(t *testing.T) {
	f := start(t, journalled(Options{}, 1<<20))
	consumer, subscriber, writer := f.newConsumer(), f.hearEvents("A"), f.openSession(t)
	writer.exchange("SET k 1\r\n")
	subscriber.SetTimeout(20 * time.Millisecond)
	_, err := subscriber.Receive()
	require.ErrorIs(t, err, os.ErrDeadlineExceeded)

	subscriber.SetTimeout(time.Minute)
	f.journal.MarkSafe(consumer.take())
	require.Equal(t, "set", subscriber.nextEvent(t))
}

// A subscriber that follows a contended list by its events must never see an impossible step.
func TestEventsOfAKeyComeInTheOrderOfItsChanges(t *testing.T) {
	const writers, rounds = 4, 300
	f := start(t, Options{})
	subscriber := f.hearEvents("An")
	var running sync.WaitGroup
	for range writers {
		c := f.dial()
		running.Go(func() {
			for range rounds {
				_, err := c.Pipeline([][]string{{"RPUSH", "q", "x"}, {"LPOP", "q"}})
				assert.NoError(t, err)
			}
		})
	}
	for length, pops := 0, 0; pops < writers*rounds; {
		if length == 0 {
			require.Equal(t, "new", subscriber.nextEvent(t))
		}
		event := subscriber.nextEvent(t)
		if event == "rpush" {
			length++
			continue
		}
		require.Equal(t, "lpop", event)
		if length, pops = length-1, pops+1; length == 0 {
			require.Equal(t, "del", subscriber.nextEvent(t))
		}
	}
	running.Wait()
}

func TestLongJobPublishesAllItsEvents(t *testing.T) {
	const keys = keyspace.LongJob / 256
	f := start(t, Options{})
	subscriber, names := f.hearEvents("$"), numbered("key", keys)
	f.dial().expect("OK", append([]string{"MSET"}, numbered("key", keys, "v")...)...)
	for _, name := range names {
		channel, event, err := subscriber.ReceiveMatch()
		require.NoError(t, err)
		require.Equal(t, "__keyspace@0__:"+name+" set", channel+" "+event)
	}
}

func TestBloomFiltersHaveOnlyTheEventsOfAnyKey(t *testing.T) {
	f := start(t, Options{})
	subscriber := f.hearEvents("Anm")
	f.openSession(t).exchange("BF.EXISTS b x\r\nBF.ADD b x\r\nBF.ADD b y\r\nDEL b\r\n")
	for _, want := range []string{"keymiss", "new", "del"} {
		require.Equal(t, want, subscriber.nextEvent(t))
	}
}

func TestEventsAllocateNothing(t *testing.T) {
	if mem.Checked {
		t.Skip("the checker keeps its records on the Go heap")
	}
	d := start(t, Options{}, "notify-keyspace-events AnocmKESTIV").openSession(t)
	pipeline := encode("SET", "a", "1", "EX", "100") + encode("GET", "none") + encode("HSET", "h", "f", "1") + encode("HDEL", "h", "f")
	d.exchange(pipeline)
	require.Zero(t, testing.AllocsPerRun(20, func() {
		d.output = d.output[:0]
		d.feed(pipeline)
	}))
}
