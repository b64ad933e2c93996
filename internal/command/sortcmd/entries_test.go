package sortcmd

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestSortFirstAgreesWithAFullSort(t *testing.T) {
	compare := func(a, b entry) int { return cmp.Or(cmp.Compare(a.rank, b.rank), b.index-a.index) }
	rapid.Check(t, func(t *rapid.T) {
		random, mask := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), rapid.Uint64().Draw(t, "mask")
		entries := make([]entry, rapid.SampledFrom([]int{1, 40, 300, 5000}).Draw(t, "size"))
		for i := range entries {
			entries[i] = entry{random.Uint64() & mask, i}
		}
		n := rapid.IntRange(1, len(entries)).Draw(t, "n")
		want := slices.SortedFunc(slices.Values(entries), compare)
		new(scratch).sortFirst(entries, n, compare)
		require.Equal(t, want[:n], entries[:n])
	})
}
