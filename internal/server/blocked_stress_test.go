package server

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/resptest"
)

const (
	queues   = 4
	ownLists = 24 // enough that a write takes every shard for its waiters
)

// In these commands, Q is a queue.
var (
	takers = []string{"BLPOP Q Q 0", "BRPOP Q 0.002", "BLMPOP 0.001 2 Q Q LEFT COUNT 3", "BLMPOP 0 1 Q RIGHT", "LMPOP 1 Q LEFT"}
	movers = []string{"BLMOVE Q Q LEFT RIGHT 0", "BRPOPLPUSH Q Q 0.003", "LMOVE Q Q RIGHT RIGHT", "RENAMENX Q Q", "SWAPDB 0 1"}
)

func onQueues(random *rand.Rand, command string) []string {
	words := strings.Fields(command)
	for i, word := range words {
		if word == "Q" {
			words[i] = fmt.Sprint("q", random.IntN(queues))
		}
	}
	return words
}

// elementsIn finds the elements, which start with an e, among a reply's strings.
func elementsIn(reply resptest.Reply) (elements []string) {
	if strings.HasPrefix(reply.Text, "e") {
		elements = append(elements, reply.Text)
	}
	for _, part := range reply.Elems {
		elements = append(elements, elementsIn(part)...)
	}
	return elements
}

// queued returns what each queue holds, in both databases.
func (c testConn) queued() (lists [][]string) {
	for _, db := range []string{"1", "0"} {
		c.expect("OK", "SELECT", db)
		for _, name := range append(numbered("q", queues), numbered("own", ownLists)...) {
			lists = append(lists, elementsIn(c.do("LRANGE", name, "0", "-1")))
		}
	}
	return lists
}

// A workforce is clients that take and move elements until they are stopped.
type workforce struct {
	ids     []string
	stopped atomic.Bool
	running atomic.Int32
	mu      sync.Mutex
	taken   []string
}

func (w *workforce) join(f *fixture, commands []string, keeps bool) {
	c, random := f.dial(), rand.New(rand.NewPCG(1, uint64(len(w.ids))))
	w.ids = append(w.ids, strconv.FormatInt(f.identify(c).ID, 10))
	w.running.Add(1)
	go func() {
		defer w.running.Add(-1)
		for !w.stopped.Load() {
			reply, err := c.Do(onQueues(random, commands[random.IntN(len(commands))])...)
			if !assert.NoError(f.t, err) {
				return
			}
			if keeps {
				w.mu.Lock()
				w.taken = append(w.taken, elementsIn(reply)...)
				w.mu.Unlock()
			}
		}
	}()
}

// produce returns the elements that it pushed, once it has.
func (f *fixture) produce(producers, pushes int) []string {
	var running sync.WaitGroup
	pushed := make([][]string, producers)
	for id := range producers {
		c, random := f.dial(), rand.New(rand.NewPCG(2, uint64(id)))
		running.Go(func() {
			for i := range pushes {
				elements := numbered(fmt.Sprintf("e%d.%d.", id, i), 1+random.IntN(2))
				pushed[id] = append(pushed[id], elements...)
				_, err := c.Do(append(onQueues(random, "LPUSH Q"), elements...)...)
				assert.NoError(f.t, err)
			}
		})
	}
	running.Wait()
	return slices.Concat(pushed...)
}

func TestNoElementIsLostOrDuplicated(t *testing.T) {
	onEachTransport(t, func(t *testing.T, opts Options) {
		t.Helper()
		f, replica := start(t, journalled(opts, 64<<10)), start(t, opts)
		consumer := f.newConsumer()
		stopFollowing := consumer.follow()
		t.Cleanup(stopFollowing)

		var workers workforce
		for range 6 {
			workers.join(f, takers, true)
			workers.join(f, takers, true)
			workers.join(f, movers, false)
		}
		for _, own := range numbered("own", ownLists) {
			workers.join(f, []string{"BLMOVE q0 " + own + " LEFT LEFT 0", "LMOVE " + own + " Q LEFT LEFT"}, false)
		}
		var meddling sync.WaitGroup
		meddler := f.dial()
		meddling.Go(func() {
			for i := 0; workers.running.Load() > 0; i++ {
				f.clock.Advance(time.Millisecond)
				_, err := meddler.Do("CLIENT", "UNBLOCK", workers.ids[i%len(workers.ids)], []string{"TIMEOUT", "ERROR"}[i%2])
				if !assert.NoError(t, err) {
					return
				}
			}
		})
		pushed := f.produce(2, 400)
		workers.stopped.Store(true)
		meddling.Wait()

		c := f.dial()
		left := c.queued()
		require.NotEmpty(t, workers.taken)
		require.Equal(t, slices.Sorted(slices.Values(pushed)), slices.Sorted(slices.Values(append(workers.taken, slices.Concat(left...)...))))
		require.Contains(t, c.do("INFO", "clients").Text, "\nblocked_clients:0\r")

		stopFollowing()
		require.NotRegexp(t, "\nB[LR]", string(consumer.stream), "the journal holds a blocking command")
		consumer.replay(t, replica.dial())
		require.Equal(t, left, replica.dial().queued())
	})
}
