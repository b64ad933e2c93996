package journal

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/resp"
)

type copier struct{ bytes.Buffer }

func (c *copier) Append(b []byte) { c.Write(b) }
func (*copier) Appended()         {}

// followed is a journal with a follower, and a consumer's queue.
type followed struct {
	*Journal
	record Record
	got    copier
	taken  buffer.Queue
}

func newFollowed(t interface {
	require.TestingT
	Cleanup(func())
},
) *followed {
	heap := mem.NewHeap()
	pool := buffer.NewPool(heap)
	f := &followed{Journal: New(pool, 1<<20), record: NewRecord(pool), taken: buffer.NewQueue(pool)}
	f.Follow(&f.got)
	t.Cleanup(func() {
		f.record.Drain()
		f.taken.Truncate(0)
		f.Close()
		pool.Drain()
		require.NoError(t, heap.Close())
	})
	return f
}

// encode puts a command in the record, and returns its bytes.
func (f *followed) encode(name string) string {
	f.record.Command(0, name, 0)
	return string(resp.AppendBulk(resp.AppendArray(nil, 1), name))
}

const selectFirst = "*2\r\n$6\r\nSELECT\r\n$1\r\n0\r\n"

func TestOnlyTheFollowerGetsAsides(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := newFollowed(t)
		first := selectFirst + f.encode("first")
		f.Append(&f.record)
		logged, relayed := first, first
		for range rapid.IntRange(0, 12).Draw(t, "steps") {
			name := strings.Repeat(rapid.SampledFrom([]string{"a", "b"}).Draw(t, "letter"), rapid.SampledFrom([]int{1, 40_000, 70_000}).Draw(t, "size"))
			switch rapid.IntRange(0, 4).Draw(t, "step") {
			case 0:
				text := f.encode(name)
				f.Append(&f.record)
				logged, relayed = logged+text, relayed+text
			case 1:
				relayed += f.encode(name)
				f.AppendAside(&f.record)
			case 2:
				relayed += name
				f.Aside([]byte(name))
			case 3:
				f.Relay()
			default:
				f.Take(&f.taken)
			}
		}
		require.Equal(t, Position{Offset(len(logged)), int64(len(relayed))}, f.Position(false))
		require.Equal(t, Offset(len(logged)), f.Take(&f.taken))
		require.Zero(t, f.Untaken())
		require.True(t, bytes.Equal([]byte(logged), bytes.Join(f.taken.Front(nil, f.taken.Len()), nil)))
		require.True(t, bytes.Equal([]byte(relayed), f.got.Bytes()))
	})
}

func TestOneTrailerEndsEachBatchOfWrites(t *testing.T) {
	f := newFollowed(t)
	f.SetTrailer([]byte("ack?"))
	first := f.encode("first")
	f.Append(&f.record)
	second := f.encode("second")
	f.Append(&f.record)
	f.Take(&f.taken)
	f.Aside([]byte("ping"))
	f.Take(&f.taken)
	require.Equal(t, selectFirst+first+second+"ack?ping", f.got.String())
	require.Zero(t, f.Untaken())
}

func TestTheGateWaitsForEveryKeeper(t *testing.T) {
	f := newFollowed(t)
	quick, slow := f.NewKeeper(), f.NewKeeper()
	write := func() Position {
		f.encode("write")
		f.Append(&f.record)
		f.Aside([]byte("ping"))
		f.Relay()
		return f.Position(false)
	}
	first, second := write(), write()
	end, woken := second.Journal, false
	f.WhenSafe(end, func() { woken = true })
	quick.MarkRelayed(second.Relayed)
	slow.MarkRelayed(first.Relayed + 1)
	require.Zero(t, f.Safe())
	f.MarkSafe(f.Take(&f.taken))
	require.Equal(t, first.Journal, f.Safe())
	require.False(t, woken)
	slow.Close()
	require.True(t, woken)
	require.NoError(t, f.Failure(end))
}
