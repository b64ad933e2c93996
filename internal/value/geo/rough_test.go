package geo

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRoughDistanceRoundsAsTheExactOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	within := func(limit float64) float64 { return limit * (2*random.Float64() - 1) }
	for range 100_000 {
		centre, spread := Point{within(maxLongitude), within(maxLatitude)}, math.Pow(10, 8*random.Float64()-5.5)
		p := Point{math.Remainder(centre.Longitude+within(spread), 2*maxLongitude), centre.Latitude + within(spread)}
		if !p.IsOnMap() {
			continue
		}
		s := Circle(1e5, 1000).Around(centre)
		hit, _ := s.Test(p.Score())
		step := []float64{1e-4, 0.3048e-4, 0.1}[random.IntN(3)]
		exact, rough := s.Distance(hit), s.RoughDistance(hit, step)
		require.InDelta(t, exact, rough, (exact*1e-9+1e-6)/10, "a tenth of the margin, from %v to %v", centre, p)
		require.InDelta(t, math.Round(exact/step), math.Round(rough/step), 0)
	}
}
