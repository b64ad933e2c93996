package keyspace_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/slot"
)

func TestSizeNeverShowsHalfOfATransaction(t *testing.T) {
	inBothLayouts(t, func(t *testing.T, layout func(*keyspace.Options)) {
		t.Helper()
		f, names := newFixture(t, layout), numbered("key", 5)
		reader, writer := f.newWorker(), f.newWorker()
		var writing sync.WaitGroup
		writing.Go(func() {
			for range 300 {
				writer.set("v", keyspace.NoExpiry, names...)
				writer.flush(keyspace.FlushSync)
			}
			writer.set("v", keyspace.NoExpiry, names...)
		})
		sizes := map[int]bool{}
		for range 3000 {
			sizes[reader.size()] = true
		}
		writing.Wait()
		require.Subset(t, map[int]bool{0: true, len(names): true}, sizes)
		require.Equal(t, len(names), reader.size())
	})
}

func TestSizeFollowsSlotsThatAreHiddenOrDropped(t *testing.T) {
	f := newFixture(t, slotted)
	w, slots := f.newWorker(), slot.SetOf(slot.Of([]byte("a")))
	w.set("v", keyspace.NoExpiry, "a", "b")
	require.Equal(t, 2, w.size())
	f.SetHidden(slots)
	require.Equal(t, 1, w.size())
	f.SetHidden(slot.Set{})
	require.Equal(t, 2, w.size())
	w.begin(true)
	w.DropSlots(slots)
	w.End()
	require.Equal(t, 1, w.size())
}

func TestAFlushOfFewKeysStaysOnItsLoopAndLeavesNothing(t *testing.T) {
	inBothLayouts(t, func(t *testing.T, layout func(*keyspace.Options)) {
		t.Helper()
		f := newFixture(t, layout)
		w := f.newWorker()
		w.set("v", f.in(time.Minute), numbered("key", 100)...)
		for _, k := range w.begin(true, numbered("key", 50)...) {
			w.Delete(k)
		}
		w.End()
		w.flush(keyspace.FlushSync)
		require.Empty(t, w.left)
		require.Zero(t, f.Summarize(0))
		w.Drain()
		require.Zero(t, f.heap.Used())

		w.set(strings.Repeat("v", 10_000), keyspace.NoExpiry, "long")
		w.flush(keyspace.FlushSync)
		w.Drain()
		require.Zero(t, f.heap.Used())
	})
}

func TestRandomKeysOfALargeDatabaseAreLiveAndSpread(t *testing.T) {
	const each, draws = 10_000, 2000
	f := newFixture(t)
	w := f.newWorker()
	f.SetHeld(true) // which keeps the sweeper away
	w.set("v", keyspace.NoExpiry, numbered("live", each)...)
	w.set("v", f.in(time.Second), numbered("gone", each)...)
	f.clock.Advance(time.Minute)
	drawn := map[string]bool{}
	for range draws {
		w.begin(false)
		name, _ := w.RandomKey()
		require.Contains(t, string(name), "live")
		drawn[string(name)] = true
		w.End()
	}
	require.Greater(t, len(drawn), draws*8/10)
}

func TestAKeyIsWatchedOnce(t *testing.T) {
	w, names := newFixture(t).newWorker(), numbered("key", 40)
	var watch keyspace.Watch
	add := func(names []string) {
		for _, k := range w.begin(false, names...) {
			w.Watch(&watch, k)
		}
		w.End()
	}
	for range 2 { // the second time with the first's links
		add(names[:20])
		add(names[:30])
		require.False(t, watch.Broken())
		w.set("v", keyspace.NoExpiry, names[25])
		require.True(t, watch.Broken())
		add(names)
		require.Equal(t, len(names), watch.Len())
		w.begin(false)
		w.Unwatch(&watch)
		w.End()
	}
}

func TestWideningHoldsAKeyUnlessAJobHasIt(t *testing.T) {
	f := newFixture(t)
	w, other, extra := f.newWorker(), f.newWorker(), f.Key([]byte("extra"))
	w.begin(true, "own")
	require.True(t, w.Widen(extra))
	w.StepAside() // which pins both

	other.begin(true, "third")
	require.False(t, other.Widen(extra))
	other.End()
	w.End()

	other.begin(true, "third")
	require.True(t, other.Widen(extra))
	other.End()
}
