package geo

import (
	"cmp"
	"math"
)

// A Shape is a circle or a box around some centre.
type Shape struct {
	halfWidth, halfHeight float64 // in metres
	reach                 float64 // to its farthest point, were the map flat
	isBox                 bool
}

// Circle returns a shape whose radius is in units of so many metres.
func Circle(radius, unit float64) Shape {
	return Shape{halfWidth: radius * unit, halfHeight: radius * unit, reach: radius * unit}
}

// Box returns a shape whose sides are in units of so many metres. Its width is measured at each latitude.
func Box(width, height, unit float64) Shape {
	x, y := width/2, height/2
	return Shape{halfWidth: x * unit, halfHeight: y * unit, reach: math.Sqrt(float64(x*x)+float64(y*y)) * unit, isBox: true}
}

// A Search is a shape at a place on the map.
type Search struct {
	Shape
	centre                   Point
	sinLatitude, cosLatitude float64 // the centre's
	firstEast, firstNorth    float64 // radians from the centre to the middle of the grid's first square
	rise                     float64 // halfHeight in radians, rounded up
	widthLimit, heightLimit  float64 // the haversines of halfWidth and halfHeight
}

// The sides of a square, in radians.
const (
	squareWidth  = 2 * maxLongitude * radiansPerDegree / (1 << gridBits)
	squareHeight = 2 * maxLatitude * radiansPerDegree / (1 << gridBits)
)

// Around returns the search for what lies in the shape around a point on the map.
func (shape Shape) Around(centre Point) Search {
	const slack = 1e-12 // radians: more than any error of rounding
	s := Search{
		Shape: shape, centre: centre,
		firstEast:  squareWidth/2 - radians(maxLongitude+centre.Longitude),
		firstNorth: squareHeight/2 - radians(maxLatitude+centre.Latitude),
		rise:       shape.halfHeight*(1/earthRadius) + slack,
		widthLimit: haversineOf(shape.halfWidth), heightLimit: haversineOf(shape.halfHeight),
	}
	s.sinLatitude, s.cosLatitude = math.Sincos(radians(centre.Latitude))
	return s
}

// haversineOf is infinite for a distance that takes in the whole globe.
func haversineOf(metres float64) float64 {
	half := metres * (0.5 / earthRadius)
	switch {
	case half < smallAngle:
		half = smallSin(half)
	case half < math.Pi/2:
		half = math.Sin(half)
	default:
		return math.Inf(1)
	}
	return half * half
}

// A Hit is a place within a search's shape.
type Hit struct {
	Score     float64
	haversine float64 // of its distance, estimated
}

// Test reports whether the place with a score is within the shape.
func (s *Search) Test(score float64) (Hit, bool) {
	var east, north float64
	if 0 <= score && score < 1<<(2*gridBits) {
		bits := uint64(int64(score))
		east, north = s.firstEast+squareWidth*float64(everyOther(bits>>1)), s.firstNorth+squareHeight*float64(everyOther(bits))
	} else {
		p := At(score)
		east, north = radians(p.Longitude-s.centre.Longitude), radians(p.Latitude-s.centre.Latitude)
	}
	if math.Abs(north) > s.rise {
		return Hit{}, false
	}

	u, v, sinNorth := smallSin(north/2), smallSin(east/2), smallSin(north)
	if east*east+north*north > smallAngle*smallAngle {
		u, v, sinNorth = math.Sin(north/2), math.Sin(east/2), math.Sin(north)
	}
	cosLatitude := s.cosLatitude*(1-2*u*u) - s.sinLatitude*sinNorth
	hit := Hit{score, u*u + s.cosLatitude*cosLatitude*v*v}
	across := hit.haversine
	if s.isBox {
		across = cosLatitude * cosLatitude * v * v
	}
	if tooClose(across, s.widthLimit) || s.isBox && tooClose(u*u, s.heightLimit) {
		return hit, s.holds(At(score))
	}
	return hit, across < s.widthLimit && u*u < s.heightLimit
}

// holds is the definition that Test takes a short cut to.
func (s *Search) holds(p Point) bool {
	if !s.isBox {
		return Distance(s.centre, p) <= s.halfWidth
	}
	corner := Point{s.centre.Longitude, p.Latitude}
	return Distance(s.centre, corner) <= s.halfHeight && Distance(corner, p) <= s.halfWidth
}

// Distance returns the metres from the centre to a hit.
func (s *Search) Distance(h Hit) float64 { return Distance(s.centre, At(h.Score)) }

// RoughDistance returns metres that round to the same multiple of a step as Distance does, and is usually much quicker.
func (s *Search) RoughDistance(h Hit, step float64) float64 {
	const mostTrusted = 0.25 // towards the antipodes, the arcsine magnifies errors
	metres := 2 * earthRadius * math.Asin(math.Sqrt(h.haversine))
	steps := metres / step
	fromTie := math.Abs(steps-math.Floor(steps)-0.5) * step
	if h.haversine < mostTrusted && fromTie > metres*1e-9+1e-6 { // the errors that tooClose allows for
		return metres
	}
	return s.Distance(h)
}

// MaxBand is more than any hit's Band.
const MaxBand = 1<<29 - 1

// Band numbers the rings around the centre, some 5 cm wide, that hits are in. It is an
// estimate, so only bands that are two or more apart say which hit is nearer.
func (h Hit) Band() uint64 { return uint64(int64(math.Sqrt(h.haversine) * (1 << 28))) }

// Compare orders two hits as their distances do.
func (s *Search) Compare(a, b Hit) int {
	if tooClose(a.haversine, b.haversine) {
		return s.compareExactly(a, b)
	}
	if a.haversine < b.haversine {
		return -1
	}
	return 1
}

func (s *Search) compareExactly(a, b Hit) int {
	if a.Score == b.Score {
		return 0
	}
	return cmp.Compare(s.Distance(a), s.Distance(b))
}

// tooClose reports whether an estimated haversine could be on either side of another. The
// margin allows for sines that are right to twelve digits, and angles to 1e-14 radians.
func tooClose(estimate, other float64) bool { return math.Abs(estimate-other) <= estimate*1e-9+1e-18 }

// smallAngle is 800 km on the ground.
const smallAngle = 0.125

// smallSin is right to twelve digits up to smallAngle.
func smallSin(x float64) float64 {
	z := x * x
	return x + x*z*(-1.0/6+z*(1.0/120-z*(1.0/5040)))
}
