package keyspace

import (
	"cmp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sorrel-db/sorrel/internal/table"
)

func TestALapMeetsEveryHashOnce(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		l, keys := lap(rapid.Uint32().Draw(t, "start")), rapid.IntRange(1, 20_000).Draw(t, "keys")
		var runs [][2]table.Hash
		for covered := table.Hash(0); covered < table.End; {
			from, to := l.next(keys)
			runs, covered = append(runs, [2]table.Hash{from, to}), covered+to-from
		}
		require.InDelta(t, min(keys, sampleKeys), keys/len(runs), sampleKeys/2)
		slices.SortFunc(runs, func(a, b [2]table.Hash) int { return cmp.Compare(a[0], b[0]) })
		end := table.Hash(0)
		for _, run := range runs {
			require.Equal(t, end, run[0])
			end = run[1]
		}
		require.Equal(t, table.End, end)
	})
}
