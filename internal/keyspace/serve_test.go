package keyspace_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/keyspace"
)

// A sleeper is a waiter whose wake-ups can be awaited.
type sleeper struct {
	keyspace.Waiter
	woken chan struct{}
}

// enqueue starts a wait on the first so many of some keys.
func (w *worker) enqueue(s *sleeper, watched int, names ...string) {
	defer w.End()
	s.Keys, s.Watched, s.woken = w.begin(true, names...), watched, make(chan struct{}, 8)
	s.Wake = func() { s.woken <- struct{}{} }
	w.Enqueue(&s.Waiter)
}

func TestWaiterThatAWritePassedByIsRetried(t *testing.T) {
	f := newFixture(t)
	first, second := f.newWorker(), f.newWorker()
	var s sleeper
	s.Serve = func(tx *keyspace.Tx, key int) bool {
		if key == 0 {
			tx.Spend(keyspace.LongJob) // holds no shard, which the other key might share
			second.set("wanted", keyspace.NoExpiry, "b")
			require.False(t, s.Cancel(), "a waiter that is being served cannot be cancelled")
		}
		return key == 1
	}
	first.enqueue(&s, 2, "a", "b")
	first.set("unwanted", keyspace.NoExpiry, "a")
	await(t, s.woken, "the call to retry")
	require.False(t, s.Served())
	require.True(t, s.NeedsRetry())

	s.Serve = func(_ *keyspace.Tx, key int) bool { return key == 1 }
	first.Retry(&s.Waiter)
	require.True(t, s.Served())
	f.Withdraw(&s.Waiter)
	first.Drain()
	second.Drain()
}

func TestExpiryServesAWaiterThatAsksForMissingKeys(t *testing.T) {
	f := newFixture(t)
	w := f.newWorker()
	defer w.Drain()
	w.set("v", f.in(time.Second), "k")
	var s sleeper
	s.ServeMissing, s.Serve = true, func(tx *keyspace.Tx, key int) bool { return !tx.Exists(s.Keys[key]) }
	w.enqueue(&s, 1, "k")

	f.clock.Advance(2 * time.Second)
	await(t, s.woken, "the call to retry")
	require.True(t, s.NeedsRetry())
	w.Retry(&s.Waiter)
	require.True(t, s.Served())
	f.Withdraw(&s.Waiter)
}

func TestWriteWaitsForAJobOnAWaitersTarget(t *testing.T) {
	for _, waiters := range []int{1, 40} { // few enough to list their keys, and too many
		f := newFixture(t)
		w := f.newWorker()
		sleepers := make([]sleeper, waiters)
		for i := range sleepers {
			s, target := &sleepers[i], fmt.Sprint("target", i)
			if i == 0 {
				target = "pinned"
			}
			s.Serve = func(tx *keyspace.Tx, _ int) bool {
				tx.SetString(s.Keys[1], []byte("served"), keyspace.NoExpiry)
				return true
			}
			w.enqueue(s, 1, "queue", target)
		}
		job, pinned := startJob(t, f, true)
		done := inBackground(func() { w.set("v", keyspace.NoExpiry, "queue") })
		await(t, w.left, "the write to leave its loop")
		job.SetString(pinned, []byte("the job's"), keyspace.NoExpiry)
		job.End()
		await(t, done, "the write to end")

		require.Equal(t, []string{"served"}, w.get("pinned"))
		for i := range sleepers {
			require.True(t, sleepers[i].Served())
			f.Withdraw(&sleepers[i].Waiter)
		}
		job.Drain()
		w.Drain()
	}
}

func TestWriteThatRepeatsAKeyTriesItsWaitersOnce(t *testing.T) {
	f := newFixture(t)
	w := f.newWorker()
	defer w.Drain()
	var s sleeper
	tries := 0
	s.Serve = func(*keyspace.Tx, int) bool { tries++; return false }
	w.enqueue(&s, 1, "k")
	w.set("v", keyspace.NoExpiry, slices.Repeat([]string{"k", "other"}, 100)...)
	require.Equal(t, 1, tries)
	f.Withdraw(&s.Waiter)
}

func TestWithdrawalFromManyKeysDoesNotHoldUpItsCaller(t *testing.T) {
	f := newFixture(t)
	w := f.newWorker()
	defer w.Drain()
	var s sleeper
	names := numbered("key", 5000)
	w.enqueue(&s, len(names), names...)
	require.True(t, s.Cancel())

	w.begin(false)
	w.Size() // holds every shard
	defer w.End()
	await(t, inBackground(func() { f.Withdraw(&s.Waiter) }), "Withdraw to return")
}
