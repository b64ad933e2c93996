package mem

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTryCatchesOnlyExhaustion(t *testing.T) {
	h := NewHeap()
	require.False(t, Try(func() { h.AllocPages(maxBlock) }))
	require.True(t, Try(func() { h.FreePages(h.AllocPages(PageSize), PageSize) }))
	require.PanicsWithValue(t, "other", func() { Try(func() { panic("other") }) })
	require.NoError(t, h.Close())
}
