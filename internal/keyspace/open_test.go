package keyspace_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/keyspace"
)

// claim adds a key to an open-ended transaction.
func (w *worker) claim(name string) keyspace.Key {
	keys := []keyspace.Key{w.f.Key([]byte(name))}
	w.Claim(keys)
	return keys[0]
}

func TestClaimWaitsForAJobWithoutHoldingAShard(t *testing.T) {
	f := newFixture(t)
	job, pinned := startJob(t, f, true)
	job.SetString(pinned, []byte("half done"), keyspace.NoExpiry)

	w := f.newWorker()
	var seen string
	done := inBackground(func() {
		w.begin(false, "source")
		w.Roam()
		text, _, _ := w.String(w.claim("pinned"))
		seen = string(text)
		w.End()
	})
	await(t, w.left, "the transaction to leave its loop")
	await(t, inBackground(func() { f.Summarize(0) }), "a visit to every shard")
	job.SetString(pinned, []byte("done"), keyspace.NoExpiry)
	job.End()
	await(t, done, "the transaction to end")
	require.Equal(t, "done", seen)
	job.Drain()
	w.Drain()
}

// Writers move a token between accounts, and note in an index where it is. A reader
// that follows the index must find it there, whether either side holds locks or pins.
func TestClaimsSeeOneInstantUnderContention(t *testing.T) {
	const indexes, accounts, rounds = 3, 40, 400
	f := newFixture(t)
	account := func(index, n int) string { return fmt.Sprint("account:", index, ":", n) }
	move := func(w *worker, random *rand.Rand, index int) {
		names := []string{strconv.Itoa(index)}
		for n := range accounts {
			names = append(names, account(index, n))
		}
		keys, holder := w.begin(true, names...), 1+random.IntN(accounts)
		w.SetString(keys[0], keys[holder].Name, keyspace.NoExpiry)
		w.Spend(random.IntN(2) * keyspace.LongJob)
		for _, k := range keys[1:] {
			w.Delete(k)
		}
		w.SetString(keys[holder], []byte("token"), keyspace.NoExpiry)
		w.End()
	}
	follow := func(w *worker, random *rand.Rand, index keyspace.Key) {
		w.Roam()
		holder, _, _ := w.String(index)
		w.Spend(random.IntN(2) * keyspace.LongJob)
		w.claim(strconv.Itoa(random.IntN(indexes)))
		if random.IntN(8) == 0 {
			assert.Equal(t, 2*indexes, w.Size())
		}
		token, _, _ := w.String(w.claim(string(holder)))
		assert.Equal(t, "token", string(token))
	}
	first := f.newWorker()
	for index := range indexes {
		move(first, rand.New(rand.NewPCG(1, 1)), index)
	}
	first.Drain()

	var running sync.WaitGroup
	for id := range 2 * indexes {
		w, random, index := f.newWorker(), rand.New(rand.NewPCG(1, uint64(id))), id%indexes
		running.Go(func() {
			defer w.Drain()
			for range rounds {
				if random.IntN(2) == 0 {
					move(w, random, index)
					continue
				}
				k := w.begin(random.IntN(2) == 0, strconv.Itoa(index))[0]
				follow(w, random, k)
				w.End()
			}
		})
	}
	await(t, inBackground(running.Wait), "the workers, which may be deadlocked")
}

func TestOpenEndedJobLeavesNoPinBehind(t *testing.T) {
	f := newFixture(t)
	w := f.newWorker()
	sleepers := make([]sleeper, 40)
	for i := range sleepers {
		sleepers[i].Serve = func(*keyspace.Tx, int) bool { return false }
		w.enqueue(&sleepers[i], 1, "queue", fmt.Sprint("target", i))
	}
	w.begin(true, "queue")
	w.Spend(2 * keyspace.LongJob)
	w.Roam()
	w.claim("other")
	w.End()
	await(t, inBackground(func() { w.size() }), "a transaction that waits for all jobs")
	w.Drain()
}

func TestUncommittedGrowsWithClaimsAndEndsWithThem(t *testing.T) {
	w := newFixture(t).newWorker()
	w.begin(false)
	w.Roam()
	for _, name := range numbered("k", 1000) {
		w.claim(name)
	}
	require.Greater(t, w.Uncommitted(), 1000*32)
	w.End()
	w.begin(false)
	require.Zero(t, w.Uncommitted())
	w.End()
}

func TestTheSweeperLeavesWhatAnOpenEndedJobMayYetClaim(t *testing.T) {
	f := newFixture(t)
	w := f.newWorker()
	w.set("v", f.in(time.Second), "claimed", "unclaimed")
	w.begin(false)
	w.Roam()
	w.StepAside()
	f.clock.Advance(time.Minute)
	_, exists := w.Expiry(w.claim("claimed"))
	w.End()
	require.True(t, exists)

	f.clock.Advance(time.Millisecond)
	require.Zero(t, w.size())
}
