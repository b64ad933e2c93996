package keyspace_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/keyspace"
)

func TestKeyGoesUnreadJustAfterItsDeadline(t *testing.T) {
	f := newFixture(t)
	f.newWorker().set("v", f.in(time.Second), "k")
	f.clock.Advance(time.Second)
	require.Equal(t, 1, f.Summarize(0).Keys)
	f.clock.Advance(time.Millisecond)
	require.Zero(t, f.Summarize(0).Keys)
	require.EqualValues(t, 1, f.Expired())
}

// A holder holds the keyspace when it hears of a change.
type holder struct{ *keyspace.Keyspace }

func (h holder) Changed([]keyspace.Change, journal.Offset) { h.SetHeld(true) }
func (holder) Flushed(journal.Offset)                      {}

func TestASweepThatAHoldStopsGoesOnAfterIt(t *testing.T) {
	const keys = 100_000 // more than one round of the shards removes
	f := newFixture(t)
	f.newWorker().set("v", f.in(time.Second), numbered("k", keys)...)
	f.Listen(holder{f.Keyspace})
	f.clock.Advance(2 * time.Second)
	require.NotZero(t, f.Summarize(0).Keys)
	f.Listen(nil)
	f.SetHeld(false)
	f.clock.Advance(time.Millisecond)
	require.Zero(t, f.Summarize(0).Keys)
}

func TestKeysGoOnTimeAmongLongLivedOnes(t *testing.T) {
	const lasting, brief, lastTick = 20_000, 30_000, 100
	f := newFixture(t)
	w := f.newWorker()
	random := rand.New(rand.NewPCG(1, 2))
	w.set("v", f.in(time.Hour), numbered("lasting", lasting)...)

	// Each deadline is set twice, so that about half move later and half earlier.
	var dueAt [lastTick + 1]int
	for _, name := range numbered("brief", brief) {
		var tick int
		for range 2 {
			tick = 1 + random.IntN(lastTick)
			w.set("v", f.in(time.Duration(tick)*time.Millisecond), name)
		}
		dueAt[tick]++
	}
	w.set("v", keyspace.NoExpiry, numbered("permanent", lasting)...)

	want := 2*lasting + brief
	for tick, due := range dueAt {
		f.clock.Advance(time.Millisecond)
		want -= due
		require.Equal(t, want, f.Summarize(0).Keys, "after tick %d", tick)
	}
	f.clock.Advance(time.Hour)
	require.Equal(t, keyspace.Summary{Keys: lasting}, f.Summarize(0))
	require.EqualValues(t, lasting+brief, f.Expired())
}

func TestSweeperMissesNoKeyThatIsWrittenMeanwhile(t *testing.T) {
	f := newFixture(t)
	names := numbered("key", 20_000)
	written := inBackground(func() {
		w := f.newWorker()
		for i, name := range names {
			w.DB = i % databases
			w.set("v", f.in(time.Duration(1+i%50)*time.Millisecond), name)
			if i%100 == 0 {
				w.begin(true)
				w.Swap(0, 1)
				w.End()
			}
		}
	})
	for !isClosed(written) {
		f.clock.Advance(time.Millisecond)
	}
	f.clock.Advance(time.Second)
	for db := range databases {
		require.Zero(t, f.Summarize(db))
	}
}
