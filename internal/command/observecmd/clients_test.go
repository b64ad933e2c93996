package observecmd_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestNothingIsWrittenOncePauseHasReplied(t *testing.T) {
	dial, _ := start(t, "event-loops 4")
	admin := dial()
	var writers sync.WaitGroup
	defer writers.Wait()
	for range 3 {
		c := dial()
		defer func() { _ = c.Close() }()
		writers.Go(func() {
			for err := error(nil); err == nil; {
				_, err = c.Pipeline(repeat(20, []string{"EVAL", "for i = 1, 2000 do end redis.call('incr', 'n')", "0"}))
			}
		})
	}
	for range 20 {
		require.Equal(t, "OK", admin.Ask("CLIENT", "PAUSE", "1000", "WRITE").Text)
		before := admin.Ask("GET", "n")
		admin.AwaitInfo("blocked_clients:3")
		require.Equal(t, before, admin.Ask("GET", "n"))
		admin.Ask("CLIENT", "UNPAUSE")
	}
}

func TestPauseOnlyGrowsAndHoldsKeys(t *testing.T) {
	dial, clock := start(t, "maxmemory-policy allkeys-lru")
	admin, writer, quitter, watcher := dial(), dial(), dial(), dial()
	admin.Ask("SET", "brief", "1", "PX", "10")
	admin.Ask("SET", "lasting", "1")
	watcher.Ask("WATCH", "brief")
	admin.Ask("CLIENT", "PAUSE", "1000", "WRITE")
	admin.Ask("CLIENT", "PAUSE", "10", "WRITE")
	send(t, writer, "INCR", "n")
	send(t, quitter, "SET", "abandoned", "1")
	admin.AwaitInfo("blocked_clients:2")
	require.NoError(t, quitter.Close())
	admin.AwaitInfo("blocked_clients:1")

	clock.Advance(999 * time.Millisecond)
	admin.Ask("CONFIG", "SET", "maxmemory", "1")
	require.Equal(t, "1", admin.Ask("EXISTS", "brief", "lasting", "n").Text)
	require.Equal(t, "2", admin.Ask("DBSIZE").Text)
	admin.Ask("CONFIG", "SET", "maxmemory", "0")
	watcher.Ask("MULTI")
	require.True(t, watcher.Ask("EXEC").Nil, "a watched key has expired")

	clock.Advance(time.Millisecond)
	require.Equal(t, "1", receive(t, writer))
	clock.Advance(time.Millisecond)
	admin.AwaitInfo("expired_keys:1")
	require.Equal(t, "0", admin.Ask("EXISTS", "abandoned").Text)
}

func TestLargestClientIsEvicted(t *testing.T) {
	dial, _ := start(t, "maxmemory-clients 1mb")
	admin, small, exempt, large := dial(), dial(), dial(), dial()
	exempt.Ask("CLIENT", "NO-EVICT", "ON")
	small.Ask("MULTI")
	small.Ask("SET", "a", strings.Repeat("x", 100<<10))
	exempt.Ask("MULTI")
	exempt.Ask("SET", "b", strings.Repeat("x", 2<<20))
	large.Ask("MULTI")
	for range 20 {
		if _, err := large.Do("SET", "c", strings.Repeat("x", 100<<10)); err != nil {
			break
		}
	}
	admin.AwaitInfo("evicted_clients:1")
	admin.AwaitInfo("connected_clients:3")
	require.Equal(t, "[OK]", small.Ask("EXEC").String())
	require.Equal(t, "[OK]", exempt.Ask("EXEC").String())
}
