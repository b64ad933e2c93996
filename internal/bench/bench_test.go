//go:build linux

package bench

import (
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/peer/peertest"
)

func TestEverySuiteRunsAgainstRedis(t *testing.T) {
	peertest.Require(t)
	if runtime.NumCPU() < 2 {
		t.Skip("needs two CPUs")
	}
	rows := []string{
		"lock/unlock, 16 deep", "MGET 64 B, 64 deep", "GET 64 B, 16 deep, Unix socket",
		"PUBLISH to 100, 16 deep",
		"strings 8-512 B, 1000 keys", "KEYS matching a few", "FLUSHALL", "INCR -P 16",
		"HGETALL small, 16 deep", "ZRANK large, 16 deep", "SINTER large, one at a time", "hash of 1000", "ZUNIONSTORE two of 2000",
		"compare-and-delete, 16 deep", "cjson round trip, 16 deep",
		"CL.THROTTLE, 32 deep",
		"INCR, AOF everysec, 16 deep",
		"expired events among 200 keys", "TLS GET -P 16", "10000 strings",
		"full sync of 5000 strings",
	}
	var out strings.Builder
	require.NoError(t, Run(t.Context(), Options{
		Suites:  []string{"speed", "types", "scripts", "recipes", "memory", "stalls", "persistence", "expiry", "loading", "replication", "failover", "connections", "redis-benchmark"},
		Rows:    regexp.MustCompile(strings.Join(rows, "|")),
		Servers: []string{redisName},
		Rounds:  1, Duration: 10 * time.Millisecond, Keys: minKeys,
	}, &out))
	for _, row := range rows {
		require.Regexp(t, `\| `+row+` +\| +-?\d`, out.String())
	}
}

func TestServersAndLoadGetSeparateCPUs(t *testing.T) {
	var defaults Options
	require.NoError(t, defaults.place([]int{2, 3, 5}))
	require.Equal(t, Options{ServerCPUs: []int{5}, LoadCPUs: []int{2}}, defaults)

	chosen := Options{ServerCPUs: []int{2, 5}}
	require.NoError(t, chosen.place([]int{2, 3, 5}))
	require.Equal(t, []int{3}, chosen.LoadCPUs)

	require.ErrorContains(t, new(Options).place([]int{0}), "a CPU of their own")
	shared := Options{ServerCPUs: []int{1}, LoadCPUs: []int{1}}
	require.ErrorContains(t, shared.place([]int{0, 1}), "named twice")
}

func TestServersTakeTurnsAtGoingFirst(t *testing.T) {
	b := &bench{programs: make([]program, 3)}
	var order []int
	require.NoError(t, b.inTurns(t.Context(), 3, func(server int) error {
		order = append(order, server)
		return nil
	}))
	require.Equal(t, []int{0, 1, 2, 1, 2, 0, 2, 0, 1}, order)
}

func TestStockReport(t *testing.T) {
	got, err := parseStockReport(`"test","rps","p95_latency_ms","p99_latency_ms"` + "\n" + `"GET","1250.50","0.100","0.295"`)
	require.NoError(t, err)
	require.Equal(t, burst{perSecond: 1250.5, p99: 295 * time.Microsecond}, got)

	_, err = parseStockReport("GET: 1250.50 requests per second")
	require.ErrorContains(t, err, "unexpected report")
}
