package servercmd_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
	"github.com/sorrel-db/sorrel/internal/peer"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
)

func requireKeySizes(t *testing.T, c commandtest.Client) {
	t.Helper()
	strs, members := []string{"MSET"}, []string{"SADD", "large"}
	for i := range 1024 {
		strs, members = append(strs, strconv.Itoa(i), "abc"), append(members, "m"+strconv.Itoa(i))
	}
	c.Ask(strs...)
	c.Ask(members...)
	c.Ask("SET", "empty", "")
	for request := range strings.SplitSeq("SET n 12345,SETRANGE long 1048576 x,RPUSH l a b c d,SADD s 1,XADD x * a b,"+
		"SELECT 3,HSET h a 1 b 2,ZADD z 1 a", ",") {
		c.Ask(strings.Fields(request)...)
	}
	require.Equal(t, "# Keysizes\r\ndb0_distrib_strings_sizes:0=1,2=1024,4=1,1M=1\r\ndb0_distrib_lists_items:4=1\r\n"+
		"db0_distrib_sets_items:1=1,1K=1\r\ndb3_distrib_zsets_items:1=1\r\ndb3_distrib_hashes_items:2=1\r\n", c.Ask("INFO", "keysizes").Text)
}

func TestKeySizesOfRedis(t *testing.T) {
	requireKeySizes(t, commandtest.Dial(t, peertest.Start(t, peer.Redis).Addr))
}

func TestKeySizes(t *testing.T) {
	clock := sorrel.NewClock(time.Unix(1_800_000_000, 0))
	c := connect(t, sorrel.Options{Clock: clock})
	requireKeySizes(t, c)

	clock.Advance(time.Minute)
	require.Contains(t, c.Ask("INFO", "keysizes", "stats").Text, "# Keysizes")
	require.Contains(t, c.Ask("INFO", "stats").Text, "keyspace_hits:0\r\n")
	require.Equal(t, "60", c.Ask("OBJECT", "IDLETIME", "h").Text)
	require.Contains(t, c.Ask("EVAL", "return redis.call('INFO', 'keysizes')", "0").Text, "not allowed inside")
}
