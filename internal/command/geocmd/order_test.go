package geocmd

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sorrel-db/sorrel/internal/value/geo"
)

func TestPartialSortAgreesWithAWholeOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		search := geo.Circle(1e4, 1000).Around(geo.Point{})
		var all []match
		for i, east := range rapid.SliceOfN(rapid.IntRange(0, 40), 45, 200).Draw(t, "places") {
			hit, _ := search.Test(geo.Point{Longitude: float64(east)}.Score())
			all = append(all, match{Hit: hit, nameAt: i})
		}
		by := ranking{&search, rapid.SampledFrom([]int{1, -1}).Draw(t, "order")}
		count, got := rapid.IntRange(1, len(all)).Draw(t, "count"), slices.Clone(all)
		by.sortFirst(got, count, rapid.IntRange(0, 10).Draw(t, "depth"))

		want := slices.SortedFunc(slices.Values(all), by.compare)
		require.Zero(t, slices.CompareFunc(want[:count], got[:count], by.compare))
		slices.SortFunc(got, func(a, b match) int { return a.nameAt - b.nameAt })
		require.Equal(t, all, got)
	})
}

func TestSortByBandsIsStable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		centre := geo.At(geo.Point{Longitude: 10, Latitude: 40}.Score())
		r := results{search: geo.Circle(1e5, 1000).Around(centre), scratch: new(scratch)}
		// Places mirror each other about the centre, so that many are as far, or all but.
		degrees, steps := rapid.SampledFrom([]float64{1e-6, 1e-5, 1e-3, 2}).Draw(t, "degrees"), rapid.IntRange(-20, 20)
		for i := range rapid.IntRange(1, 300).Draw(t, "places") {
			east, north := degrees*float64(steps.Draw(t, "east")), degrees*float64(steps.Draw(t, "north"))
			hit, _ := r.search.Test(geo.Point{Longitude: centre.Longitude + east, Latitude: centre.Latitude + north}.Score())
			r.matches = append(r.matches, match{Hit: hit, nameAt: i})
		}
		by := ranking{&r.search, rapid.SampledFrom([]int{1, -1}).Draw(t, "order")}
		want := slices.SortedStableFunc(slices.Values(r.matches), by.compare)
		r.sortMany(by)
		require.Equal(t, want, r.matches)
	})
}
