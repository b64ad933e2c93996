package deadline_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/deadline"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/table"
)

type item struct {
	hash table.Hash
	at   clock.Time
}

func (i item) in(r deadline.Range) bool { return r.From <= i.hash && i.hash < r.To }

func TestFindsEverythingDue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		heap := mem.NewHeap()
		cache := heap.NewCache()
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		var (
			index deadline.Index
			items []item
			now   clock.Time
		)
		earliest := func(r deadline.Range) clock.Time {
			at := deadline.Never
			for _, i := range items {
				if i.in(r) {
					at = min(at, i.at)
				}
			}
			return at
		}
		fit := func() {
			for index.NeedsFit(len(items)) {
				index.Fit(cache, len(items), earliest)
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				percent := rapid.SampledFrom([]int{0, 1, 100}).Draw(t, "percent with a deadline")
				for range rapid.IntRange(1, 300).Draw(t, "count") {
					i := item{table.Hash(random.IntN(int(table.End))), deadline.Never}
					if random.IntN(100) < percent {
						i.at = now + 1 + clock.Time(random.IntN(1000))
						index.Add(cache, i.hash, i.at, len(items)+1)
					}
					items = append(items, i)
					fit()
				}
			},
			"remove": func(t *rapid.T) {
				items = items[:rapid.IntRange(0, len(items)).Draw(t, "keep")]
				fit()
			},
			"expire": func(t *rapid.T) {
				now += clock.Time(rapid.IntRange(0, 1000).Draw(t, "wait"))
				for index.Earliest(heap) <= now {
					r := index.EarliestRange(heap)
					require.LessOrEqual(t, int(r.To-r.From)*len(items)/int(table.End), 32, "the range is too wide")
					items = slices.DeleteFunc(items, func(i item) bool { return i.in(r) && i.at <= now })
					index.Set(heap, r, earliest(r))
					fit()
				}
			},
			"": func(t *rapid.T) {
				require.LessOrEqual(t, index.Earliest(heap), earliest(deadline.Range{To: table.End}))
			},
		})
		index.Clear(cache)
		cache.Drain()
		require.Zero(t, heap.Used())
		require.NoError(t, heap.Close())
	})
}
