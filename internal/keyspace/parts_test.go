package keyspace_test

import (
	"bytes"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/hash"
)

// maxStep is the most parts that may expire under one lock, or in one entry of the journal.
const maxStep = 256

// withHashes calls afterStep with the number of fields that each step of expiry removed.
func withHashes(afterStep func(removed int)) func(*keyspace.Options) {
	t := hash.Type()
	expire := t.Expire
	t.Expire = func(c *value.Cell, now clock.Time, limit int, expired func([]byte)) {
		removed := 0
		expire(c, now, limit, func(name []byte) { removed++; expired(name) })
		afterStep(removed)
	}
	return func(opts *keyspace.Options) { opts.Types = []*value.Type{t} }
}

// addFields ends a transaction by giving a hash so many numbered fields with one deadline.
func (w *worker) addFields(t *testing.T, k keyspace.Key, fields int, expiry keyspace.Expiry) {
	t.Helper()
	defer w.End()
	cell, err := w.Edit(k, value.Hash)
	require.NoError(t, err)
	var f hash.Field
	for i := range fields {
		hash.In(cell).Find([]byte(strconv.Itoa(i)), &f)
		hash.In(cell).Set(&f, nil, expiry.Time())
	}
}

func TestSweeperRemovesAMillionFieldsInShortSteps(t *testing.T) {
	const fields = 1_000_000
	var (
		f                  *fixture
		counted            <-chan struct{}
		longest, meanwhile int
	)
	f = newFixture(t, withHashes(func(removed int) {
		longest = max(longest, removed)
		switch {
		case counted == nil:
			counted = inBackground(func() { f.newWorker().size() }) // needs every shard
		case isClosed(counted):
			meanwhile += removed
		default:
			runtime.Gosched()
		}
	}))
	w := f.newWorker()
	w.addFields(t, w.begin(true, "h")[0], fields, f.in(time.Second))
	used := f.heap.Used()

	f.clock.Advance(time.Second)
	require.Zero(t, f.ExpiredParts())
	f.clock.Advance(time.Millisecond)
	require.EqualValues(t, fields, f.ExpiredParts())
	require.Zero(t, f.Summarize(0))
	require.LessOrEqual(t, longest, maxStep)
	require.Positive(t, meanwhile, "another transaction got its turn before the end")
	w.Drain()
	require.Less(t, f.heap.Used(), used/100)
}

// A mutedClock never wakes the sweeper.
type mutedClock struct{ clock.Clock }

func (c mutedClock) NewAlarm(func()) clock.Alarm { return c.Clock.NewAlarm(func() {}) }

func TestReaderThatBeatsTheSweeperSeesNoExpiredField(t *testing.T) {
	const fields = 50_000
	var j *journal.Journal
	f := newFixture(t, withHashes(func(int) {}), func(opts *keyspace.Options) {
		j = journal.New(buffer.NewPool(opts.Heap), 1<<30)
		opts.Clock, opts.Journal = mutedClock{opts.Clock}, j
	})
	w := f.newWorker()
	w.addFields(t, w.begin(true, "h")[0], fields, f.in(time.Second))
	w.addFields(t, w.begin(true, "h")[0], 1, keyspace.NoExpiry)
	f.clock.Advance(time.Minute)
	require.Equal(t, keyspace.Summary{Keys: 1, Timed: 1}, f.Summarize(0))

	reader := f.newWorker()
	cell, err := reader.Read(reader.begin(false, "h")[0], value.Hash)
	require.NoError(t, err)
	left, needs := hash.In(cell).Len(), reader.End().Needs
	require.Equal(t, 1, left)
	require.Len(t, reader.left, 1, "so much work leaves the event loop")
	require.Equal(t, keyspace.Summary{Keys: 1}, f.Summarize(0))

	taken := buffer.NewQueue(buffer.NewPool(f.heap))
	require.Equal(t, j.Take(&taken), needs, "the reply waits for all that the read removed")
	stream := bytes.Join(taken.Front(nil, taken.Len()), nil)
	require.Equal(t, fields-1, bytes.Count(stream, []byte("HDEL")))
	require.GreaterOrEqual(t, bytes.Count(stream, []byte("EXEC")), fields/maxStep)
	taken.Truncate(0)
}

func TestFieldsOfAPinnedHashWaitForTheJobAlone(t *testing.T) {
	f := newFixture(t, withHashes(func(int) {}))
	w := f.newWorker()
	for _, name := range []string{"pinned", "other"} {
		w.addFields(t, w.begin(true, name)[0], 10, f.in(time.Second))
	}
	job, _ := startJob(t, f, false)
	f.clock.Advance(time.Minute)
	require.Equal(t, keyspace.Summary{Keys: 1, Timed: 1}, f.Summarize(0))
	job.End()
	f.clock.Advance(time.Millisecond)
	require.Zero(t, f.Summarize(0))
}
