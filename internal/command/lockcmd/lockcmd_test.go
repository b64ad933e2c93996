package lockcmd_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
	"github.com/sorrel-db/sorrel/internal/resptest"
)

func tokenIn(t *testing.T, reply resptest.Reply) int64 {
	t.Helper()
	token, err := strconv.ParseInt(reply.Text, 10, 64)
	require.NoError(t, err, reply.String())
	require.Less(t, token, int64(1)<<53)
	return token
}

func acquire(t *testing.T, s *commandtest.Stage, key, owner string) int64 {
	t.Helper()
	return tokenIn(t, s.Ask("LOCK.ACQUIRE", key, owner, "60000"))
}

func TestOnlyTheHolderHasASay(t *testing.T) {
	s := commandtest.NewStage(t, sorrel.Options{})
	first := acquire(t, s, "k", "a")
	s.Converse(fmt.Sprintf(`
		GET k => "a"
		PTTL k => 60000
		SET k b NX PX 5 => (nil)
		LOCK.ACQUIRE k b 100 => (nil)
		LOCK.EXTEND k b 100 => 0
		LOCK.RELEASE k b => 0
		LOCK.EXTEND k a 100 => 1
		PTTL k => 100
		lock.acquire k a 200 wait 5 => %d
		PTTL k => 200`, first))
	s.Advance(201)
	s.Converse(`
		LOCK.EXTEND k a 100 => 0
		LOCK.RELEASE k a => 0
		SET k b NX PX 500 => OK
		LOCK.ACQUIRE k a 100 => (nil)
		LOCK.EXTEND k b 100 => 1`)
	adopted := acquire(t, s, "k", "b")
	require.Greater(t, adopted, first)
	require.Equal(t, adopted, acquire(t, s, "k", "b"))
	s.Converse(`
		LOCK.RELEASE k b => 1
		DBSIZE => 0`)
}

func TestRefusals(t *testing.T) {
	s := commandtest.NewStage(t, sorrel.Options{Config: "user app on nopass +@all ~mine"})
	acquire(t, s, "held", "a")
	s.Converse(`
		LOCK.ACQUIRE k a 0 => (error) ERR lease-ms must be from 1 to 3153600000000
		LOCK.EXTEND held a 9223372036854775807 => (error) ERR lease-ms must be from 1 to 3153600000000
		LOCK.ACQUIRE k a soon => (error) ERR value is not an integer or out of range
		LOCK.ACQUIRE k a 1 WAIT => (error) ERR syntax error
		LOCK.ACQUIRE k a 1 BLOCK 1 => (error) ERR syntax error
		LOCK.ACQUIRE k a 1 WAIT -1 => (error) ERR timeout is negative
		RPUSH list a => 1
		LOCK.ACQUIRE list a 1 WAIT 0 => (error) WRONGTYPE Operation against a key holding the wrong kind of value
		LOCK.RELEASE list a => (error) WRONGTYPE Operation against a key holding the wrong kind of value
		CONFIG SET maxmemory 1 => OK
		LOCK.ACQUIRE k a 1 => (error) OOM command not allowed when used memory > 'maxmemory'.
		LOCK.EXTEND held a 5 => 1
		LOCK.RELEASE held a => 1
		AUTH app x => OK
		LOCK.RELEASE held a => (error) NOPERM No permissions to access a key`)
}

func TestEvents(t *testing.T) {
	s := commandtest.NewStage(t, sorrel.Options{})
	require.Equal(t, "new set expire expire expire del", s.Events(`
		EVAL return(redis.call('LOCK.ACQUIRE','k','a',9)==redis.call('LOCK.ACQUIRE','k','a',9)) 0 => 1
		LOCK.ACQUIRE k b 9 => (nil)
		LOCK.EXTEND k a 9 => 1
		LOCK.RELEASE k a => 1`))
}

func TestNothingBlocksInATransaction(t *testing.T) {
	s := commandtest.NewStage(t, sorrel.Options{})
	acquire(t, s, "k", "a")
	s.Converse(`
		MULTI => OK
		LOCK.ACQUIRE k b 1 WAIT 0 => QUEUED
		EXEC => [(nil)]
		EVAL return(redis.call('LOCK.ACQUIRE',KEYS[1],'b',1,'WAIT',0)) 1 k => (nil)`)
}

