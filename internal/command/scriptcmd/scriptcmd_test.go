package scriptcmd_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
)

const forever = " while true do pcall(function() while true do end end) end"

// A scene is a server with one event loop, which a runaway script must therefore leave, and two clients.
type scene struct {
	*testing.T
	server        *sorrel.Server
	clock         *sorrel.Clock
	runner, other commandtest.Client
}

func newScene(t *testing.T) scene {
	t.Helper()
	clock := sorrel.NewClock(time.Now())
	server := commandtest.Start(t, sorrel.Options{Clock: clock, Config: "event-loops 1"})
	return scene{t, server, clock, commandtest.Dial(t, server.Addr()), commandtest.Dial(t, server.Addr())}
}

func (s scene) send(request ...string) {
	s.runner.Queue(request...)
	require.NoError(s, s.runner.Flush())
}

func (s scene) runnersReply() string {
	reply, err := s.runner.Receive()
	require.NoError(s, err)
	return reply.String()
}

// awaitBusy moves the clock until the server is busy.
func (s scene) awaitBusy() {
	require.Eventually(s, func() bool {
		s.clock.Advance(time.Second)
		return strings.HasPrefix(s.other.Ask("PING").Text, "BUSY")
	}, 10*time.Second, time.Millisecond)
}

func TestARunawayScriptIsKilled(t *testing.T) {
	s := newScene(t)
	s.send("EVAL", "redis.call('get', 'k')"+forever, "0")
	require.Equal(t, "OK", s.other.Ask("SET", "elsewhere", "1").Text)
	s.awaitBusy()
	for _, request := range [][]string{{"GET", "k"}, {"FUNCTION", "KILL"}, {"FUNCTION", "STATS"}, {"SHUTDOWN"}} {
		require.Equal(t, "BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE.", s.other.Ask(request...).Text)
	}
	require.Equal(t, "OK", s.other.Ask("SCRIPT", "KILL").Text)
	require.Regexp(t, `ERR Script killed by user with SCRIPT KILL\.\.\. script: \w{40}, on @user_script:1\.$`, s.runnersReply())
	require.Equal(t, "1", s.other.Ask("EVAL", "return redis.call('incr', 'k')", "0").Text)
}

func TestARunawayFunctionIsShownAndKilled(t *testing.T) {
	s := newScene(t)
	s.other.Ask("FUNCTION", "LOAD", "#!lua name=l\nredis.register_function('f', function(_, args) if args[1] then"+forever+" end return 1 end)")
	s.send("FCALL", "f", "0", "spin")
	s.awaitBusy()
	require.Regexp(t, `^\["running_script", \["name", "f", "command", \["FCALL", "f", "0", "spin"\], "duration_ms", \d+000\]`,
		s.other.Ask("FUNCTION", "STATS").String())
	require.Contains(t, s.other.Ask("SCRIPT", "KILL").Text, "only call FUNCTION KILL")
	require.Equal(t, "OK", s.other.Ask("FUNCTION", "KILL").Text)
	require.Contains(t, s.runnersReply(), "killed by user")
	require.Equal(t, "1", s.other.Ask("FCALL", "f", "0").Text)
}

func TestOnlyShutdownEndsARunawayThatHasWritten(t *testing.T) {
	s := newScene(t)
	s.send("EVAL", "redis.call('set', KEYS[1], 1)"+forever, "1", "k")
	s.awaitBusy()
	require.Regexp(t, "^UNKILLABLE", s.other.Ask("SCRIPT", "KILL").Text)
	s.other.Queue("SHUTDOWN", "NOSAVE")
	require.NoError(t, s.other.Flush())
	s.other.RequireClosed()
	require.NoError(t, s.server.Close())
}

func TestEndlessRecursionAndHungerEndInAnError(t *testing.T) {
	c := newScene(t).other
	for source, want := range map[string]string{
		"local function f() return 1 + f() end return f()":                                       "stack overflow",
		"local t = setmetatable({}, {__index = function(t, k) return t[k + 1] end}) return t[1]": "stack overflow",
		"local function f() return coroutine.wrap(f)() end return f()":                           "stack overflow",
		"local t = {} t[1] = t return t":                                                         "reached lua stack limit",
		"return ('x'):rep(2^30 + 1)":                                                             "not enough memory",
	} {
		reply := c.Ask("EVAL", source, "0")
		for len(reply.Elems) > 0 {
			reply = reply.Elems[0]
		}
		require.Contains(t, reply.Text, want, source)
	}
	require.Equal(t, "PONG", c.Ask("PING").Text)
}

func TestAScriptWakesAWaiterOnlyWhenItEnds(t *testing.T) {
	for _, key := range []string{"KEYS[1]", "'q'"} {
		s := newScene(t)
		s.send("BLPOP", "q", "0")
		s.other.AwaitBlocked(1)
		source := fmt.Sprintf("redis.call('lpush', %s, 'first') return redis.call('lpush', %[1]s, 'last')", key)
		require.Equal(t, "2", s.other.Ask("EVAL", source, "1", "q").Text)
		require.Equal(t, `["q", "last"]`, s.runnersReply())
	}
}

