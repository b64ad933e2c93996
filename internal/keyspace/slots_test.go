package keyspace_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/slot"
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
	require.Equal(t, keyspace.Summary{Keys: len(others)}, f.Summarize(0))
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
