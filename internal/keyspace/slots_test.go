package keyspace_test

import (
	"bufio"
	"bytes"
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/rdb/load"
	"github.com/sorrel-db/sorrel/internal/slot"
	"github.com/sorrel-db/sorrel/internal/snapshot"
	"github.com/sorrel-db/sorrel/internal/value"
)

func slotOf(name string) slot.Slot { return slot.Of([]byte(name)) }

func (w *worker) inSlot(s slot.Slot) (names []string) {
	defer w.End()
	w.begin(false)
	for cursor := keyspace.Cursor(0); ; {
		if cursor = w.ScanSlot(s, cursor, 7, func(name []byte, _ value.Kind) { names = append(names, string(name)) }); cursor == 0 {
			if w.SlotSize(s) != len(names) {
				panic("the slot's size is not that of its list")
			}
			return names
		}
	}
}

func TestASlotIsListedHiddenAndDroppedAlone(t *testing.T) {
	f := newFixture(t, slotted)
	w, tagged, others := f.newWorker(), numbered("{a}", 500), numbered("other", 2000)
	others = slices.DeleteFunc(others, func(name string) bool { return slotOf(name) == slotOf("a") })
	a := slot.SetOf(slotOf("a"))
	w.set("v", f.in(time.Minute), tagged...)
	w.set("v", keyspace.NoExpiry, others...)
	require.ElementsMatch(t, tagged, w.inSlot(slotOf("a")))

	f.SetHidden(a)
	w.set("v", keyspace.NoExpiry, "{a}late")
	f.clock.Advance(time.Hour)
	require.Empty(t, w.inSlot(slotOf("a")))
	require.ElementsMatch(t, others, w.scanAll(100))
	require.Equal(t, keyspace.Summary{Keys: len(others), Hidden: len(tagged) + 1}, f.Summarize(0))
	require.Zero(t, f.Expired())

	f.SetHidden(slot.Set{})
	f.clock.Advance(time.Millisecond)
	require.Equal(t, []string{"{a}late"}, w.inSlot(slotOf("a")))

	var watch keyspace.Watch
	w.Watch(&watch, w.begin(false, "{a}late")[0])
	w.End()
	f.WhileSlotsIdle(a, func(tx *keyspace.Tx) { require.Equal(t, 1, tx.DropSlots(a)) })
	require.True(t, watch.Broken())
	require.Equal(t, []string{""}, w.get("{a}late"))
	require.Equal(t, len(others), w.size())
}

func TestHoldingSlotsWaitsOnlyForTheirJobs(t *testing.T) {
	f := newFixture(t, slotted)
	job, holder := f.newWorker(), f.newWorker()
	job.begin(true, "a")
	job.StepAside()
	f.WhileSlotsIdle(slot.SetOf(slotOf("a")).Complement(), func(*keyspace.Tx) {})

	held := make(chan struct{})
	go func() {
		defer close(held)
		holder.begin(false)
		holder.HoldSlots(slot.SetOf(slotOf("a")))
		holder.End()
	}()
	<-holder.left
	job.End()
	<-held
}

// Nearly all keys are in one slot, and the rest are spread thinly.
func TestKeysAreDrawnFairlyFromUnevenSlots(t *testing.T) {
	f := newFixture(t, slotted)
	w, crowded, scattered := f.newWorker(), numbered("{a}", 9000), numbered("other", 1000)
	defer w.Drain()
	f.SetUsagePolicy(keyspace.UsagePolicy{Ranking: keyspace.LeastRecentlyUsed, Samples: 5})
	w.set(strings.Repeat("v", 200), keyspace.NoExpiry, slices.Concat(crowded, scattered)...)

	fromCrowd := 0
	for range 1000 {
		w.begin(false)
		if name, _ := w.RandomKey(); name[0] == '{' {
			fromCrowd++
		}
		w.End()
	}
	require.InDelta(t, 900, fromCrowd, 60)

	f.clock.Advance(time.Minute)
	w.get(scattered...)
	f.SetMemoryLimit(f.heap.Used() * 2 / 3)
	f.EnforceLimit()
	require.Less(t, w.surviving(crowded), 7000)
	require.Greater(t, w.surviving(scattered), 950)
}

func TestASnapshotOfSlotsKeepsWhatChangesAfterItsCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, loaded := newFixture(t, slotted), newFixture(t, slotted)
		w, names := f.newWorker(), slices.Concat(numbered("{a}", 100), numbered("key", 200))
		defer w.Drain()
		anySlots := rapid.Custom(func(t *rapid.T) slot.Set {
			first := rapid.Uint16Range(0, slot.Count-1).Draw(t, "first")
			return slot.FromRanges(slot.Range{First: slot.Slot(first), Last: slot.Slot(rapid.Uint16Range(first, slot.Count-1).Draw(t, "last"))})
		})
		w.set("old", f.in(time.Hour), names...)
		wanted := anySlots.Draw(t, "wanted")
		f.SetHidden(anySlots.Draw(t, "hidden"))
		s, err := snapshot.Begin(f.Keyspace, snapshot.Options{Slots: wanted})
		require.NoError(t, err)
		defer s.Close()
		for range rapid.IntRange(0, 4).Draw(t, "changes") {
			dropped := anySlots.Draw(t, "dropped")
			w.set("new", keyspace.NoExpiry, names[rapid.IntRange(0, len(names)-1).Draw(t, "from"):]...)
			f.WhileSlotsIdle(dropped, func(tx *keyspace.Tx) { tx.DropSlots(dropped) })
		}
		if rapid.Bool().Draw(t, "flush") {
			w.flush(keyspace.FlushSync)
		}

		var file bytes.Buffer
		_, err = s.WriteTo(context.Background(), &file)
		require.NoError(t, err)
		_, err = load.Load(context.Background(), bufio.NewReader(&file), loaded.Keyspace, load.Options{})
		require.NoError(t, err)
		reader, want := loaded.newWorker(), slices.DeleteFunc(names, func(name string) bool { return !wanted.Has(slotOf(name)) })
		defer reader.Drain()
		require.ElementsMatch(t, want, reader.scanAll(50))
		require.NotContains(t, reader.get(want...), "new")
		loaded.clock.Advance(2 * time.Hour)
		require.Zero(t, reader.size())
	})
}
