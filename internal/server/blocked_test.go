package server

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/stats"
)

// A waiter is a connection that has blocked.
type waiter struct {
	testConn
	known *client.Client
}

// block sends commands on a new connection, and returns once one has blocked.
func (f *fixture) block(commands ...string) waiter {
	f.t.Helper()
	c := f.dial()
	w := waiter{c, f.identify(c)}
	for _, command := range commands {
		w.Queue(strings.Fields(command)...)
	}
	require.NoError(f.t, w.Flush())
	for deadline := time.Now().Add(patience); !w.known.IsBlocked(); runtime.Gosched() {
		require.True(f.t, time.Now().Before(deadline), "%v did not block", commands)
	}
	return w
}

func (w waiter) id() string { return strconv.FormatInt(w.known.ID, 10) }

func (w waiter) stillWaits() {
	w.t.Helper()
	require.True(w.t, w.known.IsBlocked())
}

// gets checks the next replies.
func (c testConn) gets(replies ...string) {
	c.t.Helper()
	for _, want := range replies {
		require.Equal(c.t, want, c.receive().String())
	}
}

// runs checks lines of the form "command => reply".
func (c testConn) runs(lines ...string) {
	c.t.Helper()
	for _, line := range lines {
		command, want, _ := strings.Cut(line, " => ")
		require.Equal(c.t, want, c.do(strings.Fields(command)...).String(), command)
	}
}

// withServer runs a test on each transport, with a server and a connection to it.
func withServer(t *testing.T, test func(*fixture, testConn), directives ...string) {
	t.Helper()
	onEachTransport(t, func(t *testing.T, opts Options) {
		t.Helper()
		f := start(t, opts, directives...)
		test(f, f.dial())
	})
}

const wrongType = "(error) " + string(keyspace.ErrWrongType)

func TestWaitersAreServedInOrderOfArrival(t *testing.T) {
	withServer(t, func(f *fixture, c testConn) {
		first, second := f.block("BLPOP q 0"), f.block("BRPOP other q 0")
		third, fourth := f.block("BLMPOP 0 1 q LEFT COUNT 2"), f.block("BLPOP q 0")
		c.runs("RPUSH q a b c d => 4", "EXISTS q => 0")
		first.gets(`["q", "a"]`)
		second.gets(`["q", "d"]`)
		third.gets(`["q", ["b", "c"]]`)

		fifth := f.block("BLPOP q 0")
		c.runs("RPUSH q e => 1")
		fourth.gets(`["q", "e"]`)
		fifth.stillWaits()
	})
}

func TestWaiterOnSeveralKeysTakesOnce(t *testing.T) {
	withServer(t, func(f *fixture, c testConn) {
		w := f.block("BLPOP a b a c 0")
		c.Queue("LPUSH", "b", "x")
		c.Queue("LPUSH", "a", "x")
		c.send("LPUSH", "c", "x")
		c.gets("1", "1", "1")
		w.gets(`["b", "x"]`)
		c.runs("LLEN a => 1", "LLEN b => 0", "LLEN c => 1")
	})
}

func TestWaiterIsServedBeforeTheNextCommand(t *testing.T) {
	withServer(t, func(f *fixture, c testConn) {
		w := f.block("BLMOVE q done LEFT RIGHT 0")
		c.Queue("LPUSH", "q", "a")
		c.Queue("LLEN", "q")
		c.send("LRANGE", "done", "0", "-1")
		c.gets("1", "0", `["a"]`)
		w.gets(`"a"`)
	})
}

func TestMovesPassAlongAChain(t *testing.T) {
	withServer(t, func(f *fixture, c testConn) {
		const length = 20
		var chain []waiter
		for i := range length {
			link := i * 7 % length // not in the order of the chain
			chain = append(chain, f.block(fmt.Sprintf("BRPOPLPUSH q%d q%d 0", link, link+1)))
		}
		c.runs("LPUSH q0 a => 1", `KEYS * => ["q20"]`)
		for _, w := range chain {
			w.gets(`"a"`)
		}
	})
}

