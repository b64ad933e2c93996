package keyspace_test

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/value"
)

const databases = 3

var bySlot = flag.Bool("by-slot", false, "keep keys by slot in every test")

// inBothLayouts runs a test with keys by hash, and by slot.
func inBothLayouts(t *testing.T, test func(t *testing.T, layout func(*keyspace.Options))) {
	t.Helper()
	t.Run("by hash", func(t *testing.T) { test(t, func(*keyspace.Options) {}) })
	t.Run("by slot", func(t *testing.T) { test(t, slotted) })
}

func slotted(o *keyspace.Options) { o.BySlot = true }

// A fixture is a keyspace on a manual clock.
type fixture struct {
	*keyspace.Keyspace
	heap  *mem.Heap
	clock *clock.Manual
}

// testingT is what [testing.T] and rapid's have in common.
type testingT interface {
	require.TestingT
	Cleanup(func())
}

func newFixture(t testingT, changes ...func(*keyspace.Options)) *fixture {
	f := &fixture{heap: mem.NewHeap(), clock: clock.NewManual(time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC))}
	opts := keyspace.Options{Heap: f.heap, Clock: f.clock, Databases: databases, BySlot: *bySlot}
	for _, change := range changes {
		change(&opts)
	}
	f.Keyspace = keyspace.New(opts)
	t.Cleanup(func() {
		f.Close()
		require.NoError(t, f.heap.Close())
	})
	return f
}

// in returns the expiry of a key that has so long to live.
func (f *fixture) in(d time.Duration) keyspace.Expiry {
	return keyspace.ExpireAt(clock.Time(f.clock.Now().Add(d).UnixMilli()))
}

// A worker runs transactions, and tells when one leaves its event loop.
type worker struct {
	*keyspace.Tx
	f    *fixture
	left chan struct{}
}

func (f *fixture) newWorker() *worker {
	w := &worker{Tx: f.NewTx(buffer.NewPool(f.heap)), f: f, left: make(chan struct{}, 1)}
	w.Host = w
	return w
}

func (w *worker) Leave() {
	select {
	case w.left <- struct{}{}:
	default:
	}
}

func (w *worker) begin(writes bool, names ...string) []keyspace.Key {
	w.Keys, w.Writes = nil, writes
	for _, name := range names {
		w.Keys = append(w.Keys, w.f.Key([]byte(name)))
	}
	w.f.Tick()
	declared := w.Keys
	w.Begin()
	return declared
}

func (w *worker) set(value string, expiry keyspace.Expiry, names ...string) {
	defer w.End()
	for _, k := range w.begin(true, names...) {
		w.SetString(k, []byte(value), expiry)
	}
}

// get returns the values of the keys, with "" for a missing one.
func (w *worker) get(names ...string) (values []string) {
	defer w.End()
	for _, k := range w.begin(false, names...) {
		value, _, err := w.String(k)
		if err != nil {
			panic(err)
		}
		values = append(values, string(value))
	}
	return values
}

func (w *worker) size() int {
	defer w.End()
	w.begin(false)
	return w.Size()
}

func (w *worker) flush(mode keyspace.FlushMode) {
	defer w.End()
	w.begin(true)
	w.Flush(w.DB, w.DB+1, mode)
}

func (w *worker) scanAll(count int) (names []string) {
	for cursor := keyspace.Cursor(0); ; {
		w.begin(false)
		cursor = w.Scan(cursor, count, func(name []byte, _ value.Kind) { names = append(names, string(name)) })
		w.End()
		if cursor == 0 {
			return names
		}
	}
}

func numbered(prefix string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprint(prefix, i)
	}
	return names
}

func TestKeysGiveBackAllTheirMemory(t *testing.T) {
	names := numbered("key", 3000)
	for name, remove := range map[string]func(*fixture, *worker){
		"flush":  func(_ *fixture, w *worker) { w.flush(keyspace.FlushSync) },
		"expiry": func(f *fixture, w *worker) { f.clock.Advance(time.Hour); w.flush(keyspace.FlushSync) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			w := f.newWorker()
			for _, length := range []int{10, 3000, 300, 5000} {
				w.set(string(make([]byte, length)), f.in(time.Minute), names...)
			}
			require.Greater(t, f.heap.Used(), int64(5000*len(names)))
			remove(f, w)
			w.Drain()
			require.Zero(t, f.heap.Used())
		})
	}
}

func TestAKeyHasOneCellAmongMany(t *testing.T) {
	w := newFixture(t).newWorker()
	for _, n := range []int{1000, 100, 2} {
		names := numbered("key", n)
		cells := map[*value.Cell]string{}
		for _, k := range w.begin(true, append(names, names...)...) {
			cell, err := w.Edit(k, value.String)
			require.NoError(t, err)
			if _, seen := cells[cell]; !seen {
				cells[cell] = string(k.Name)
			}
			require.Equal(t, cells[cell], string(k.Name))
		}
		w.End()
		require.Len(t, cells, n)
	}
}
