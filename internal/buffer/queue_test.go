package buffer_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/mem"
)

func TestQueueAgreesWithASlice(t *testing.T) {
	noise := make([]byte, 3*buffer.ChunkSize)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	sizes := rapid.OneOf(rapid.IntRange(0, 9), rapid.Just(buffer.ChunkSize), rapid.IntRange(0, len(noise)))

	rapid.Check(t, func(t *rapid.T) {
		heap := mem.NewHeap()
		pool := buffer.NewPool(heap)
		queue := buffer.NewQueue(pool)
		var model []byte
		t.Repeat(map[string]func(*rapid.T){
			"append": func(t *rapid.T) {
				b := noise[:sizes.Draw(t, "size")]
				queue.Append(b)
				model = append(model, b...)
			},
			"splice": func(t *rapid.T) {
				b, other := noise[:sizes.Draw(t, "size")], buffer.NewQueue(pool)
				other.Append(b)
				queue.Splice(&other)
				require.Zero(t, other.Len())
				model = append(model, b...)
			},
			"insert": func(t *rapid.T) {
				at, b := max(0, len(model)-sizes.Draw(t, "back")), noise[:sizes.Draw(t, "size")]
				queue.Insert(at, b)
				model = slices.Insert(model, at, b...)
			},
			"borrow": func(t *rapid.T) {
				size := rapid.IntRange(mem.MinLoan, len(noise)).Draw(t, "size")
				owner := heap.NewCache()
				ref := owner.Alloc(size)
				copy(heap.Bytes(ref, size), noise)
				queue.AppendChunk(buffer.Borrow(heap, ref, size))
				require.True(t, heap.IsLent(ref, size))
				owner.FreeLendable(ref, size)
				model = append(model, noise[:size]...)
			},
			"extend": func(*rapid.T) { queue.Extend() },
			"discard": func(t *rapid.T) {
				n := min(len(model), sizes.Draw(t, "size"))
				queue.Discard(n)
				model = model[n:]
			},
			"truncate": func(t *rapid.T) {
				n := max(0, len(model)-sizes.Draw(t, "size"))
				queue.Truncate(n)
				model = model[:n]
			},
			"": func(t *rapid.T) {
				require.Equal(t, len(model), queue.Len())
				require.True(t, bytes.Equal(model, bytes.Join(queue.Front(nil, len(model)+1), nil)))
				require.True(t, bytes.Equal(model[:len(model)/2], bytes.Join(queue.Front(nil, len(model)/2), nil)))
			},
		})
		queue.Discard(queue.Len())
		require.NoError(t, heap.Close())
	})
}
