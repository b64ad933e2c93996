package keyspace_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/keyspace"
)

const (
	// manyKeys is enough for a transaction to start as a job, and to meet every shard.
	manyKeys = 5000
	patience = 20 * time.Second
)

func inBackground(work func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	return done
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

func await(t *testing.T, signal <-chan struct{}, what string) {
	t.Helper()
	select {
	case <-signal:
	case <-time.After(patience):
		t.Fatal("timed out waiting for", what)
	}
}

// startJob returns a worker in the middle of a job on the key "pinned".
func startJob(t *testing.T, f *fixture, writes bool) (*worker, keyspace.Key) {
	t.Helper()
	w := f.newWorker()
	k := w.begin(writes, "pinned")[0]
	w.Spend(keyspace.LongJob)
	require.Empty(t, w.left, "a short transaction stays on its loop")
	w.Spend(1)
	require.Len(t, w.left, 1)
	return w, k
}

func TestJobLetsOtherKeysOfItsShardGoOn(t *testing.T) {
	f := newFixture(t)
	job, k := startJob(t, f, true)
	job.SetString(k, []byte("half"), keyspace.NoExpiry)

	other, names := f.newWorker(), numbered("other", manyKeys)
	await(t, inBackground(func() {
		for _, name := range names {
			other.set("v", f.in(time.Hour), name)
		}
	}), "writes to other keys")
	require.Empty(t, other.left)
	await(t, inBackground(func() { other.get(names...) }), "a job on other keys")

	job.SetString(k, []byte("whole"), keyspace.NoExpiry)
	job.End()
	require.Equal(t, []string{"whole"}, other.get("pinned"))
	require.Equal(t, manyKeys+1, other.size())
}

func TestWhoNeedsAPinnedKeyWaitsOffTheLoop(t *testing.T) {
	for name, c := range map[string]struct {
		work func(*worker) any
		want any
	}{
		"one key":   {func(w *worker) any { return w.get("pinned") }, []string{"whole"}},
		"two keys":  {func(w *worker) any { return w.get("other", "pinned") }, []string{"", "whole"}},
		"many keys": {func(w *worker) any { return w.get(append(numbered("other", manyKeys), "pinned")...)[manyKeys] }, "whole"},
		"size":      {func(w *worker) any { return w.size() }, 1},
		"scan":      {func(w *worker) any { return w.scanAll(10) }, []string{"pinned"}},
		"flush":     {func(w *worker) any { w.flush(keyspace.FlushSync); return w.get("pinned") }, []string{""}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			job, k := startJob(t, f, true)
			waiter := f.newWorker()
			var got any
			done := inBackground(func() { got = c.work(waiter) })
			await(t, waiter.left, "the waiter to leave its loop")

			await(t, inBackground(func() { f.newWorker().get(numbered("other", manyKeys)...) }), "the shards, which the waiter must not hold")
			require.False(t, isClosed(done))
			job.SetString(k, []byte("whole"), keyspace.NoExpiry)
			job.End()
			await(t, done, "the waiter")
			require.Equal(t, c.want, got)
		})
	}
}

func TestReadingJobHoldsUpAFlushButNotACount(t *testing.T) {
	f := newFixture(t)
	other := f.newWorker()
	other.set("value", keyspace.NoExpiry, "pinned")
	job, k := startJob(t, f, false)
	borrowed, _, err := job.String(k)
	require.NoError(t, err)

	require.Equal(t, 1, other.size())
	require.Equal(t, []string{"pinned"}, other.scanAll(10))
	require.Empty(t, other.left)

	flushed := inBackground(func() { other.flush(keyspace.FlushSync) })
	await(t, other.left, "the flush to leave its loop")
	require.Equal(t, "value", string(borrowed))
	require.False(t, isClosed(flushed))
	job.End()
	await(t, flushed, "the flush")
	require.Zero(t, other.size())
}

func TestSweeperLeavesAPinnedKeyUntilItsJobEnds(t *testing.T) {
	f := newFixture(t)
	f.newWorker().set("value", f.in(time.Second), append(numbered("other", manyKeys), "pinned")...)
	job, k := startJob(t, f, false)

	f.clock.Advance(time.Minute)
	require.Equal(t, 1, f.Summarize(0).Keys)
	value, _, err := job.String(k)
	require.NoError(t, err)
	require.Equal(t, "value", string(value), "the job keeps its own reading of the clock")

	job.End()
	f.clock.Advance(time.Millisecond)
	require.Zero(t, f.Summarize(0).Keys)
}

func TestAbandonedJobReleasesItsKeys(t *testing.T) {
	f := newFixture(t)
	job, _ := startJob(t, f, true)
	require.True(t, job.Abandon())
	await(t, inBackground(func() { f.newWorker().get("pinned") }), "the key")
}

// Writers name the shared keys in opposite orders, among few keys or many, and readers must never see two values.
func TestOverlappingTransactionsAreAtomic(t *testing.T) {
	f := newFixture(t)
	shared := numbered("shared", 8)
	var workers sync.WaitGroup
	for id, c := range []struct{ extraKeys, rounds int }{{0, 2000}, {0, 2000}, {500, 60}, {500, 60}, {manyKeys, 10}, {manyKeys, 10}} {
		names := slices.Concat(shared[:4], numbered("extra", c.extraKeys), shared[4:])
		if id%2 == 1 {
			slices.Reverse(names)
		}
		workers.Go(func() {
			w := f.newWorker()
			for round := range c.rounds {
				w.set(fmt.Sprint(id, "-", round), keyspace.NoExpiry, names...)
				values := w.get(names...)
				if !assert.Len(t, slices.Compact(slices.Concat(values[:4], values[len(values)-4:])), 1) {
					return
				}
			}
		})
	}
	await(t, inBackground(workers.Wait), "the transactions")
	require.Equal(t, len(shared)+manyKeys, f.newWorker().size())
}
