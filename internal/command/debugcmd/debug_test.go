package debugcmd_test

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
)

const enabled = "enable-debug-command local\n"

func TestReloadKeepsEveryKey(t *testing.T) {
	opts := sorrel.Options{Dir: t.TempDir(), Config: enabled + "save \"\"\nappendonly yes"}
	server := commandtest.Start(t, opts)
	c := commandtest.Dial(t, server.Addr())
	c.Ask("EVAL", "for i = 1, 600 do redis.call('SET', i, i) redis.call('SADD', 'set', i) end for i = 3, 600 do redis.call('SREM', 'set', i) end", "0")
	c.Ask("SELECT", "5")
	for _, request := range []string{"SET s v PXAT 4102444800123", "HSET h f v", "HPEXPIREAT h 4102444800123 FIELDS 1 f", "XADD x 1-1 f v", "BF.ADD b e"} {
		c.Ask(strings.Fields(request)...)
	}
	c.Ask("SELECT", "0")
	require.Equal(t, "hashtable", c.Ask("OBJECT", "ENCODING", "set").Text)

	check := func(c commandtest.Client) {
		for _, step := range [][2]string{
			{"DBSIZE", "601"},
			{"GET 600", `"600"`},
			{"SCARD set", "2"},
			{"SELECT 5", "OK"},
			{"PEXPIRETIME s", "4102444800123"},
			{"HPEXPIRETIME h FIELDS 1 f", "[4102444800123]"},
			{"XLEN x", "1"},
			{"BF.EXISTS b e", "1"},
		} {
			require.Equal(t, step[1], c.Ask(strings.Fields(step[0])...).String(), step[0])
		}
	}
	require.Equal(t, "OK", c.Ask("DEBUG", "RELOAD").Text)
	require.Equal(t, "intset", c.Ask("OBJECT", "ENCODING", "set").Text, "it was rebuilt")
	require.FileExists(t, filepath.Join(opts.Dir, "dump.rdb"))
	check(c)
	require.NoError(t, server.Close())
	check(commandtest.Dial(t, commandtest.Start(t, opts).Addr()))
}

func TestObject(t *testing.T) {
	clock := sorrel.NewClock(time.Unix(1<<30+7, 0))
	c := commandtest.Dial(t, commandtest.Start(t, sorrel.Options{Clock: clock, Config: enabled}).Addr())
	c.Ask("SET", "k", "value")
	clock.Advance(time.Minute)
	const want = "Value at:0x0 refcount:1 encoding:embstr serializedlength:6 lru:7 lru_seconds_idle:60"
	require.Equal(t, want, c.Ask("DEBUG", "OBJECT", "k").Text)
	c.Ask("MULTI")
	c.Ask("DEBUG", "OBJECT", "k")
	require.Equal(t, "[+"+strconv.Quote(want)+"]", c.Ask("EXEC").String(), "a look is not a use")

	c.Ask("ACL", "SETUSER", "default", "resetkeys", "~other")
	require.Contains(t, c.Ask("DEBUG", "OBJECT", "k").Text, "NOPERM")
}

func TestSleepHoldsUpNeitherOthersNorTheEnd(t *testing.T) {
	server := commandtest.Start(t, sorrel.Options{Config: enabled + "event-loops 1"})
	sleeper, other := commandtest.Dial(t, server.Addr()), commandtest.Dial(t, server.Addr())
	sleeper.Queue("DEBUG", "SLEEP", "inf")
	require.NoError(t, sleeper.Flush())
	require.Equal(t, "OK", other.Ask("SET", "k", "v").Text)
	require.NoError(t, server.Close())
}
