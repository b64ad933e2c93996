package stream

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/valuetest"
)

func TestTreeIsAnOrderedMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cell := &value.Cell{Env: valuetest.NewEnv(value.Limits{})}
		s, tr := Open(cell).Create(), tree{width: linkWords}
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		span := rapid.SampledFrom([]uint64{10, 100, 5000}).Draw(t, "span")
		var model []uint64
		expect := func(r record, at int) {
			if inRange := at >= 0 && at < len(model); inRange != (r != nil) || inRange && (r[0] != model[at] || r[2] != ^model[at]) {
				t.Fatalf("got %v for index %d of %v", r, at, model)
			}
		}
		for range 4 {
			adding, order := rapid.Bool().Draw(t, "adding"), rapid.IntRange(0, 2).Draw(t, "order")
			for i := range random.Uint64N(span) {
				n := []uint64{i, span - i, random.Uint64N(span)}[order]
				k := key{id: ID{Ms: n}}
				at, found := slices.BinarySearch(model, n)
				expect(tr.ceiling(s, k.id), at)
				if found {
					expect(tr.get(s, k), at)
					expect(tr.after(s, k), at+1)
				} else {
					expect(tr.floor(s, k), at-1)
				}
				switch {
				case adding && !found:
					tr.insert(s, k)[2], model = ^n, slices.Insert(model, at, n)
				case !adding && found:
					tr.remove(s, k)
					model = slices.Delete(model, at, at+1)
				}
			}
			expect(tr.first(s), 0)
			expect(tr.last(s), len(model)-1)
			require.Len(t, model, tr.len)
			require.LessOrEqual(t, s.root.bytes, 5*linkWords*wordSize*(tr.len+2*fanout), "nodes are too sparse")
		}
		tr.clear(s)
		require.Zero(t, s.root.bytes)
		free(cell)
		valuetest.Close(t, cell.Env)
	})
}
