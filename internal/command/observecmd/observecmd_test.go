package observecmd_test

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
)

// start returns a way to connect to a server whose clock stands still, so that passes never go stale.
func start(t *testing.T, config string) (dial func() commandtest.Client, clock *sorrel.Clock) {
	t.Helper()
	clock = sorrel.NewClock(time.Unix(1_800_000_000, 7000))
	addr := commandtest.Start(t, sorrel.Options{Clock: clock, Config: config}).Addr()
	return func() commandtest.Client { return commandtest.Dial(t, addr) }, clock
}

// counts returns each command's calls, rejections and failures, as "1 0 0".
func counts(c commandtest.Client) map[string]string {
	found := map[string]string{}
	line := regexp.MustCompile(`cmdstat_(.+):calls=(\d+),.*rejected_calls=(\d+),failed_calls=(\d+)`)
	for _, m := range line.FindAllStringSubmatch(c.Ask("INFO", "commandstats").Text, -1) {
		found[m[1]] = strings.Join(m[2:], " ")
	}
	return found
}

func repeat(n int, requests ...[]string) [][]string { return slices.Repeat(requests, n) }

func TestCountsAreExact(t *testing.T) {
	dial, _ := start(t, "event-loops 2")
	admin := dial()
	admin.Ask("SET", "text", "x")
	admin.Ask("CONFIG", "RESETSTAT")
	requests := repeat(500,
		[]string{"GET", "text"}, []string{"INCR", "text"}, []string{"INCR", "n"}, []string{"GET"},
		[]string{"MULTI"}, []string{"GET", "n"}, []string{"EXEC"},
		[]string{"EVAL", "redis.call('get','n') redis.pcall('watch','n') redis.call('slowlog','len') redis.call('lpop','n')", "0"},
	)
	var clients sync.WaitGroup
	for range 4 {
		c := dial()
		clients.Go(func() {
			_, err := c.Pipeline(requests)
			assert.NoError(t, err)
		})
	}
	clients.Wait()
	require.Equal(t, map[string]string{
		"config|resetstat": "1 0 0", "get": "6000 2000 0", "incr": "4000 0 2000", "multi": "2000 0 0", "exec": "2000 0 0",
		"eval": "2000 0 2000", "watch": "0 2000 0", "slowlog|len": "2000 0 0", "lpop": "2000 0 2000",
	}, counts(admin))
	require.Equal(t, "6000", admin.Ask("LATENCY", "HISTOGRAM", "get").Elems[1].Elems[1].Text)
	require.Regexp(t, `latency_percentiles_usec_get:p50=[\d.]+,p99=[\d.]+,p99.9=[\d.]+\r`, admin.Ask("INFO", "latencystats").Text)
}

func send(t *testing.T, c commandtest.Client, args ...string) {
	t.Helper()
	c.Queue(args...)
	require.NoError(t, c.Flush())
}

func receive(t *testing.T, c commandtest.Client) string {
	t.Helper()
	reply, err := c.Receive()
	require.NoError(t, err)
	return reply.Text
}

func TestBlockedCommandCountsWhenItEnds(t *testing.T) {
	dial, clock := start(t, "")
	admin, served, timedOut := dial(), dial(), dial()
	timedOut.Ask("WATCH", "w1", "w2")
	send(t, served, "BLPOP", "a", "b", "0")
	send(t, timedOut, "BLPOP", "c", "1")
	for _, line := range []string{"blocked_clients:2", "clients_in_timeout_table:1", "total_blocking_keys:3", "watching_clients:1", "total_watched_keys:2"} {
		admin.AwaitInfo(line)
	}
	admin.Ask("CONFIG", "RESETSTAT")
	admin.AwaitInfo("blocked_clients:2")
	admin.Ask("RPUSH", "a", "x")
	require.Equal(t, "1 0 0", counts(admin)["blpop"])
	clock.Advance(time.Second)
	require.Equal(t, "2 0 0", counts(admin)["blpop"])
	require.NoError(t, timedOut.Close())
	for _, line := range []string{"clients_in_timeout_table:0", "total_blocking_keys:0", "watching_clients:0"} {
		admin.AwaitInfo(line)
	}
}

func TestResetCoversTheKeyspace(t *testing.T) {
	dial, clock := start(t, "")
	c := dial()
	for range 2 {
		c.Ask("SET", "a", "1", "PX", "1")
		clock.Advance(time.Second)
		c.AwaitInfo("expired_keys:1")
		c.Ask("CONFIG", "RESETSTAT")
		c.AwaitInfo("expired_keys:0")
	}
}

