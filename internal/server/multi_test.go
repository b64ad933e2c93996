package server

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

	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/resptest"
)

// exec runs commands as a transaction, and returns EXEC's reply. Any goroutine may call it.
func (c testConn) exec(commands ...string) resptest.Reply {
	requests := [][]string{{"MULTI"}}
	for _, command := range commands {
		requests = append(requests, strings.Fields(command))
	}
	replies, err := c.Pipeline(append(requests, []string{"EXEC"}))
	if !assert.NoError(c.t, err) {
		return resptest.Reply{}
	}
	return replies[len(replies)-1]
}

func TestWaitersAreServedOnceATransactionIsOver(t *testing.T) {
	withServer(t, func(f *fixture, c testConn) {
		for _, last := range []string{"EXISTS none", "SORT none BY *"} { // with declared keys, and open-ended
			mover, popper := f.block("BLMOVE q moved LEFT LEFT 0"), f.block("BLPOP moved 0")
			c.exec("RPUSH q gone", "DEL q", last)
			mover.stillWaits()
			require.Equal(t, "2", c.exec("RPUSH q first", "LPUSH q second", "LLEN q", last).Elems[2].String())
			c.runs("LLEN q => 1", "DEL q moved => 1")
			mover.gets(`"second"`)
			popper.gets(`["moved", "second"]`)
		}
	})
}

func TestFlashSaleByWatchSellsExactlyItsStock(t *testing.T) {
	t.Parallel()
	const buyers = 1000
	f := start(t, Options{})
	f.dial().runs("SET stock 5 => OK")
	var sold atomic.Int64
	var running sync.WaitGroup
	opening := make(chan struct{})
	for id := range buyers {
		c := f.dial()
		running.Go(func() {
			for <-opening; ; {
				replies, err := c.Pipeline([][]string{{"WATCH", "stock"}, {"GET", "stock"}})
				if !assert.NoError(t, err) || replies[1].Text == "0" {
					return
				}
				if !c.exec("DECR stock", fmt.Sprint("SADD winners ", id)).Nil {
					sold.Add(1)
					return
				}
			}
		})
	}
	close(opening)
	running.Wait()
	require.EqualValues(t, 5, sold.Load())
	f.dial().runs(`GET stock => "0"`, "SCARD winners => 5")
}

func TestTransfersByMultiKeepTheirTotal(t *testing.T) {
	t.Parallel()
	const accounts, clients, rounds = 12, 6, 150
	f := start(t, Options{})
	setUp, audit := f.dial(), make([]string, accounts)
	for i := range accounts {
		setUp.runs(fmt.Sprintf("SET account%d 0 => OK", i), fmt.Sprintf("RPUSH all %d => %d", i, i+1))
		audit[i] = fmt.Sprint("GET account", i)
	}
	// In the middle of a transfer, these make it stay as it is, go open-ended, take everything, or become a job.
	interludes := []string{"PING", "SORT_RO all BY account*", "DBSIZE", "CLIENT ID", fmt.Sprint("SETRANGE pad ", keyspace.LongJob, " x"), "DEL pad"}
	var running sync.WaitGroup
	for id := range clients {
		c, random := f.dial(), rand.New(rand.NewPCG(1, uint64(id)))
		interlude := func() string { return interludes[random.IntN(len(interludes))] }
		running.Go(func() {
			for range rounds {
				c.exec(fmt.Sprint("DECR account", random.IntN(accounts)), interlude(), interlude(), fmt.Sprint("INCR account", random.IntN(accounts)))
				assert.Zero(t, sumOf(c.exec(audit...)))
				assert.Zero(t, sumOf(c.exec("SORT_RO all GET account*").Elems[0]))
			}
		})
	}
	running.Wait()
}

func sumOf(balances resptest.Reply) (sum int) {
	for _, balance := range balances.Elems {
		n, _ := strconv.Atoi(balance.Text)
		sum += n
	}
	return sum
}

func TestTransactionsAreReplayed(t *testing.T) {
	t.Parallel()
	requireSameReplay(t, Options{}, func(random *rand.Rand) []string {
		switch random.IntN(8) {
		case 0:
			return []string{"MULTI"}
		case 1, 2:
			return []string{"EXEC"}
		}
		return randomWrite(random)
	})
}

func TestQueuedCommandsCountTowardsTheInputLimit(t *testing.T) {
	withServer(t, func(f *fixture, c testConn) {
		c.runs("MULTI => OK")
		for range 10 {
			c.expect("QUEUED", "SET", "k", strings.Repeat("x", 100_000))
		}
		c.send("SET", "k", strings.Repeat("x", 100_000))
		c.expectClosed()
		f.dial().runs("EXISTS k => 0")
	}, "client-query-buffer-limit 1mb")
}
