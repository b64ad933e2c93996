package delaycmd_test

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
	"github.com/sorrel-db/sorrel/internal/resptest"
)

func TestJobsComeWhenDueAndUntilAcknowledged(t *testing.T) {
	for _, packed := range []string{"128", "0"} {
		s := commandtest.NewStage(t, sorrel.Options{Config: "zset-max-listpack-entries " + packed})
		s.Converse(`
			DELAY.TAKE q 100 => []
			DELAY.ADD q 99 c => 1
			DELAY.ADD q 30 c => 0
			DELAY.ADD q 20 12 => 1
			DELAY.ADD q 0 a => 1
			ZADD q +inf never => 1
			ZSCORE q c => "4102444800030"
			DELAY.TAKE q 100 COUNT 9 => ["a"]`)
		s.Advance(19)
		s.Converse("DELAY.TAKE q 100 => []")
		s.Advance(11)
		s.Converse(`
			delay.take q 100 unit ms count 9223372036854775807 => ["12", "c"]
			ZSCORE q c => "4102444800130"
			ZREM q 12 => 1`)
		s.Advance(100)
		s.Converse(`
			DELAY.TAKE q 100 => ["a"]
			DELAY.TAKE q 100 BLOCK 0 => ["c"]
			MULTI => OK
			DELAY.TAKE q 100 BLOCK 0 => QUEUED
			EXEC => [[]]
			EVAL return(redis.call('DELAY.TAKE',KEYS[1],1,'BLOCK',0)) 1 q => []`)
	}
}

func TestRefusals(t *testing.T) {
	commandtest.NewStage(t, sorrel.Options{}).Converse(`
		DELAY.ADD q -1 a => (error) ERR delay-ms must be from 0 to 3153600000000
		DELAY.TAKE q 0 => (error) ERR lease-ms must be from 1 to 3153600000000
		DELAY.TAKE q 1 COUNT 0 => (error) ERR COUNT must be from 1 to 9223372036854775807
		DELAY.TAKE q 1 COUNT => (error) ERR syntax error
		DELAY.TAKE q 1 UNIT H => (error) ERR syntax error
		DELAY.TAKE q 1 BLOCK x => (error) ERR timeout is not an integer or out of range
		SET s a => OK
		DELAY.ADD s 1 a => (error) WRONGTYPE Operation against a key holding the wrong kind of value
		DELAY.TAKE s 1 BLOCK 0 => (error) WRONGTYPE Operation against a key holding the wrong kind of value
		DELAY.ADD q 0 a => 1
		CONFIG SET maxmemory 1 => OK
		DELAY.ADD q 0 b => (error) OOM command not allowed when used memory > 'maxmemory'.
		DELAY.TAKE q 1 => ["a"]`)
}

func TestEvents(t *testing.T) {
	require.Equal(t, "new zadd zadd", commandtest.NewStage(t, sorrel.Options{}).Events(`
		DELAY.ADD q 0 a => 1
		DELAY.ADD q 0 a => 0
		DELAY.TAKE q 1 => ["a"]
		DELAY.TAKE q 1 => []`))
}

func TestABlockedTakeWakesForTheFirstJob(t *testing.T) {
	s := commandtest.NewStage(t, sorrel.Options{})
	impatient := s.Block(0, "DELAY.TAKE q 1000 BLOCK 10")
	var workers []commandtest.Client
	for i := range 4 {
		workers = append(workers, s.Block(i+1, "DELAY.TAKE q 1000 BLOCK 0"))
	}
	s.Converse("DELAY.ADD q 900 late => 1\nZADD q 4102444800049.5 soon => 1")
	s.Advance(10)
	require.Equal(t, "[]", impatient.Next().String())
	s.Advance(39)
	s.Converse("ZINCRBY q 0 soon => \"4102444800049.5\"")
	s.AwaitBlocked(4)
	for i, step := range []struct {
		ms         int64
		write, job string
	}{{1, "PING", "soon"}, {0, "ZADD q 0 now", "now"}, {850, "ZREM q now", "late"}, {150, "PING", "soon"}} {
		s.Ask(strings.Fields(step.write)...)
		s.Advance(step.ms)
		require.Equal(t, `["`+step.job+`"]`, workers[i].Next().String())
	}
}