func TestMovesGoRoundACycleOnce(t *testing.T) {
	withServer(t, func(f *fixture, c testConn) {
		cycle := []waiter{
			f.block("BLMOVE a b LEFT LEFT 0"), f.block("BLMOVE b b LEFT RIGHT 0"),
			f.block("BLMOVE b c LEFT LEFT 0"), f.block("BLMOVE c a LEFT LEFT 0"),
		}
		c.runs("LPUSH a x => 1", `KEYS * => ["a"]`, `LRANGE a 0 -1 => ["x"]`)
		for _, w := range cycle {
			w.gets(`"x"`)
		}
	})
}

func TestWrongTypesWhileWaiting(t *testing.T) {
	withServer(t, func(f *fixture, c testConn) {
		mover, next := f.block("BLMOVE q target LEFT LEFT 0"), f.block("BLPOP q 0")
		c.runs("SET q text => OK", "SET target text => OK", "DEL q => 1")
		mover.stillWaits()
		c.runs("RPUSH q a b => 2", `LRANGE q 0 -1 => ["b"]`, `GET target => "text"`)
		mover.gets(wrongType)
		next.gets(`["q", "a"]`)
	})
}

func TestEveryWayThatAListArrivesServesItsWaiter(t *testing.T) {
	withServer(t, func(f *fixture, c testConn) {
		for _, lines := range [][]string{
			{"LPUSH from a => 1", "RENAME from q => OK"},
			{"SET q text => OK", "LPUSH from a => 1", "RENAME from q => OK"},
			{"LPUSH from a => 1", "RENAMENX from q => 1"},
			{"LPUSH from a => 1", "COPY from q => 1", "LLEN from => 1"},
			{"LPUSH from a => 1", `LMOVE from q LEFT LEFT => "a"`},
			{"SELECT 1 => OK", "LPUSH q a => 1", "LLEN q => 1", "MOVE q 0 => 1"},
			{"SELECT 1 => OK", "LPUSH q a => 1", "COPY q q DB 0 => 1", "LLEN q => 1"},
			{"SELECT 1 => OK", "LPUSH q a => 1", "SWAPDB 0 1 => OK"},
			{"FLUSHDB => OK", "FLUSHALL ASYNC => OK", "SWAPDB 0 1 => OK", "LPUSH q a => 1"},
		} {
			mover, popper := f.block("BLMOVE q next LEFT LEFT 0"), f.block("BLPOP next 0")
			c.runs(lines...)
			c.runs("SELECT 0 => OK", "EXISTS q next => 0", "FLUSHALL => OK")
			mover.gets(`"a"`)
			popper.gets(`["next", "a"]`)
		}
	})
}

func TestTimeoutsAreExactToTheMillisecond(t *testing.T) {
	withServer(t, func(f *fixture, c testConn) {
		for timeout, want := range map[string]time.Duration{
			"0.00001": time.Millisecond, "0.07": 70 * time.Millisecond, "1.0005": 1001 * time.Millisecond, "86400": 24 * time.Hour,
		} {
			popper, mover := f.block("BLPOP q "+timeout), f.block("BLMOVE q r LEFT LEFT "+timeout)
			patient := f.block("BLPOP q 0")
			f.clock.Advance(want - time.Microsecond)
			popper.stillWaits()
			mover.stillWaits()
			f.clock.Advance(time.Microsecond)
			c.runs("LPUSH q a => 1")
			popper.gets("(nil array)")
			mover.gets("(nil array)")
			patient.gets(`["q", "a"]`)
		}
	})
}

func TestTimeoutOfAnEndedWaitSparesTheNext(t *testing.T) {
	withServer(t, func(f *fixture, c testConn) {
		w := f.block("BLPOP q 1", "BLPOP q 0")
		c.runs("LPUSH q a => 1")
		w.gets(`["q", "a"]`)
		f.await("the second wait", w.known.IsBlocked)
		f.clock.Advance(time.Hour)
		w.stillWaits()
	})
}

