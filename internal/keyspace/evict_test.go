package keyspace_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/keyspace"
)

const groupSize = 2000

func group(prefix string) (names []string) {
	for i := range groupSize {
		names = append(names, fmt.Sprint(prefix, i))
	}
	return names
}

// surviving counts the keys that exist.
func (w *worker) surviving(names []string) int {
	return len(slices.DeleteFunc(w.get(names...), func(value string) bool { return value == "" }))
}

func TestEachRankingEvictsItsOwnKindFirst(t *testing.T) {
	t.Parallel()
	worse, better, value := group("worse"), group("better"), strings.Repeat("v", 200)
	alike := func(w *worker) { w.set(value, keyspace.NoExpiry, slices.Concat(worse, better)...) }
	for name, test := range map[string]struct {
		policy keyspace.UsagePolicy
		setUp  func(*worker)
	}{
		"used longer ago": {keyspace.UsagePolicy{Ranking: keyspace.LeastRecentlyUsed}, func(w *worker) {
			alike(w)
			w.get(worse...)
			w.f.clock.Advance(time.Minute)
			w.get(better...)
		}},
		"never used again": {keyspace.UsagePolicy{Ranking: keyspace.LeastRecentlyUsed}, func(w *worker) {
			alike(w)
			w.get(better...)
		}},
		"changed longer ago": {keyspace.UsagePolicy{Ranking: keyspace.LeastRecentlyModified}, func(w *worker) {
			alike(w)
			w.f.clock.Advance(time.Minute)
			w.set(value, keyspace.NoExpiry, better...)
			w.f.clock.Advance(time.Minute)
			w.get(worse...)
		}},
		"used less often": {keyspace.UsagePolicy{Ranking: keyspace.LeastFrequentlyUsed}, func(w *worker) {
			alike(w)
			w.get(better...)
			w.get(better...)
			w.get(worse...)
		}},
		"expiring sooner": {keyspace.UsagePolicy{Ranking: keyspace.SoonestToExpire, VolatileOnly: true}, func(w *worker) {
			w.set(value, w.f.in(time.Hour), worse...)
			w.set(value, w.f.in(2*time.Hour), better...)
		}},
		"with a deadline": {keyspace.UsagePolicy{Ranking: keyspace.AtRandom, VolatileOnly: true}, func(w *worker) {
			w.set(value, w.f.in(time.Hour), worse...)
			w.set(value, keyspace.NoExpiry, better...)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			w := f.newWorker()
			defer w.Drain()
			test.policy.Samples = 5
			f.SetUsagePolicy(test.policy)
			test.setUp(w)
			w.Drain()
			limit := f.heap.Used() * 3 / 4
			f.SetMemoryLimit(limit)
			f.EnforceLimit()
			require.LessOrEqual(t, f.heap.Used(), limit)
			require.InDelta(t, groupSize/3, w.surviving(worse), groupSize/5, "the tables take a share of the memory")
			require.Equal(t, groupSize, w.surviving(better))
		})
	}
}

func TestMakeRoomFailsOnlyWhenNothingMayGo(t *testing.T) {
	f := newFixture(t)
	w := f.newWorker()
	defer w.Drain()
	f.SetUsagePolicy(keyspace.UsagePolicy{Ranking: keyspace.LeastRecentlyUsed, VolatileOnly: true, Samples: 5})
	w.set("v", keyspace.NoExpiry, group("lasting")...)
	f.SetMemoryLimit(f.heap.Used() + 100_000)
	f.EnforceLimit()

	w.set(strings.Repeat("v", 200_000), f.in(time.Hour), "one among many")
	require.True(t, w.MakeRoom())
	require.EqualValues(t, 1, f.Evicted())
	w.set(strings.Repeat("v", 200_000), keyspace.NoExpiry, "lasting too")
	require.False(t, w.MakeRoom())
	require.Equal(t, groupSize+1, w.size())
}

func TestEvictionSparesPinnedKeys(t *testing.T) {
	f := newFixture(t)
	f.SetUsagePolicy(keyspace.UsagePolicy{Ranking: keyspace.LeastRecentlyUsed, Samples: 5})
	w := f.newWorker()
	defer w.Drain()
	w.set("v", keyspace.NoExpiry, "pinned", "other")
	job, _ := startJob(t, f, true)
	defer job.Drain()
	f.SetMemoryLimit(1)
	f.EnforceLimit()
	require.True(t, w.MakeRoom(), "the job may be about to free the memory")
	job.End()
	require.Equal(t, []string{"v", ""}, w.get("pinned", "other"))
}

func TestEvictionFindsRareVolatileKeys(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.newWorker()
	defer w.Drain()
	f.SetUsagePolicy(keyspace.UsagePolicy{Ranking: keyspace.LeastRecentlyUsed, VolatileOnly: true, Samples: 5})
	const groups, rare = 15, 50
	for i := range groups {
		w.set("v", keyspace.NoExpiry, group(fmt.Sprint(i, "lasting"))...)
	}
	stale := group("stale")
	w.set("v", f.in(time.Hour), stale...)
	w.set("v", keyspace.NoExpiry, stale...) // their bounds stay in the index
	w.set(strings.Repeat("v", 100_000), f.in(time.Hour), group("rare")[:rare]...)

	f.SetMemoryLimit(f.heap.Used() - rare/2*100_000)
	f.EnforceLimit()
	require.InDelta(t, rare/2, f.Evicted(), 2)
	f.clock.Advance(2 * time.Hour)
	require.Eventually(t, func() bool { return w.size() == (groups+1)*groupSize }, 10*time.Second, time.Millisecond, "the rest still expire")
}

func TestJournalledEvictionLeaksNothing(t *testing.T) {
	t.Parallel()
	var j *journal.Journal
	f := newFixture(t, func(opts *keyspace.Options) {
		j = journal.New(buffer.NewPool(opts.Heap), 1<<30)
		opts.Journal = j
	})
	w := f.newWorker()
	w.set("value", keyspace.NoExpiry, group("key")...)
	w.Drain()
	f.StartRecording()
	f.SetUsagePolicy(keyspace.UsagePolicy{Ranking: keyspace.AtRandom})
	f.SetMemoryLimit(1)
	f.EnforceLimit()
	require.Positive(t, j.End())
	j.Close()
	j.Rest()
	require.Less(t, f.heap.Used(), int64(buffer.ChunkSize))
}