func TestWaitersOfOtherSortsAreNotHeldUp(t *testing.T) {
	s := commandtest.NewStage(t, sorrel.Options{})
	inSeconds := s.Block(0, "DELAY.TAKE q 1500 UNIT S BLOCK 0")
	popper := s.Block(1, "BZPOPMAX q 0")
	s.Converse("ZADD q 4102444802 a 4102444809 b => 2")
	require.Equal(t, `["q", "b", "4102444809"]`, popper.Next().String())
	s.Advance(1999)
	s.Converse("DELAY.TAKE q 1 UNIT S => []")
	s.Advance(1)
	require.Equal(t, `["a"]`, inSeconds.Next().String())
	s.Converse(`ZSCORE q a => "4102444803.5"`)
}

func TestTheLogHasPlainScores(t *testing.T) {
	const state = `ZRANGE q 0 -1 WITHSCORES => ["b", "4102444800.25", "a", "4102444800100", "c", "4102444800500"]`
	s := commandtest.NewStage(t, sorrel.Options{Dir: t.TempDir()})
	worker := s.Block(0, "DELAY.TAKE q 100 BLOCK 0")
	s.Converse(`
		DELAY.ADD q 0 a => 1
		DELAY.ADD q 500 c => 1
		ZADD q 1 b => 1
		DELAY.TAKE q 250 UNIT S COUNT 5 => ["b"]`)
	worker.Next()
	s.Advance(50)
	s.Restart()
	s.Converse(state)
	s.HandToRedis("--appendonly", "yes").Converse(state)
}

// A delivery is what a worker took, and whether it lived to acknowledge that.
type delivery struct {
	jobs  []resptest.Reply
	acked bool
}

// work takes jobs until its connection fails, and now and then dies with some in hand.
func work(addr string, lease int, random *rand.Rand, deliveries chan<- delivery) {
	for {
		conn, err := resptest.Dial("tcp", addr)
		for alive := true; err == nil && alive; {
			var taken resptest.Reply
			if taken, err = conn.Do("DELAY.TAKE", "q", strconv.Itoa(lease), "COUNT", "200", "BLOCK", "0"); err != nil || taken.Kind != resptest.Array {
				_ = conn.Close()
				return
			}
			if alive = random.IntN(8) > 0; alive {
				ack := []string{"ZREM", "q"}
				for _, job := range taken.Elems {
					ack = append(ack, job.Text)
				}
				_, err = conn.Do(ack...)
			}
			deliveries <- delivery{taken.Elems, alive}
		}
		if err != nil || conn.Close() != nil {
			return
		}
	}
}

func TestNoJobIsLostEarlyOrGivenTwice(t *testing.T) {
	const workers, longestDelay, lease, done = 8, 100, 7, -1
	var working sync.WaitGroup
	t.Cleanup(working.Wait) // after the server has stopped
	s := commandtest.NewStage(t, sorrel.Options{})
	random := rand.New(rand.NewPCG(1, 0))
	dueAt, dueCount, adds := make([]int, jobs), map[int]int{}, make([][]string, jobs)
	for job := range dueAt {
		dueAt[job] = random.IntN(longestDelay)
		dueCount[dueAt[job]]++
		adds[job] = []string{"DELAY.ADD", "q", strconv.Itoa(dueAt[job]), strconv.Itoa(job)}
	}
	_, err := s.Pipeline(adds)
	require.NoError(t, err)
	deliveries := make(chan delivery, jobs)
	for worker := range uint64(workers) {
		working.Go(func() { work(s.Addr(), lease, rand.New(rand.NewPCG(2, worker)), deliveries) })
	}

	for now, left := 0, jobs; left > 0; now++ {
		for dueCount[now] > 0 {
			var d delivery
			select {
			case d = <-deliveries:
			case <-time.After(10 * time.Second):
				t.Fatalf("%d jobs that were due at %d did not come", dueCount[now], now)
			}
			for _, taken := range d.jobs {
				job, _ := strconv.Atoi(taken.Text)
				if dueAt[job] != now {
					t.Fatalf("job %d came at %d, but was due at %d", job, now, dueAt[job])
				}
				if dueCount[now]--; d.acked {
					dueAt[job], left = done, left-1
				} else {
					dueAt[job] = now + lease
					dueCount[now+lease]++
				}
			}
		}
		s.Advance(1)
	}
	s.Converse("EXISTS q => 0")
}