func TestWaitersAreServedInOrder(t *testing.T) {
	s := commandtest.NewStage(t, sorrel.Options{})
	last := acquire(t, s, "k", "holder")
	handOvers := []func(){
		func() { s.Converse("LOCK.RELEASE k holder => 1") },
		func() { s.Converse("DEL k => 1") },
		func() { s.Advance(101) },
		func() { s.Converse("PEXPIRE k 1 => 1"); s.Advance(2) },
		func() { s.Converse("RENAME k other => OK") },
		func() { s.Converse("FLUSHALL => OK") },
		func() { s.Converse("DELMATCH k* => 1") },
		func() { s.Converse("EVAL return(redis.call('LOCK.RELEASE','k','w6')) 0 => 1") },
		func() {
			s.Converse(`
				MULTI => OK
				DEL k => QUEUED
				LOCK.ACQUIRE k newcomer 100 => QUEUED
				EXEC => [1, (nil)]`)
		},
	}
	var waiters []commandtest.Client
	for i := range handOvers {
		waiters = append(waiters, s.Block(i, fmt.Sprintf("LOCK.ACQUIRE k w%d 100 WAIT 0", i)))
	}
	for i, handOver := range handOvers {
		handOver()
		token := tokenIn(t, waiters[i].Next())
		require.Greater(t, token, last)
		last = token
		s.Converse(fmt.Sprintf("GET k => \"w%d\"\nPTTL k => 100", i))
	}
}

func TestANewcomerDoesNotJumpTheQueueAtExpiry(t *testing.T) {
	s := commandtest.NewStage(t, sorrel.Options{})
	waiter := commandtest.Dial(t, s.Addr())
	s.Converse("SET k first PX 10 => OK")
	for i := range 50 {
		waiter.Send(fmt.Sprintf("LOCK.ACQUIRE k w%d 10 WAIT 0", i))
		s.AwaitBlocked(1)
		const tries = 50
		for range tries {
			s.Queue("LOCK.ACQUIRE", "k", "newcomer", "10")
		}
		require.NoError(t, s.Flush())
		s.Advance(11)
		for range tries {
			require.True(t, s.Next().Nil)
		}
		tokenIn(t, waiter.Next())
	}
}

func TestThoseWhoGiveUpArePassedOver(t *testing.T) {
	s := commandtest.NewStage(t, sorrel.Options{})
	s.Converse("SET k holder PX 100 => OK")
	impatient := s.Block(0, "LOCK.ACQUIRE k impatient 100 WAIT 50")
	gone := s.Block(1, "LOCK.ACQUIRE k gone 100 WAIT 0")
	patient := s.Block(2, "LOCK.ACQUIRE k patient 100 WAIT 0")
	require.NoError(t, gone.Close())
	s.Advance(101)
	if reply := impatient.Next(); !reply.Nil { // its time and the lease ended together
		s.Converse("LOCK.RELEASE k impatient => 1")
	}
	tokenIn(t, patient.Next())

	late := s.Block(0, "LOCK.ACQUIRE k late 100 WAIT 50")
	s.Advance(50)
	require.Equal(t, "(nil)", late.Next().String())
}

func TestOneHolderAtATimeAmongAHundred(t *testing.T) {
	const clients, turns, lease = 100, 5, 1000
	s := commandtest.NewStage(t, sorrel.Options{})
	var holders, lastToken atomic.Int64
	var all sync.WaitGroup
	for client := range clients {
		all.Go(func() {
			c, random := commandtest.Dial(t, s.Addr()), rand.New(rand.NewPCG(1, uint64(client)))
			for turn := range turns {
				owner := fmt.Sprint(client, ":", turn)
				token := tokenIn(t, c.Ask(strings.Fields(fmt.Sprintf("LOCK.ACQUIRE k %s %d WAIT 0", owner, lease))...))
				assert.EqualValues(t, 1, holders.Add(1))
				assert.Greater(t, token, lastToken.Swap(token))
				assert.Equal(t, owner, c.Ask("GET", "k").Text)
				if holders.Add(-1); random.IntN(10) > 0 {
					c.Converse("LOCK.RELEASE k " + owner + " => 1")
					continue
				}
				assert.NoError(t, c.Close())
				s.Advance(lease + 1)
				c = commandtest.Dial(t, s.Addr())
			}
		})
	}
	all.Wait()
	s.Converse("DBSIZE => 0")
}
