//go:build unix

package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/resptest"
)

var killRounds = flag.Int("kill-rounds", 3, "how often to kill a server under load")

// A writer counts up in transactions and scripts, each of which changes two of its keys alike.
type writer struct {
	id          string
	sent, acked int
}

func (w *writer) keys() (string, string) { return "count:" + w.id, "hash:" + w.id }

// run returns when the connection breaks.
func (w *writer) run(conn *resptest.Conn, depth int) {
	count, hash := w.keys()
	const script = "redis.call('HINCRBY', KEYS[2], 'n', 1) return redis.call('INCR', KEYS[1])"
	for {
		var commands [][]string
		for i := range depth {
			filler := []string{"SET", fmt.Sprint("filler:", (w.sent+i)%5000), strings.Repeat(w.id, 100)}
			commands = append(commands, []string{"MULTI"}, []string{"INCR", count}, filler, []string{"HINCRBY", hash, "n", "1"},
				[]string{"EXEC"}, []string{"EVAL", script, "2", count, hash})
		}
		w.sent += 2 * depth
		for _, command := range commands {
			conn.Queue(command...)
		}
		if conn.Flush() != nil {
			return
		}
		for range commands {
			reply, err := conn.Receive()
			if err != nil {
				return
			}
			if reply.Kind == resptest.Integer || reply.Kind == resptest.Array {
				w.acked++
			}
		}
	}
}

func (w *writer) verify(t *testing.T, conn *resptest.Conn) {
	t.Helper()
	count, hash := w.keys()
	replies, err := conn.Pipeline([][]string{{"INCRBY", count, "0"}, {"HINCRBY", hash, "n", "0"}})
	require.NoError(t, err)
	require.Equal(t, replies[0].Text, replies[1].Text, "half a transaction was kept")
	kept, err := strconv.Atoi(replies[0].Text)
	require.NoError(t, err)
	require.GreaterOrEqual(t, kept, w.acked, "an acknowledged write was lost")
	require.LessOrEqual(t, kept, w.sent, "a write was applied twice")
	w.sent, w.acked = kept, kept
}

func TestAKilledServerLosesNothing(t *testing.T) {
	dir, writers := t.TempDir(), []*writer{{id: "a"}, {id: "b"}, {id: "c"}, {id: "d"}}
	duringJobs := 0
	for round := range *killRounds + 1 {
		port, release := holdPort(t)
		p := newProgram(t, "--bind", "127.0.0.1", "--port", port, "--pidfile", "pid")
		p.Dir = dir
		release()
		control := p.serve(t, port)
		var load sync.WaitGroup
		for i, w := range writers {
			w.verify(t, control)
			conn, err := resptest.Dial("tcp", net.JoinHostPort("127.0.0.1", port))
			require.NoError(t, err)
			load.Go(func() {
				w.run(conn, 1<<(2*i))
				_ = conn.Close() // it is broken
			})
		}
		// The time only chooses where the kill falls.
		for end := time.Now().Add(rand.N(100 * time.Millisecond)); time.Now().Before(end); time.Sleep(time.Millisecond) {
			_, err := control.Do([]string{"PING", "BGREWRITEAOF", "BGSAVE"}[round%3])
			require.NoError(t, err)
		}
		require.NoError(t, p.Process.Kill())
		require.Error(t, p.Wait())
		load.Wait()
		for _, draft := range []string{"temp-dump.rdb", "appendonlydir/temp-appendonly.aof.manifest"} {
			if os.Remove(p.path(draft)) == nil {
				duringJobs++
			}
		}
	}
	total := 0
	for _, w := range writers {
		total += w.acked
	}
	require.Positive(t, total)
	t.Logf("%d transactions; %d kills fell during a snapshot or rewrite", total, duringJobs)
}
