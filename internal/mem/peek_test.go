package mem

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// The race detector's build checks each pointer as it is made.
func TestLookingAheadThroughAStaleRefIsHarmless(t *testing.T) {
	h := NewHeap()
	for _, ref := range []Ref{0, 1, 0xDEDE000000000100, 1<<64 - 1} {
		h.Prefetch(ref, 0)
		require.Zero(t, h.Spot(ref, 0))
	}
	require.NoError(t, h.Close())
}
