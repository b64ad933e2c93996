package geo

import "math"

// earthRadius is that of the sphere that Redis measures on, in metres.
const earthRadius = 6372797.560856

const radiansPerDegree = math.Pi / 180

func radians(degrees float64) float64 { return float64(degrees * radiansPerDegree) }
func degrees(radians float64) float64 { return radians / radiansPerDegree }

// Distance returns the metres between two points on the map, by the haversine formula.
func Distance(from, to Point) float64 {
	fromLatitude, toLatitude := radians(from.Latitude), radians(to.Latitude)
	east, north := radians(to.Longitude)-radians(from.Longitude), toLatitude-fromLatitude
	if east/2 == 0 {
		return earthRadius * math.Abs(north)
	}
	u, v := sin(north/2), sin(east/2)
	haversine := float64(u*u) + float64(cos(fromLatitude)*cos(toLatitude)*v*v)
	return 2 * earthRadius * asin(math.Sqrt(haversine))
}