func TestErrorCodesAreBounded(t *testing.T) {
	dial, _ := start(t, "")
	c := dial()
	c.Ask("EVAL", "local t = {} for i = 1, 500 do t[i] = {err = 'E' .. i .. ' x'} end return t", "0")
	require.Equal(t, 128, strings.Count(c.Ask("INFO", "errorstats").Text, "errorstat_"))
	c.AwaitInfo("total_error_replies:500")
}

// logged returns the slow log's requests, newest first.
func logged(c commandtest.Client) (requests []string) {
	for _, entry := range c.Ask("SLOWLOG", "GET", "-1").Elems {
		var words []string
		for _, word := range entry.Elems[3].Elems {
			words = append(words, word.Text)
		}
		requests = append(requests, strings.Join(words, " "))
	}
	return requests
}

func TestSlowCallAmongQuickOnesIsLogged(t *testing.T) {
	dial, _ := start(t, "slowlog-log-slower-than 1000\nlatency-monitor-threshold 1")
	c := dial()
	const spin = "for i = 1, tonumber(ARGV[1]) do end"
	c.Ask("EVAL", "for i = 1, 30000 do redis.call('rpush', 'long', i) end", "0")
	c.Ask("SLOWLOG", "RESET")
	quick := repeat(50, []string{"SORT", "none"}, []string{"EVAL", spin, "0", "1"})
	_, err := c.Pipeline(slices.Concat(quick, [][]string{{"SORT", "long", "ALPHA"}}, quick, [][]string{{"EVAL", spin, "0", "2000000"}},
		[][]string{{"MULTI"}}, quick, [][]string{{"SORT", "long", "ALPHA", "DESC"}, {"EXEC"}}))
	require.NoError(t, err)
	require.Subset(t, logged(c), []string{"SORT long ALPHA", "EVAL " + spin + " 0 2000000", "SORT long ALPHA DESC"})

	require.Equal(t, "1800000000", c.Ask("LATENCY", "HISTORY", "command").Elems[0].Elems[0].Text)
	require.Regexp(t, `^command - high \d+ ms.*\n-+\n +0s ago #+ \d+ ms\n$`, c.Ask("LATENCY", "GRAPH", "command").Text)
	require.Contains(t, c.Ask("LATENCY", "DOCTOR").Text, "SLOWLOG GET")
	require.Equal(t, "1", c.Ask("LATENCY", "RESET", "command").Text)
}

func TestLowThresholdTakesEffectWithinAPipeline(t *testing.T) {
	dial, _ := start(t, "slowlog-entry-max-argc 4\nslowlog-entry-max-string-len 11")
	c := dial()
	_, err := c.Pipeline(slices.Concat(repeat(20, []string{"GET", "a"}), [][]string{
		{"SLOWLOG", "RESET"},
		{"CONFIG", "SET", "slowlog-log-slower-than", "0"},
		{"GET", "a"},
		{"GET", "a"},
		{"AUTH", "user", "secret"},
		{"CONFIG", "SET", "requirepass", ""},
		{"DEL", "a", "b", "c", "d"},
	}))
	require.NoError(t, err)
	require.Equal(t, []string{
		"DEL a b ... (2 more arguments)", "CONFIG SET requirepass (redacted)", "AUTH (redacted) (redacted)",
		"GET a", "GET a", "CONFIG SET slowlog-log... (12 more bytes) 0",
	}, logged(c)[:6])
}

func TestMonitor(t *testing.T) {
	dial, _ := start(t, "")
	watcher, c := dial(), dial()
	c.Ask("SET", "a", "1")
	watcher.Ask("MONITOR")
	long := strings.Repeat("\xff", 100_000)
	_, err := c.Pipeline([][]string{
		{"SET", "a", "\"\\\r\n\t\a\b\x00é"},
		{"CONFIG", "GET", "port"},
		{"GET"},
		{"AUTH", "secret"},
		{"MULTI"},
		{"EVAL", "redis.call('select', 2)", "0"},
		{"EXEC"},
		{"ECHO", long},
	})
	require.NoError(t, err)
	from := "[0 " + c.LocalAddr() + "] "
	for _, want := range []string{
		from + `"SET" "a" "\"\\\r\n\t\a\b\x00\xc3\xa9"`, from + `"AUTH" "(redacted)"`, from + `"MULTI"`,
		from + `"EVAL" "redis.call('select', 2)" "0"`, `[2 lua] "select" "2"`, from + `"EXEC"`, from + `"ECHO" ` + strconv.Quote(long),
	} {
		require.Equal(t, "1800000000.000007 "+want, receive(t, watcher))
	}
	require.Contains(t, c.Ask("CLIENT", "LIST").Text, " flags=O ")
}
