package main

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/resptest"
)

const (
	pace = 3 * time.Millisecond
	// A key is in use for keyLife seconds: longer than a failover, and short enough for its history to be checked quickly.
	keyLife = 4
	// probedLists is how many keys a probe takes in turn.
	probedLists = 20
)

// A workload is clients, and all that they were told.
type workload struct {
	t       *testing.T
	origin  time.Time
	clients sync.WaitGroup
	stopped atomic.Bool
	serial  atomic.Int64
	// turn is held for reading during each request.
	turn sync.RWMutex

	mu      sync.Mutex
	history []porcupine.Operation
	pushes  map[string]map[string]fate // by list and element
	tokens  map[string][]int64         // by lock
	// wroteFrom is, for each probe, when it sent the last write that was acknowledged.
	wroteFrom []time.Duration
	// longestWait is the most that a probe has waited for a write since timedFrom.
	longestWait, timedFrom time.Duration
}

func newWorkload(t *testing.T) *workload {
	t.Helper()
	l := &workload{t: t, origin: time.Now(), pushes: map[string]map[string]fate{}, tokens: map[string][]int64{}}
	t.Cleanup(l.stop)
	return l
}

func (l *workload) now() time.Duration { return time.Since(l.origin) }

func (l *workload) stop() {
	l.stopped.Store(true)
	l.clients.Wait()
}

// paused runs a step while no request is under way.
func (l *workload) paused(step func()) {
	l.turn.Lock()
	defer l.turn.Unlock()
	step()
}

func (l *workload) repeat(c *client, step func()) {
	l.clients.Go(func() {
		for ; !l.stopped.Load(); time.Sleep(pace) {
			l.turn.RLock()
			step()
			l.turn.RUnlock()
			if c.conn == nil {
				time.Sleep(poll)
			}
		}
		c.replace(nil)
	})
}

// addMixed starts a client that reads, counts and pushes at keys with some prefixes.
func (l *workload) addMixed(c *client, prefixes ...string) {
	l.repeat(c, func() {
		prefix, age := prefixes[rand.IntN(len(prefixes))], int(l.now().Seconds())+rand.IntN(keyLife)
		if kind := rand.IntN(4); kind == 0 {
			l.push(c, fmt.Sprint(prefix, "list", age))
		} else {
			l.count(c, []string{"INCR", "GET", "GET"}[kind-1], fmt.Sprint(prefix, "count", age))
		}
	})
}

// addLocker starts the only client of a lock.
func (l *workload) addLocker(c *client, lock string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tokens[lock] = nil
	l.repeat(c, func() {
		if reply, fate := c.do("LOCK.ACQUIRE", lock, fmt.Sprint(l.serial.Add(1)), "1"); fate == acknowledged && !reply.Nil {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.tokens[lock] = append(l.tokens[lock], number(reply))
		}
	})
}

// addProbe starts a client that times writes. It stays with each key until a write to that is acknowledged.
func (l *workload) addProbe(c *client, prefix string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	id, written, began := len(l.wroteFrom), 0, l.now()
	l.wroteFrom = append(l.wroteFrom, 0)
	l.repeat(c, func() {
		if sent := l.now(); l.push(c, fmt.Sprint(prefix, "listed", written%probedLists)) == acknowledged {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.longestWait = max(l.longestWait, l.now()-max(began, l.timedFrom))
			l.wroteFrom[id], written, began = sent, written+1, l.now()
		}
	})
}

func (l *workload) push(c *client, list string) fate {
	element := fmt.Sprint(l.serial.Add(1))
	_, outcome := c.do("RPUSH", list, element)
	l.mu.Lock()
	defer l.mu.Unlock()
	if outcome != refused {
		if l.pushes[list] == nil {
			l.pushes[list] = map[string]fate{}
		}
		l.pushes[list][element] = outcome
	}
	return outcome
}