func TestWaiterThatHasGoneTakesNothing(t *testing.T) {
	withServer(t, func(f *fixture, c testConn) {
		for range 20 {
			gone, killed := f.block("BLPOP q 0", "PING"), f.block("BLMOVE q r LEFT LEFT 0")
			require.NoError(f.t, gone.Close())
			// Only an event loop can ask the socket. Elsewhere the hang-up counts once it has been read.
			if f.shared.Poller != "epoll" {
				f.await("the hang-up", func() bool { return !gone.known.IsBlocked() })
			}
			c.Queue("CLIENT", "KILL", "ID", killed.id())
			c.Queue("LPUSH", "q", "a")
			c.send("LPOP", "q")
			c.gets("1", "1", `"a"`)
			killed.expectClosed()
		}
		f.await("the count to fall", func() bool { return f.shared.Stats.Sum(stats.BlockedClients) == 0 })
	})
}

func TestClientUnblock(t *testing.T) {
	withServer(t, func(f *fixture, c testConn) {
		for reason, want := range map[string]string{
			"": "(nil array)", "TIMEOUT": "(nil array)", "error": "(error) UNBLOCKED client unblocked via CLIENT UNBLOCK",
		} {
			w := f.block("BLPOP q 0")
			unblock := "CLIENT UNBLOCK " + w.id() + " " + reason
			c.runs(unblock+" => 1", unblock+" => 0", "LPUSH q a => 1")
			w.gets(want)
			w.runs(`LPOP q => "a"`, unblock+" => 0")
		}
	})
}

func TestUnblockFindsAWaiterThatIsTriedInVain(t *testing.T) {
	withServer(t, func(f *fixture, c testConn) {
		writer := f.dial()
		for range 20 {
			c.do("DEL", "q")
			w := f.block("BLPOP q 0")
			for range 100 {
				writer.Queue("DEL", "q")
				writer.Queue("SET", "q", "text")
			}
			require.NoError(f.t, writer.Flush())
			c.expect("1", "CLIENT", "UNBLOCK", w.id())
			w.gets("(nil array)")
			for range 200 {
				writer.receive()
			}
		}
	})
}

func TestWaitersShowUntilTheyAreServed(t *testing.T) {
	withServer(t, func(f *fixture, c testConn) {
		shows := func(w waiter, flags string, count int) {
			require.Contains(f.t, c.do("CLIENT", "LIST", "ID", w.id()).Text, " flags="+flags+" ")
			require.Contains(f.t, c.do("INFO", "clients").Text, fmt.Sprintf("\nblocked_clients:%d\r", count))
		}
		first, second := f.block("BLPOP q r 0"), f.block("BLPOP q 1")
		shows(first, "b", 2)
		c.runs("LPUSH q a => 1")
		shows(first, "N", 1)
		f.clock.Advance(time.Second)
		shows(second, "N", 0)
	})
}

func TestIdleTimeoutSparesWaiters(t *testing.T) {
	withServer(t, func(f *fixture, idle testConn) {
		idle.runs("PING => PONG")
		w := f.block("BLPOP q 0")
		f.await("the turn to end", func() bool { return w.known.Activity().Blocked })
		f.clock.Advance(time.Minute)
		idle.expectClosed()
		f.dial().runs("LPUSH q a => 1")
		w.gets(`["q", "a"]`)
		f.clock.Advance(time.Second)
		w.runs("PING => PONG")
	}, "timeout 5")
}

func TestCommandsWaitBehindABlockedOne(t *testing.T) {
	withServer(t, func(f *fixture, c testConn) {
		const later = 20_000 // more than a buffer holds
		w := f.block("INCR n", "BLPOP q 0", "INCR n", "CLIENT REPLY SKIP", "BLPOP q 0")
		w.gets("1")
		for range later {
			w.Queue("INCR", "n")
		}
		require.NoError(f.t, w.Flush())
		c.runs(`GET n => "1"`, "LPUSH q a => 1")
		w.gets(`["q", "a"]`, "2")
		f.await("the second wait", w.known.IsBlocked)
		c.runs(`GET n => "2"`, "LPUSH q b => 1")
		for i := range later {
			w.gets(strconv.Itoa(3 + i))
		}
	})
}

