// Package geo is the geometry of places that are kept in sorted sets. It stores nothing.
//
// The map is a grid of 2^26 by 2^26 squares, and a place's score interleaves the bits of
// its square's column and row. So each cell of a coarser grid is one range of scores.
//
// Scores, distances and the order of cells show in replies, so their arithmetic
// rounds at the same steps as Redis's. A float64 conversion around a product
// stops the compiler from fusing it with a sum, as it would on arm64.
//
// Exact distances are slow, and a search needs few. A [Search] trims its cells to the
// shape's bounds, and judges places by polynomials unless that is too close to call.
package geo

// The edges of the map, in degrees either side of 0. It is the square of the Mercator projection.
const (
	maxLongitude = 180
	maxLatitude  = 85.05112878
)

// gridBits is the width of a column or row number.
const gridBits = 26

// A Point is a place, in degrees.
type Point struct{ Longitude, Latitude float64 }

// IsOnMap reports whether the point can have a score.
func (p Point) IsOnMap() bool {
	return -maxLongitude <= p.Longitude && p.Longitude <= maxLongitude && -maxLatitude <= p.Latitude && p.Latitude <= maxLatitude
}

// Score returns the score of a point on the map.
func (p Point) Score() float64 { return float64(p.square().bits()) }

// At returns the middle of the square that a score stands for. Any score gives a point on the map.
func At(score float64) Point {
	bits := scoreBits(score)
	return Point{middle(everyOther(bits>>1), maxLongitude), middle(everyOther(bits), maxLatitude)}
}

// Geohash returns the point in the standard notation, whose map reaches the poles.
// There are bits for only ten letters, so the last is always 0.
func (p Point) Geohash() (text [11]byte) {
	const alphabet, letterBits, pole = "0123456789bcdefghjkmnpqrstuvwxyz", 5, 90
	bits := square{line(p.Longitude, maxLongitude), line(p.Latitude, pole)}.bits()
	for i := range len(text) - 1 {
		text[i] = alphabet[bits>>(2*gridBits-letterBits*(i+1))%(1<<letterBits)]
	}
	text[len(text)-1] = '0'
	return text
}

// A square is a column and a row of the grid. A point on the map's
// eastern or northern edge is in one just beyond the grid.
type square struct{ x, y uint32 }

func (p Point) square() square {
	return square{line(p.Longitude, maxLongitude), line(p.Latitude, maxLatitude)}
}

func (s square) bits() uint64 { return spread(s.x)<<1 | spread(s.y) }

// line returns the column or row of a coordinate, on an axis that runs from -limit to limit.
func line(degrees, limit float64) uint32 {
	return uint32((degrees + limit) / (2 * limit) * (1 << gridBits))
}

// edge returns the coordinate at which a column or row begins.
func edge(line uint32, limit float64) float64 {
	return float64(float64(line)*(2*limit/(1<<gridBits))) - limit
}

func middle(line uint32, limit float64) float64 {
	if degrees := (edge(line, limit) + edge(line+1, limit)) / 2; degrees < limit {
		return degrees
	}
	return limit
}

// scoreBits converts as C does on x86-64, since ZADD can give a member any score.
func scoreBits(score float64) uint64 {
	switch {
	case score >= 1<<64:
		return 0
	case score >= 1<<63:
		return uint64(score)
	case score < -(1 << 63):
		return 1 << 63
	}
	return uint64(int64(score))
}

// spread moves bit i to bit 2i.
func spread(n uint32) uint64 {
	b := uint64(n)
	b = (b | b<<16) & 0x0000ffff0000ffff
	b = (b | b<<8) & 0x00ff00ff00ff00ff
	b = (b | b<<4) & 0x0f0f0f0f0f0f0f0f
	b = (b | b<<2) & 0x3333333333333333
	return (b | b<<1) & 0x5555555555555555
}

// everyOther moves bit 2i to bit i.
func everyOther(b uint64) uint32 {
	b &= 0x5555555555555555
	b = (b | b>>1) & 0x3333333333333333
	b = (b | b>>2) & 0x0f0f0f0f0f0f0f0f
	b = (b | b>>4) & 0x00ff00ff00ff00ff
	b = (b | b>>8) & 0x0000ffff0000ffff
	return uint32(b | b>>16)
}
