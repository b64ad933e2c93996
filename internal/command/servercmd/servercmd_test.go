package servercmd_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
	"github.com/sorrel-db/sorrel/internal/version"
)

func TestInfoSections(t *testing.T) {
	c := connect(t, sorrel.Options{})
	titles := func(args ...string) string {
		return strings.Join(regexp.MustCompile(`# \w+`).FindAllString(c.Ask(args...).Text, -1), " ")
	}
	const every = "# Server # Clients # Memory # Persistence # Threads # Stats # Replication # CPU # Hotkeys # Modules # Errorstats # Cluster # Keyspace"
	require.Equal(t, every, titles("INFO"))
	require.Equal(t, every, titles("INFO", "cpu", "default"))
	for _, name := range []string{"ALL", "everything"} {
		require.Equal(t, strings.Replace(every, "# Errorstats", "# Commandstats # Errorstats # Latencystats", 1), titles("INFO", "cpu", name))
	}
	require.Equal(t, "# Modules\r\n\r\n# Cluster\r\ncluster_enabled:0\r\n", c.Ask("INFO", "cluster", "x", "Modules", "cluster").Text)
	require.Equal(t, `""`, c.Ask("INFO", "nosuch").String())
}

func TestInfoFigures(t *testing.T) {
	clock := sorrel.NewClock(time.Unix(1_800_000_000, 5000))
	c := connect(t, sorrel.Options{Clock: clock})
	clock.Advance(49 * time.Hour)

	// One batch, so that INFO must count commands that have only just run.
	replies, err := c.Pipeline([][]string{
		{"SELECT", "2"},
		{"SET", "big", strings.Repeat("v", 3<<20)},
		{"SET", "brief", "v", "EX", "10"},
		{"GET", "brief"},
		{"GET", "missing"},
		{"INCR", "brief"},
		{"TIME"},
		{"INFO"},
	})
	require.NoError(t, err)
	require.Equal(t, `["1800176400", "5"]`, replies[6].String())
	text := replies[7].Text
	require.Subset(t, strings.Split(text, "\r\n"), []string{
		"redis_version:" + version.Redis, "sorrel_version:" + version.Sorrel,
		"uptime_in_seconds:176400", "uptime_in_days:2", "connected_clients:1",
		"maxmemory_human:0B", "maxmemory_policy:noeviction", "loading:0", "role:master",
		"total_connections_received:1", "total_commands_processed:7", "total_error_replies:1",
		"keyspace_hits:1", "keyspace_misses:1", "db2:keys=2,expires=1,avg_ttl=10000,subexpiry=0",
	})
	used := regexp.MustCompile(`used_memory_human:([3-9]\.\d\dM)\r`).FindStringSubmatch(text)
	require.NotNil(t, used, text)
	require.Regexp(t, `used_cpu_user:\d+\.\d{6}\r`, text)

	c.Ask("DEL", "big")
	after := c.Ask("INFO", "memory").Text
	require.NotContains(t, after, used[0])
	require.Regexp(t, `used_memory_peak_human:[3-9]\.\d\dM\r`, after)
}

func TestStringThatIsSetTooLateCountsAsExpired(t *testing.T) {
	c := connect(t, sorrel.Options{})
	c.Ask("SET", "late", "v", "PXAT", "1")
	c.Ask("SET", "deleted", "v")
	c.Ask("PEXPIREAT", "deleted", "1") // which Redis counts as a deletion
	require.Contains(t, c.Ask("INFO", "stats").Text, "\nexpired_keys:1\r")
}

func TestFieldThatIsGivenAPastDeadlineCountsAsExpired(t *testing.T) {
	for request, expired := range map[string]string{
		"HEXPIRE h 0 FIELDS 2 a missing":     "1",
		"HPEXPIREAT h 1 FIELDS 2 a b":        "2",
		"HPEXPIREAT h 1 XX FIELDS 1 a":       "0",
		"HGETEX h PXAT 1 FIELDS 2 a missing": "1",
		"HSETEX h PXAT 1 FIELDS 2 a 1 new 2": "2",
		"HSETEX new PXAT 1 FIELDS 2 a 1 a 2": "2",
		"HDEL h a":                           "0",
	} {
		c := connect(t, sorrel.Options{})
		c.Ask("HSET", "h", "a", "1", "b", "2")
		c.Ask(strings.Fields(request)...)
		require.Contains(t, c.Ask("INFO", "stats").Text, "\nexpired_subkeys:"+expired+"\r", request)
	}
}

func TestMemoryUsageCountsNoHitOrMiss(t *testing.T) {
	c := connect(t, sorrel.Options{})
	c.Ask("SET", "k", "v")
	c.Ask("MEMORY", "USAGE", "k")
	c.Ask("MEMORY", "USAGE", "missing")
	require.Subset(t, strings.Fields(c.Ask("INFO", "stats").Text), []string{"keyspace_hits:0", "keyspace_misses:0"})
	c.Ask("TYPE", "k")
	c.Ask("TYPE", "missing")
	require.Subset(t, strings.Fields(c.Ask("INFO", "stats").Text), []string{"keyspace_hits:1", "keyspace_misses:1"})
}

func TestShutdown(t *testing.T) {
	server := commandtest.Start(t, sorrel.Options{})
	c, other := commandtest.Dial(t, server.Addr()), commandtest.Dial(t, server.Addr())
	for options, want := range map[string]string{
		"later":       "ERR syntax error",
		"SAVE NOSAVE": "ERR syntax error",
		"ABORT NOW":   "ERR syntax error",
		"abort":       "ERR No shutdown in progress.",
		"SAVE":        "ERR Errors trying to SHUTDOWN. Check logs.",
	} {
		require.Equal(t, want, other.Ask(strings.Fields("SHUTDOWN "+options)...).Text)
	}

	c.Queue("SHUTDOWN", "nosave", "NOW", "FORCE")
	c.Queue("PING")
	require.NoError(t, c.Flush())
	c.RequireClosed()
	other.RequireClosed()
	<-server.Done()
}
