package persist_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/persist/disk/disktest"
	"github.com/sorrel-db/sorrel/internal/resptest"
)

var crashRuns = flag.Int("crash-runs", 1, "how many histories to crash at every step, for each policy")

const writers = 2

// A crash is what one instant would have left.
type crash struct {
	step  disktest.Step
	disk  *disktest.Disk
	acked [writers]int64
	lossy bool // the policy lets it lose acknowledged writes
}

// A ledger counts each writer's acknowledged transactions, each of which adds to the writer's counter and to a shared list.
type ledger struct{ acked [writers]atomic.Int64 }

func (l *ledger) snapshot() (acked [writers]int64) {
	for i := range acked {
		acked[i] = l.acked[i].Load()
	}
	return acked
}

// write stops early if a transaction is not acknowledged.
func (l *ledger) write(c *resptest.Conn, writer, transactions int) {
	id := strconv.Itoa(writer)
	for range transactions {
		replies, err := c.Pipeline([][]string{
			{"MULTI"}, {"SELECT", "1"}, {"INCR", id}, {"SELECT", "0"}, {"RPUSH", "order", id}, {"EXEC"},
		})
		if err != nil || len(replies[5].Elems) != 4 {
			return
		}
		count, _ := strconv.ParseInt(replies[5].Elems[1].Text, 10, 64)
		l.acked[writer].Store(count)
	}
}

// during runs the writers beside a command.
func (l *ledger) during(s *running, command string) {
	var writing sync.WaitGroup
	for writer := range writers {
		c := dial(s.t, s.addr)
		writing.Go(func() { l.write(c.Conn, writer, 4) })
	}
	s.do(command)
	writing.Wait()
}

func orderOf(c client) (order []string) {
	reply, err := c.Do("LRANGE", "order", "0", "-1")
	require.NoError(c.t, err)
	for _, id := range reply.Elems {
		order = append(order, id.Text)
	}
	return order
}

// verify starts a server on what a crash left, which must be a prefix of a history, in whole transactions.
func (c crash) verify(f *folder, history []string) {
	s := f.on(c.disk).start()
	defer s.stop()
	order := orderOf(s.client)
	require.LessOrEqual(f.t, len(order), len(history))
	require.Equal(f.t, fmt.Sprint(history[:len(order)]), fmt.Sprint(order), "before %v", c.step)
	s.expect("SELECT 1", "OK")
	for writer, acked := range c.acked {
		count := int64(0)
		for _, id := range order {
			if id == strconv.Itoa(writer) {
				count++
			}
		}
		s.expect(fmt.Sprint("INCRBY ", writer, " 0"), fmt.Sprint(count))
		assert.True(f.t, c.lossy || count >= acked, "before %v, %d of %d acknowledged writes were kept", c.step, count, acked)
	}
}

func TestACrashAtAnyStepKeepsWhatThePolicyPromises(t *testing.T) {
	t.Parallel()
	for run := range *crashRuns * 2 {
		policy := []string{"always", "everysec"}[run%2]
		f, d := inMemory(t)
		chance := rand.New(rand.NewPCG(uint64(run), 0))
		var l ledger
		var mu sync.Mutex
		var crashes []crash
		d.Before(func(step disktest.Step) error {
			mu.Lock()
			defer mu.Unlock()
			acked := l.snapshot()
			crashes = append(crashes, crash{step, d.AfterPowerCut(chance), acked, policy != "always"})
			if policy != "always" {
				crashes = append(crashes, crash{step, d.AfterKill(), acked, false})
			}
			return nil
		})

		s := f.start("appendfsync " + policy)
		l.during(s, "BGREWRITEAOF")
		s.awaitIdle()
		l.during(s, "SAVE")
		s.stop()
		s = f.start("appendfsync " + policy)
		l.during(s, "BGREWRITEAOF")
		history := orderOf(s.client)
		require.Len(t, history, 3*4*writers)
		s.saveAndStop()

		crashes = append(crashes, crash{disk: d.AfterPowerCut(chance), acked: l.snapshot()})
		for _, c := range crashes {
			c.verify(f, history)
		}
	}
}

func TestOneFailedStepLosesNoAcknowledgedWrite(t *testing.T) {
	t.Parallel()
	for run := range *crashRuns {
		chance := rand.New(rand.NewPCG(uint64(run), 1))
		for doomed, reached := int64(1), true; reached; doomed++ {
			f, d := inMemory(t)
			s := f.start("appendfsync always", `save ""`, "appendonly yes")
			var l ledger
			var steps atomic.Int64
			var step disktest.Step
			d.Before(func(next disktest.Step) error {
				if steps.Add(1) != doomed {
					return nil
				}
				step = next
				return syscall.EIO
			})
			l.during(s, "BGREWRITEAOF")
			s.await("aof_rewrite_in_progress:0")
			history, acked := orderOf(s.client), l.snapshot()
			left := d.AfterPowerCut(chance)
			s.stop()
			reached = steps.Load() >= doomed
			crash{step: step, disk: left, acked: acked}.verify(f, history)
		}
	}
}
