package server

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/resptest"
	"github.com/sorrel-db/sorrel/internal/tracking"
)

// tracker returns a RESP3 connection with tracking on.
func (f *fixture) tracker(options ...string) testConn {
	f.t.Helper()
	c := f.dial()
	c.do("HELLO", "3")
	c.expect("OK", append([]string{"CLIENT", "TRACKING", "ON"}, options...)...)
	return c
}

// A cache keeps each value that it reads until it is told not to.
type cache struct {
	testConn
	values map[string]string
}

// ask returns a reply, having obeyed the invalidations before it.
func (c *cache) ask(args ...string) (resptest.Reply, error) {
	reply, err := c.Do(args...)
	for ; err == nil && reply.Kind == resptest.Push; reply, err = c.Receive() {
		if len(reply.Elems[1].Elems) == 0 {
			clear(c.values)
		}
		for _, key := range reply.Elems[1].Elems {
			delete(c.values, key.Text)
		}
	}
	return reply, err
}

// read caches a key's value: alone, or in a transaction that writes it first.
func (c *cache) read(key string, random *rand.Rand) error {
	commands := [][]string{{"GET", key}}
	if random.IntN(4) == 0 {
		commands = [][]string{{"MULTI"}, {"INCR", key}, {"GET", key}, {"EXEC"}}
	}
	for _, command := range commands {
		reply, err := c.ask(command...)
		if err != nil {
			return err
		}
		if command[0] == "EXEC" {
			c.values[key] = reply.Elems[1].Text
		} else if len(commands) == 1 {
			c.values[key] = reply.Text
		}
	}
	return nil
}

// check compares the cache with the keys' values once it has read all that it was sent, and counts those that it has.
func (c *cache) check(keys []string, truth []resptest.Reply) (kept int) {
	_, err := c.ask("PING")
	require.NoError(c.t, err)
	for i, key := range keys {
		if value, cached := c.values[key]; cached {
			require.Equal(c.t, truth[i].Text, value, key)
			kept++
		}
	}
	return kept
}

func randomChange(keys []string, random *rand.Rand) []string {
	changes := strings.Split("INCR K|INCR K|INCR K|INCR K|INCR K|MSET K 1 K 2|DEL K|RENAME K K|PEXPIRE K 1|APPEND K 1|"+
		"GETDEL K|SET K 5|MOVE K 1|FLUSHDB|SWAPDB 0 1", "|")
	words := strings.Fields(changes[random.IntN(len(changes))])
	for i, word := range words {
		if word == "K" {
			words[i] = keys[random.IntN(len(keys))]
		}
	}
	return words
}

// raceOverKeys has caches read and writers write, all at once.
func raceOverKeys(t *testing.T, keys []string, caches []*cache, writers []testConn, seed uint64) {
	t.Helper()
	const steps = 8
	var running sync.WaitGroup
	for i, c := range caches {
		random := rand.New(rand.NewPCG(seed, uint64(i)))
		running.Go(func() {
			for range steps {
				assert.NoError(t, c.read(keys[random.IntN(len(keys))], random))
			}
		})
	}
	for i, w := range writers {
		random := rand.New(rand.NewPCG(seed, uint64(len(caches)+i)))
		running.Go(func() {
			for range steps {
				_, err := w.Do(randomChange(keys, random)...)
				assert.NoError(t, err)
			}
		})
	}
	running.Wait()
}

func TestCachesKeepNoStaleValue(t *testing.T) {
	const rounds = 25
	keys := numbered("k", 6)
	for _, limit := range []string{"0", "4"} {
		t.Run("limit "+limit, func(t *testing.T) {
			f := start(t, Options{}, "tracking-table-max-keys "+limit)
			var caches []*cache
			for _, options := range []string{"", "NOLOOP", "OPTOUT", "BCAST PREFIX k"} {
				caches = append(caches, &cache{f.tracker(strings.Fields(options)...), map[string]string{}})
			}
			writers, kept := []testConn{f.dial(), f.dial()}, 0
			for round := range uint64(rounds) {
				raceOverKeys(t, keys, caches, writers, round)
				f.clock.Advance(time.Duration(round%2) * 5 * time.Millisecond)
				truth := writers[0].do(append([]string{"MGET"}, keys...)...).Elems
				for _, c := range caches {
					kept += c.check(keys, truth)
				}
			}
			require.Positive(t, kept)
		})
	}
}

func TestExpiryOfAKeyThatNobodyReadsInvalidates(t *testing.T) {
	f := start(t, Options{})
	c := f.tracker("NOLOOP")
	c.do("SET", "k", "v", "PX", "100")
	c.do("GET", "k")
	f.clock.Advance(101 * time.Millisecond)
	c.expectPush(`>["invalidate", ["k"]]`)
}

func TestExpiryOfAFieldInvalidates(t *testing.T) {
	f := start(t, Options{})
	c := f.tracker("NOLOOP")
	c.do("HSET", "h", "a", "1", "b", "2")
	c.do("HPEXPIRE", "h", "100", "FIELDS", "1", "a")
	c.do("HGET", "h", "a")
	f.clock.Advance(101 * time.Millisecond)
	c.expectPush(`>["invalidate", ["h"]]`)
}

