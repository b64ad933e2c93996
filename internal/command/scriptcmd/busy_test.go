package scriptcmd_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/command/commandtest"
)

func TestThoseWhoWaitForARunawayGetBusy(t *testing.T) {
	const busy = "BUSY Redis is busy running a script. You can only call FUNCTION KILL or SHUTDOWN NOSAVE."
	s := newScene(t)
	s.other.Ask("FUNCTION", "LOAD", "#!lua name=l\nredis.register_function('f', function() redis.call('get', 'k')"+forever+" end)")
	s.send("FCALL", "f", "0")
	require.Eventually(t, func() bool { return !s.other.Ask("FUNCTION", "STATS").Elems[1].Nil }, 10*time.Second, time.Millisecond)

	requests := [][]string{
		{"INCR", "k"},
		{"MSET", "a", "1", "k", "1"},
		append([]string{"DEL", "k"}, strings.Fields(strings.Repeat("a ", 3000))...),
		{"EVAL", "redis.call('incr', 'a')", "0"},
		{"FCALL", "f", "0"},
		{"SORT", "list", "BY", "*"},
		{"SCAN", "0", "COUNT", "100"},
		{"DBSIZE"},
		{"EXEC"},
	}
	var waiters []commandtest.Client
	for _, request := range requests {
		c := commandtest.Dial(t, s.server.Addr())
		if request[0] == "EXEC" {
			c.Ask("MULTI")
			c.Ask("INCR", "k")
		}
		c.Queue(request...)
		c.Queue("PING")
		require.NoError(t, c.Flush())
		waiters = append(waiters, c)
		require.Eventually(t, func() bool {
			return strings.Contains(s.other.Ask("CLIENT", "LIST").Text, "cmd="+strings.ToLower(request[0]))
		}, 10*time.Second, time.Millisecond)
	}
	s.awaitBusy()
	for i, c := range waiters {
		first, err := c.Receive()
		require.NoError(t, err)
		if requests[i][0] == "EXEC" {
			require.Equal(t, "EXECABORT Transaction discarded because of: "+busy, first.Text)
		} else {
			require.Equal(t, busy, first.Text, requests[i][0])
		}
		second, err := c.Receive()
		require.NoError(t, err)
		require.Equal(t, busy, second.Text)
	}

	require.Equal(t, "OK", waiters[0].Ask("FUNCTION", "KILL").Text)
	require.Contains(t, s.runnersReply(), "killed by user")
	for _, c := range waiters {
		require.Equal(t, "0", c.Ask("EVAL", "return redis.call('dbsize')", "0").Text)
	}
}
