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

// tolerance is far more than the relative error of an estimated haversine.
const tolerance = 1e-10

// A Search is a shape at a place on the map.
type Search struct {
	Shape
	centre                   Point
	longitude, latitude      float64 // the centre's, in radians
	sinLatitude, cosLatitude float64
	limit                    float64 // the haversine of halfWidth
}

// Around returns the search for what lies in the shape around a point on the map.
func (shape Shape) Around(centre Point) Search {
	s := Search{Shape: shape, centre: centre, longitude: radians(centre.Longitude), latitude: radians(centre.Latitude), limit: math.Inf(1)}
	s.sinLatitude, s.cosLatitude = math.Sincos(s.latitude)
	if angle := shape.halfWidth / earthRadius; angle < math.Pi {
		v := quickSin(angle / 2)
		s.limit = v * v
	}
	return s
}

// A Hit is a place within a search's shape.
type Hit struct {
	Score     float64
	haversine float64 // of its distance, estimated
}

// Test reports whether the place with a score is within the shape.
func (s *Search) Test(score float64) (Hit, bool) {
	p := At(score)
	north := radians(p.Latitude) - s.latitude
	if aside := earthRadius * math.Abs(north); aside > s.halfHeight && (s.isBox || aside > s.halfHeight*(1+tolerance)) {
		return Hit{}, false
	}
	u, v := quickSin(north/2), quickSin((radians(p.Longitude)-s.longitude)/2)
	cosLatitude := s.cosLatitude*(1-2*u*u) - s.sinLatitude*quickSin(north)
	hit := Hit{score, u*u + s.cosLatitude*cosLatitude*v*v}

	from, haversine := s.centre, hit.haversine
	if s.isBox {
		from.Latitude, haversine = p.Latitude, cosLatitude*cosLatitude*v*v
	}
	if tooClose(haversine, s.limit) {
		return hit, Distance(from, p) <= s.halfWidth
	}
	return hit, haversine < s.limit
}

// Distance returns the metres from the centre to a hit.
func (s *Search) Distance(h Hit) float64 { return Distance(s.centre, At(h.Score)) }

// Compare orders two hits as their distances do.
func (s *Search) Compare(a, b Hit) int {
	switch {
	case a.haversine < b.haversine*(1-tolerance):
		return -1
	case b.haversine < a.haversine*(1-tolerance):
		return 1
	case a.Score == b.Score:
		return 0
	}
	return cmp.Compare(s.Distance(a), s.Distance(b))
}

func tooClose(estimate, limit float64) bool { return math.Abs(estimate-limit) <= estimate*tolerance }

// quickSin is right to twelve digits, and is a few multiplications for angles of up to 800 km.
func quickSin(x float64) float64 {
	z := x * x
	if z > 1.0/64 {
		return math.Sin(x)
	}
	return x + x*z*(-1.0/6+z*(1.0/120-z*(1.0/5040)))
}