func TestSwapInvalidatesEverything(t *testing.T) {
	c := start(t, Options{}).tracker()
	c.expect("OK", "SWAPDB", "0", "0")
	c.expect("OK", "SWAPDB", "0", "1")
	c.expectPush(`>["invalidate", (null)]`)
}

func TestWhatABlockedReadIsServedIsTracked(t *testing.T) {
	f := start(t, Options{})
	c, writer := f.tracker(), f.dial()
	known := f.identify(c)
	c.send("XREAD", "BLOCK", "0", "STREAMS", "s", "0")
	f.await("the client to block", known.IsBlocked)
	writer.do("XADD", "s", "1", "f", "v")
	// The wait was a read too, whose invalidation may come before the reply or after it.
	require.ElementsMatch(t, []string{`{"s": [["1-0", ["f", "v"]]]}`, `>["invalidate", ["s"]]`},
		[]string{c.receive().String(), c.receive().String()})
	writer.do("XADD", "s", "2", "f", "v")
	c.expectPush(`>["invalidate", ["s"]]`)
}

func TestGateHoldsInvalidations(t *testing.T) {
	f := start(t, journalled(Options{}, 1<<20))
	consumer, c := f.newConsumer(), f.tracker()
	known := f.identify(c)
	c.do("GET", "k")
	f.dial().send("SET", "k", "v")
	f.await("the invalidation", func() bool { return known.Activity().Output > 0 })
	f.expectHeld(c, known, 4)
	f.journal.MarkSafe(consumer.take())
	c.expectPush(`>["invalidate", ["k"]]`)
}

func TestTrackingTableStaysWithinItsLimit(t *testing.T) {
	f := start(t, Options{}, "tracking-table-max-keys 50")
	c := f.tracker()
	invalidated := map[string]bool{}
	expectEvictions := func(n, left int) {
		for range n {
			invalidated[c.receive().Elems[1].Elems[0].Text] = true
		}
		c.expect("PONG", "PING")
		require.Equal(t, left, f.shared.Tracking.Counts().Keys)
	}
	c.do(append([]string{"MGET"}, numbered("k", 80)...)...)
	expectEvictions(30, 50)
	f.dial().expect("OK", "CONFIG", "SET", "tracking-table-max-keys", "1")
	expectEvictions(49, 1)
	require.Len(t, invalidated, 79)

	c.do("FLUSHALL")
	c.expectPush(`>["invalidate", (null)]`)
	for _, length := range []int{256, 100_000} {
		c.do("GET", strings.Repeat("k", length))
		expectEvictions(1, 0)
	}
}

func TestTrackingIsReportedAndEndsWithItsClient(t *testing.T) {
	f := start(t, Options{})
	stays, reads := f.tracker(), f.tracker()
	broadcast := f.tracker("BCAST", "PREFIX", "a", "PREFIX", "bb", "REDIRECT", strconv.FormatInt(f.identify(stays).ID, 10))
	stays.do("MGET", "k0", "mine")
	reads.do(append([]string{"MGET"}, numbered("k", 1000)...)...)
	require.Subset(t, strings.Fields(stays.do("INFO").Text),
		[]string{"tracking_clients:3", "tracking_total_keys:1001", "tracking_total_items:1002", "tracking_total_prefixes:2"})
	require.Regexp(t, ` flags=tB .* redir=1 `, broadcast.do("CLIENT", "INFO").Text)
	broadcast.expect("(error) ERR a tracking prefix may be at most 1024 bytes long",
		"CLIENT", "TRACKING", "ON", "BCAST", "PREFIX", strings.Repeat("p", tracking.MaxPrefix+1))

	require.NoError(t, reads.Close())
	require.NoError(t, broadcast.Close())
	f.await("the others' entries to go", func() bool { return f.shared.Tracking.Counts() == tracking.Counts{Keys: 2, Items: 2} })
	stays.expect("OK", "SET", "k0", "v")
	stays.expectPush(`>["invalidate", ["k0"]]`)
	stays.expect("OK", "CLIENT", "TRACKING", "OFF")
	require.Zero(t, f.shared.Tracking.Counts())
}

func TestTooManyReadsAfterAWriteInvalidateEverything(t *testing.T) {
	c := start(t, Options{}).tracker("NOLOOP")
	const script = "redis.call('SET', 'k', 1) for i = 1, ARGV[1] do redis.call('GET', ARGV[2]) end return 1"
	name := strings.Repeat("k", 999*256) // it counts as 1,000 keys
	c.expect("1", "EVAL", script, "0", "101", name)
	for range 100 {
		require.Len(t, c.receive().Elems[1].Elems, 1)
	}
	c.expectPush(`>["invalidate", (null)]`)
	c.expect("1", "EVAL", script, "0", "1", "k")
	c.expect("PONG", "PING")
}
