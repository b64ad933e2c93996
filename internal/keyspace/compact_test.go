package keyspace_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/keyspace"
)

func (w *worker) delete(name string) {
	defer w.End()
	w.Delete(w.begin(true, name)[0])
}

func TestCompactionFreesSparseSlabsWhileKeysChange(t *testing.T) {
	t.Parallel()
	const keys = 20_000
	f, random := newFixture(t), rand.New(rand.NewPCG(1, 2))
	w := f.newWorker()
	defer w.Drain()
	want := map[string]string{}
	set := func(name string) {
		want[name] = name + strings.Repeat("v", []int{100, 100, 100, 300, 3000}[random.IntN(5)])
		w.set(want[name], f.in(time.Hour), name)
	}
	for i := range keys {
		set(fmt.Sprint("key", i))
	}
	for name := range want {
		if random.IntN(10) > 0 {
			w.delete(name)
			delete(want, name)
		}
	}
	w.Drain()
	before := f.Reclaimable()
	require.Greater(t, before, 4*f.heap.Used())

	for f.Compact() {
		set(fmt.Sprint("key", random.IntN(keys)))
	}
	require.Less(t, f.heap.Slack().Spare, before/20)
	for f.heap.TrimTo(0) {
	}
	slack := f.heap.Slack()
	require.InEpsilon(t, f.heap.Used()+slack.Spare+slack.Remnant, f.heap.Resident(), 0.01)
	for name, value := range want {
		require.Equal(t, []string{value}, w.get(name))
	}
	f.clock.Advance(2 * time.Hour)
	require.Eventually(t, func() bool { return w.size() == 0 }, 10*time.Second, time.Millisecond, "the deadlines were moved too")
}

func TestCompactionLeavesLentStringsWhereTheyAre(t *testing.T) {
	t.Parallel()
	const keys, kept = 400, 10
	f := newFixture(t)
	w := f.newWorker()
	defer w.Drain()
	valueOf := func(i int) string { return fmt.Sprintf("%9000d", i) } // lendable, and in a slab
	for i := range keys {
		w.set(valueOf(i), keyspace.NoExpiry, fmt.Sprint(i))
	}
	loans := map[int]buffer.Chunk{}
	for i := range keys {
		if i%kept > 0 {
			w.delete(fmt.Sprint(i))
			continue
		}
		loans[i] = w.Lend(w.begin(false, fmt.Sprint(i))[0])
		w.End()
	}
	w.Drain()
	require.Greater(t, f.Reclaimable(), f.heap.Used())
	for f.Compact() {
		runtime.Gosched()
	}
	for i := range keys {
		w.set(valueOf(-1), keyspace.NoExpiry, fmt.Sprint(i))
	}
	pool := buffer.NewPool(f.heap)
	for i, loan := range loans {
		require.Equal(t, valueOf(i), string(loan.Bytes))
		pool.Put(&loan)
	}
	require.Zero(t, f.heap.Bequeathed())
}

func TestLimitBoundsTheHeapWhenValuesChangeSize(t *testing.T) {
	t.Parallel()
	const limit = 16 << 20
	f := newFixture(t)
	w := f.newWorker()
	defer w.Drain()
	f.SetUsagePolicy(keyspace.UsagePolicy{Ranking: keyspace.AtRandom})
	f.SetMemoryLimit(limit)
	for _, size := range []int{1000, 5000, 100_000, 700} {
		value := strings.Repeat("v", size)
		for i := range 3 * limit / 2 / size {
			if require.True(t, w.MakeRoom()); i%1000 == 0 {
				f.EnforceLimit()
			}
			w.set(value, keyspace.NoExpiry, fmt.Sprint(size, ":", i))
			if resident := f.heap.Resident(); resident > limit+4<<20 {
				t.Fatalf("%d bytes are resident after %d values of %d: %d used, %+v", resident, i, size, f.heap.Used(), f.heap.Slack())
			}
		}
		require.Greater(t, f.heap.Used(), int64(limit*3/4))
	}
}

func TestGapsThatOpenBehindAPassAreWorthAnother(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.newWorker()
	fill := func(prefix string, size int) {
		w.set(strings.Repeat("v", size), keyspace.NoExpiry, numbered(prefix, 2000)...)
	}
	thin := func(prefix string, kept int) {
		for i, name := range numbered(prefix, 2000) {
			if i%kept > 0 {
				w.delete(name)
			}
		}
		w.Drain()
	}
	fill("old", 1000)
	thin("old", 4)
	require.True(t, f.Compact())
	fill("new", 1000) // these close the gaps, so the pass frees nothing
	for f.Compact() {
		runtime.Gosched()
	}
	fill("other", 1800)
	thin("other", 2)
	require.Greater(t, f.heap.Slack().Spare, int64(1<<20))
	require.Equal(t, f.heap.Slack().Spare, f.Reclaimable())
}