func TestWaitersHaveNoGoroutines(t *testing.T) {
	const waiters = 200
	f := start(t, Options{})
	if f.shared.Poller != "epoll" {
		t.Skip("here each connection has goroutines")
	}
	before := runtime.NumGoroutine()
	for range waiters {
		f.block("BLPOP q 100")
	}
	require.Less(t, runtime.NumGoroutine()-before, waiters/10)
}

func TestJobServesWaiters(t *testing.T) {
	withServer(t, func(f *fixture, c testConn) {
		const n = keyspace.LongJob / 32
		mover, popper := f.block("BLMOVE q next LEFT LEFT 0"), f.block("BLPOP next 0")
		bulk := f.block(fmt.Sprint("BLMPOP 0 1 q RIGHT COUNT ", n-2))
		c.expect(strconv.Itoa(n), append([]string{"RPUSH", "q"}, numbered("e", n)...)...)
		c.runs(`LRANGE q 0 -1 => ["e1"]`, "EXISTS next => 0")
		mover.gets(`"e0"`)
		popper.gets(`["next", "e0"]`)
		require.Len(f.t, bulk.receive().Elems[1].Elems, n-2)
	})
}

// With so many targets a write takes every shard, and lists the targets only if it becomes a job.
func TestWorkersWithListsOfTheirOwn(t *testing.T) {
	withServer(t, func(f *fixture, c testConn) {
		const workers = 40
		for _, size := range []int{1, keyspace.LongJob / workers / 2, keyspace.LongJob} {
			var movers, poppers []waiter
			for _, own := range numbered("own", workers) {
				movers, poppers = append(movers, f.block("BLMOVE q "+own+" LEFT LEFT 0")), append(poppers, f.block("BLPOP "+own+" 0"))
			}
			jobs := numbered("job", workers)
			for i := range min(workers, keyspace.LongJob/size) {
				jobs[i] += strings.Repeat("x", size)
			}
			c.expect(strconv.Itoa(workers), append([]string{"RPUSH", "q"}, jobs...)...)
			c.runs("DBSIZE => 0")
			for i, job := range jobs {
				require.True(f.t, movers[i].receive().Text == job && poppers[i].receive().Elems[1].Text == job, "job %d", i)
			}
		}
	})
}

// A command with so many keys leaves its loop before it blocks, and may be served before it is back.
func TestWaiterIsWokenWhileAwayFromItsLoop(t *testing.T) {
	withServer(t, func(f *fixture, c testConn) {
		w := f.dial()
		known := f.identify(w)
		request := append(append([]string{"BLPOP"}, numbered("q", 2100)...), "0")
		for range 50 {
			w.send(request...)
			for !known.Unblock(nil) {
				runtime.Gosched()
			}
			w.gets("(nil array)")
		}
		c.runs("LPUSH q0 a => 1", "LLEN q0 => 1")
	})
}

func TestGateHoldsAWokenReply(t *testing.T) {
	onEachTransport(t, func(t *testing.T, opts Options) {
		t.Helper()
		f := start(t, journalled(opts, 1<<20))
		consumer, pusher := f.newConsumer(), f.dial()
		w := f.block("BLMOVE q r LEFT RIGHT 0")
		pusher.send("LPUSH", "q", "a")
		f.await("the wait to end", func() bool { return !w.known.IsBlocked() })
		f.expectHeld(w.testConn, w.known, 2)

		f.journal.MarkSafe(consumer.take())
		w.gets(`"a"`)
		pusher.gets("1")
		require.Regexp(t, `(?s)LPUSH.*\nLMOVE`, string(consumer.stream))
	})
}