func (l *workload) count(c *client, command, key string) fate {
	op := porcupine.Operation{Input: counterCall{command, key}, Call: int64(l.now()), Return: math.MaxInt64}
	reply, outcome := c.do(command, key)
	if outcome == acknowledged {
		op.Output, op.Return = number(reply), int64(l.now())
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if outcome == acknowledged || outcome == unanswered && command == "INCR" {
		l.history = append(l.history, op)
	}
	return outcome
}

// number reads a missing key as 0.
func number(reply resptest.Reply) int64 {
	n, _ := strconv.ParseInt(reply.Text, 10, 64)
	return n
}

// writesFromNow returns a test of whether each probe has had a write acknowledged that it sent after this call.
func (l *workload) writesFromNow() func() bool {
	from := l.now()
	return func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		return slices.Min(l.wroteFrom) > from
	}
}

func (l *workload) awaitWrites() {
	l.t.Helper()
	require.Eventually(l.t, l.writesFromNow(), patience, time.Millisecond, "writes are not acknowledged")
}

// lap returns the longest wait for a write that has ended since the last lap, and times the waits that are under way afresh.
func (l *workload) lap() (longest time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	longest, l.longestWait, l.timedFrom = l.longestWait, 0, l.now()
	return longest
}

// A tally counts what has been checked.
type tally struct{ operations, pushes, tokens int }

func (n tally) String() string {
	return fmt.Sprintf("%d linearizable operations, %d acknowledged pushes with none lost, %d rising tokens", n.operations, n.pushes, n.tokens)
}

// check stops the clients, reads every key that they have used, and requires that all they were told was true.
func (l *workload) check(reader *client) (n tally) {
	l.t.Helper()
	l.stop()
	defer reader.replace(nil)
	for list, pushed := range l.pushes {
		var kept resptest.Reply
		l.insist(func() (outcome fate) { kept, outcome = reader.do("LRANGE", list, "0", "-1"); return outcome })
		for _, element := range kept.Elems {
			require.NotEqual(l.t, refused, pushed[element.Text], "%s has %s, which was refused, or has it twice", list, element.Text)
			if pushed[element.Text] == acknowledged {
				n.pushes++
			}
			delete(pushed, element.Text)
		}
		maps.DeleteFunc(pushed, func(_ string, outcome fate) bool { return outcome == unanswered })
		require.Empty(l.t, pushed, "%s has lost acknowledged writes", list)
	}
	for lock, tokens := range l.tokens {
		require.Greater(l.t, len(tokens), 1, lock)
		for i, token := range tokens[1:] {
			require.Greater(l.t, token, tokens[i], "the tokens of %s must rise", lock)
		}
		n.tokens += len(tokens)
	}
	for key := range byCounter(l.history) {
		l.insist(func() fate { return l.count(reader, "GET", key) })
	}
	for key, history := range byCounter(l.history) {
		require.Equal(l.t, porcupine.Ok, porcupine.CheckOperationsTimeout(counter, history, patience), "the history of %s: %v", key, history)
		n.operations += len(history)
	}
	return n
}

func (l *workload) insist(read func() fate) {
	if read() != acknowledged {
		require.Eventually(l.t, func() bool { return read() == acknowledged }, patience, poll, "a key cannot be read")
	}
}

type counterCall struct{ command, key string }

func byCounter(history []porcupine.Operation) map[string][]porcupine.Operation {
	parts := map[string][]porcupine.Operation{}
	for _, op := range history {
		key := op.Input.(counterCall).key
		parts[key] = append(parts[key], op)
	}
	return parts
}

// counter is the model of GET and INCR on one key. One that got no answer may take effect at any time, such as after all others.
var counter = porcupine.Model{
	Init: func() any { return int64(0) },
	Step: func(state, input, output any) (bool, any) {
		count := state.(int64)
		if input.(counterCall).command == "INCR" {
			count++
		}
		return output == nil || output == count, count
	},
}
