package geo

import (
	"cmp"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func drawPoint(t *rapid.T, latitude float64) Point {
	return Point{rapid.Float64Range(-179.9999, 179.9999).Draw(t, "longitude"), rapid.Float64Range(-latitude, latitude).Draw(t, "latitude")}
}

func TestScoreKeepsAPlaceToWithinHalfAMetre(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawPoint(t, 85)
		kept := At(p.Score())
		require.Less(t, Distance(p, kept), 0.5)
		require.Equal(t, p.square(), kept.square())
	})
}

func TestEveryScoreIsOnTheMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { require.True(t, At(rapid.Float64().Draw(t, "score")).IsOnMap()) })
}

func covers(a Area, s square) bool {
	_, overlaps := a.intersect(Area{s, s})
	return overlaps
}

func TestShortcutsAgreeWithExactDistances(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		centre, spread := drawPoint(t, 85), math.Pow(10, rapid.Float64Range(-5, 2.5).Draw(t, "spread"))
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		nearby := func() float64 {
			return Point{
				math.Remainder(centre.Longitude+spread*random.NormFloat64(), 360),
				max(-85, min(85, centre.Latitude+spread*random.NormFloat64())),
			}.Score()
		}
		// The first place is exactly on the circle, or at a corner of the box.
		score := nearby()
		shape := Circle(Distance(centre, At(score)), 1)
		if corner := (Point{centre.Longitude, At(score).Latitude}); rapid.Bool().Draw(t, "box") {
			shape = Box(2*Distance(corner, At(score)), 2*Distance(centre, corner), 1)
		}
		s := shape.Around(centre)
		var hits []Hit
		for range 50 {
			hit, found := s.Test(score)
			require.Equal(t, s.holds(At(score)), found)
			if found {
				require.True(t, covers(s.window(), At(score).square()))
				hits = append(hits, hit)
				require.Equal(t, cmp.Compare(s.Distance(hits[0]), s.Distance(hit)), s.Compare(hits[0], hit))
			}
			score = nearby()
		}
	})
}

func TestCoverHoldsEachPlaceOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		centre, offset := drawPoint(t, 70), rapid.Float64Range(-1, 1)
		p := Point{math.Remainder(centre.Longitude+offset.Draw(t, "east"), 360), centre.Latitude + offset.Draw(t, "north")}
		s := Circle(Distance(centre, p)+1, 1).Around(centre)
		holders := 0
		for _, area := range s.AppendCover(nil) {
			for area.IsSparse() {
				first, second := area.Split()
				_, firstHigh := first.Scores()
				secondLow, _ := second.Scores()
				require.LessOrEqual(t, firstHigh, secondLow)
				if area = first; p.Score() >= firstHigh {
					area = second
				}
			}
			if low, high := area.Scores(); low <= p.Score() && p.Score() < high {
				holders++
			}
		}
		require.Equal(t, 1, holders)
	})
}

// exactSine sums the series of the sine, from the power 1, or of the cosine, from the power 0.
func exactSine(x *big.Float, power int64) *big.Float {
	const precision = 200
	term := big.NewFloat(1).SetPrec(precision)
	if power == 1 {
		term.Set(x)
	}
	total := new(big.Float).Copy(term)
	for n := power + 2; n < 60; n += 2 {
		term.Mul(term, x).Mul(term, x).Quo(term, new(big.Float).SetInt64(-n*(n-1)))
		total.Add(total, term)
	}
	return total
}

func TestTrigonometryIsNearlyAlwaysRoundedCorrectly(t *testing.T) {
	const samples = 3000
	random, wrong := rand.New(rand.NewPCG(1, 2)), 0
	for range samples {
		x := (2*random.Float64() - 1) * math.Pi
		for power, got := range []float64{cos(x), sin(x)} {
			want, _ := exactSine(big.NewFloat(x), int64(power)).Float64()
			require.InEpsilon(t, want, got, 3e-16)
			if got != want {
				wrong++
			}
		}

		// The true arcsine is within half a unit in the last place.
		x = random.Float64()
		y := asin(x)
		beside := func(towards float64) int {
			half := big.NewFloat((math.Nextafter(y, towards) - y) / 2).SetPrec(100)
			return exactSine(half.Add(half, big.NewFloat(y)), 1).Cmp(big.NewFloat(x))
		}
		if beside(0) > 0 || beside(2) < 0 {
			wrong++
		}
	}
	require.LessOrEqual(t, wrong, samples/1000)
}
