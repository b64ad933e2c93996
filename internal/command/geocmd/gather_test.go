package geocmd

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/geo"
	"github.com/sorrel-db/sorrel/internal/value/valuetest"
	"github.com/sorrel-db/sorrel/internal/value/zset"
)

func TestMatchesSurviveTheMoveToTheLoft(t *testing.T) {
	env, centre := valuetest.NewEnv(value.Limits{}), geo.Point{Longitude: 10, Latitude: 40}
	q, want := query{set: zset.Of(&value.Cell{Env: env}), shape: geo.Circle(100, 1000), centre: centre}, map[string]float64{}
	for i := range manyMatches + 100 {
		name, score := strconv.Itoa(i), geo.Point{Longitude: 10 + float64(i)/1e4, Latitude: 40}.Score()
		_, _, err := q.set.Add([]byte(name), score, 0)
		require.NoError(t, err)
		want[name] = score
	}
	var s searcher
	r := &results{loft: &s.large}
	for range 2 { // the second time, with memory that has been used
		r.gather(&q)
		got := map[string]float64{}
		for _, m := range r.matches {
			got[string(r.name(m))] = m.Score
		}
		require.Len(t, r.matches, len(want))
		require.Equal(t, want, got)
		s.large.Keep(r.scratch)
	}
	q.set.RemoveSpan(q.set.All())
	valuetest.Close(t, env)
}
