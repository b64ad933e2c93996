package radix_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sorrel-db/sorrel/internal/radix"
)

func TestAgreesWithAStableSort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		items, mask := rapid.SliceOf(rapid.Uint64()).Draw(t, "items"), rapid.Uint64().Draw(t, "mask")
		want := slices.Clone(items)
		slices.SortStableFunc(want, func(a, b uint64) int { return cmp.Compare(a&mask, b&mask) })
		radix.Sort(items, func(item uint64) uint64 { return item & mask })
		require.Equal(t, want, items)
	})
}