// concurrently runs work on several connections.
func concurrently(t *testing.T, addr string, clients int, work func(id int, c commandtest.Client)) {
	t.Helper()
	var group sync.WaitGroup
	for id := range clients {
		c := commandtest.Dial(t, addr)
		group.Go(func() { work(id, c) })
	}
	group.Wait()
}

func TestConcurrentTransfersKeepTheirTotal(t *testing.T) {
	const (
		accounts, clients, rounds = 8, 8, 120
		// The pause, if it is long, makes the transfer a job halfway through.
		move  = "local n = redis.call('get', %s) or 0 for _ = 1, ARGV[3] do end redis.call('incrby', %s, 7) redis.call('set', %[1]s, n - 7)"
		audit = "local sum = 0 for i = 0, ARGV[1] - 1 do sum = sum + (redis.call('get', i) or 0) end return sum"
	)
	declared, undeclared := fmt.Sprintf(move, "KEYS[1]", "KEYS[2]"), fmt.Sprintf(move, "ARGV[1]", "ARGV[2]")
	addr := commandtest.Start(t, sorrel.Options{Config: "event-loops 4"}).Addr()
	admin := commandtest.Dial(t, addr)
	for name, body := range map[string]string{"declared": declared, "undeclared": undeclared} {
		const library = "#!lua name=%s\nlocal calls = 0 redis.register_function('%[1]s', function(KEYS, ARGV) %s calls = calls + 1 return calls end)"
		require.Equal(t, name, admin.Ask("FUNCTION", "LOAD", fmt.Sprintf(library, name, body)).Text)
	}
	var calls sync.Map
	concurrently(t, addr, clients, func(id int, c commandtest.Client) {
		random := rand.New(rand.NewPCG(1, uint64(id)))
		for range rounds {
			order, pause := random.Perm(accounts), "0"
			if random.IntN(20) == 0 {
				pause = "200000"
			}
			from, to := strconv.Itoa(order[0]), strconv.Itoa(order[1])
			switch name := []string{"declared", "undeclared"}[random.IntN(2)]; random.IntN(5) {
			case 0:
				assert.True(t, c.Ask("EVAL", declared, "2", from, to, "", "", pause).Nil)
			case 1:
				assert.True(t, c.Ask("EVAL", undeclared, "0", from, to, pause).Nil)
			case 2:
				_, seen := calls.LoadOrStore(name+c.Ask("FCALL", name, "2", from, to, from, to, pause).Text, nil)
				assert.False(t, seen, "two calls saw the same state of a library")
			case 3:
				c.Ask("MULTI")
				c.Ask("INCR", from)
				c.Ask("EVAL", "redis.call('decr', ARGV[1])", "0", to)
				assert.Len(t, c.Ask("EXEC").Elems, 2)
			default:
				assert.Equal(t, "0", c.Ask("EVAL", audit, "0", strconv.Itoa(accounts)).Text)
			}
		}
	})
	require.Equal(t, "0", admin.Ask("EVAL", audit, "0", strconv.Itoa(accounts)).Text)
}

func TestAFlashSaleSellsExactlyItsStock(t *testing.T) {
	const buy = "if tonumber(redis.call('get', KEYS[1])) < 1 then return 0 end redis.call('decr', KEYS[1]) return 1"
	addr := commandtest.Start(t, sorrel.Options{Config: "event-loops 4"}).Addr()
	commandtest.Dial(t, addr).Ask("SET", "stock", "5")
	var sold atomic.Int32
	concurrently(t, addr, 1000, func(_ int, c commandtest.Client) {
		if c.Ask("EVAL", buy, "1", "stock").Text == "1" {
			sold.Add(1)
		}
	})
	require.EqualValues(t, 5, sold.Load())
}

func TestADumpRestoresItsLibraries(t *testing.T) {
	c := newScene(t).other
	for _, name := range []string{"a", "b"} {
		c.Ask("FUNCTION", "LOAD", fmt.Sprintf("#!lua name=%s\nredis.register_function('%[1]s', function() end)", name))
	}
	listed, payload := c.Ask("FUNCTION", "LIST", "WITHCODE"), c.Ask("FUNCTION", "DUMP").Text
	require.Len(t, listed.Elems, 2)
	c.Ask("FUNCTION", "DELETE", "a")
	require.Equal(t, "ERR Library b already exists", c.Ask("FUNCTION", "RESTORE", payload).Text)
	require.Len(t, c.Ask("FUNCTION", "LIST").Elems, 1)
	require.Equal(t, "OK", c.Ask("FUNCTION", "RESTORE", payload, "REPLACE").Text)
	require.Equal(t, listed, c.Ask("FUNCTION", "LIST", "WITHCODE"))
}

func TestTheDebuggerIsRefusedByName(t *testing.T) {
	require.Contains(t, newScene(t).other.Ask("SCRIPT", "DEBUG", "YES").Text, "SCRIPT DEBUG is not supported")
}
