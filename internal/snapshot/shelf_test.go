package snapshot

import (
	"bytes"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/value"
)

func newTestShelf(t *testing.T, dir string) *shelf {
	t.Helper()
	heap := mem.NewHeap()
	s := newShelf(heap, dir)
	t.Cleanup(func() {
		s.close()
		require.Zero(t, heap.Used())
		require.NoError(t, heap.Close())
	})
	return s
}

func TestShelfStaysBoundedAndGivesBackInAnyOrder(t *testing.T) {
	dir, random := t.TempDir(), rand.NewChaCha8([32]byte{})
	s, choose := newTestShelf(t, dir), rand.New(random)
	shelved := map[value.Parcel][]byte{}
	takeOne := func() {
		for parcel, want := range shelved {
			var got bytes.Buffer
			require.NoError(t, s.take(parcel, &got))
			require.True(t, bytes.Equal(want, got.Bytes()))
			delete(shelved, parcel)
			return
		}
	}
	for s.end < 3*maxResident*segmentSize {
		b := make([]byte, 1+choose.IntN(1<<choose.IntN(20)))
		_, _ = random.Read(b) // it never fails
		if shelved[s.Put(b)] = b; choose.IntN(3) == 0 {
			takeOne()
		}
	}
	s.spiller.Wait()
	require.NotNil(t, s.file)
	require.LessOrEqual(t, s.heap.Used(), int64(maxResident*segmentSize))
	for len(shelved) > 0 {
		takeOne()
	}
	s.close()
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestShelfNeedsNoFileWhileItIsEmptiedInTime(t *testing.T) {
	s := newTestShelf(t, filepath.Join(t.TempDir(), "missing"))
	b := make([]byte, segmentSize+1)
	for range 2 * maxResident {
		require.NoError(t, s.take(s.Put(b), io.Discard))
	}

	parcel := s.Put(make([]byte, (maxResident+1)*segmentSize))
	s.spiller.Wait()
	require.ErrorIs(t, s.failure(), fs.ErrNotExist)
	require.ErrorIs(t, s.take(parcel, io.Discard), fs.ErrNotExist)
	used := s.heap.Used()
	s.Put(b)
	require.Equal(t, used, s.heap.Used())
}

func TestWritersWaitWhileTheShelfsDiskLags(t *testing.T) {
	s := newTestShelf(t, t.TempDir())
	s.spilling = true // as if the spiller were stuck in a write
	segment := make([]byte, segmentSize)
	for range maxLagging + 1 {
		require.False(t, s.IsFull())
		s.Put(segment)
	}
	require.True(t, s.IsFull())
	s.spiller.Go(s.spill)
	s.AwaitRoom()
	require.LessOrEqual(t, s.resident.Load(), int64(maxLagging))
}
