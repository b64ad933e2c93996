package geo

import (
	"math"
	"math/bits"
)

// MaxAreas is the most that AppendCover appends.
const MaxAreas = 9

// An Area is a rectangle of the grid's squares, with both corners included.
type Area struct{ low, high square }

// Scores returns a range, without its high end, that holds the score of every place in the area.
func (a Area) Scores() (low, high float64) { return float64(a.low.bits()), float64(a.high.bits() + 1) }

// IsSparse reports whether most of the scores in the area's range are of places outside it.
func (a Area) IsSparse() bool {
	return 2*uint64(a.high.x-a.low.x+1)*uint64(a.high.y-a.low.y+1) <= a.high.bits()-a.low.bits()
}

// Split cuts an area of several squares where its scores jump the most. The first part has the lower ones.
func (a Area) Split() (first, second Area) {
	first, second = a, a
	if x, y := bits.Len32(a.low.x^a.high.x), bits.Len32(a.low.y^a.high.y); x >= y {
		second.low.x = a.high.x &^ (1<<(x-1) - 1)
		first.high.x = second.low.x - 1
	} else {
		second.low.y = a.high.y &^ (1<<(y-1) - 1)
		first.high.y = second.low.y - 1
	}
	return first, second
}

func (a Area) intersect(b Area) (Area, bool) {
	a.low = square{max(a.low.x, b.low.x), max(a.low.y, b.low.y)}
	a.high = square{min(a.high.x, b.high.x), min(a.high.y, b.high.y)}
	return a, a.low.x <= a.high.x && a.low.y <= a.high.y
}

// AppendCover appends the areas to look in, whose ranges of scores do not overlap. They
// are what matters of the centre's cell and those around it, in the order of Redis's replies.
func (s *Search) AppendCover(areas []Area) []Area {
	west, east, south, north := s.roughBounds()
	centre, size := s.centre.square(), s.cellBits()
	x, y := strip{centre.x, uint(size), maxLongitude}, strip{centre.y, uint(size), maxLatitude}
	if x.bits < gridBits-1 && (x.fallsShort(west, east) || y.fallsShort(south, north)) {
		x.bits, y.bits = x.bits+1, y.bits+1
	}
	xNeeded, yNeeded := x.needed(west, east), y.needed(south, north)
	window := s.window()
	for _, step := range [MaxAreas]struct{ x, y int }{{0, 0}, {0, 1}, {0, -1}, {1, 0}, {-1, 0}, {1, 1}, {-1, 1}, {1, -1}, {-1, -1}} {
		if !xNeeded[step.x+1] || !yNeeded[step.y+1] {
			continue
		}
		var cell Area
		cell.low.x, cell.high.x = x.lines(step.x)
		cell.low.y, cell.high.y = y.lines(step.y)
		if area, overlaps := cell.intersect(window); overlaps {
			areas = append(areas, area)
		}
	}
	return areas
}

// cellBits returns the log of a cell's side in squares. Cells are about as wide as the
// shape, and take in more columns towards the poles, where those are narrow.
func (s *Search) cellBits() int {
	const halfEquator = 20037726.37 // in metres
	// Positive floats order as their bits do, and doubling one adds to its exponent.
	const fractionBits = 52
	shortfall := int64(math.Float64bits(halfEquator)) - int64(math.Float64bits(math.Abs(s.reach)))
	doublings := int((shortfall + 1<<fractionBits - 1) >> fractionBits) // that would take it round half the equator
	size := gridBits + 1 - doublings
	for _, latitude := range [...]float64{66, 80} {
		if math.Abs(s.centre.Latitude) > latitude {
			size++
		}
	}
	return min(max(size, 0), gridBits-1)
}

// roughBounds returns the edges by which Redis chooses cells, in degrees. They
// are wrong for a shape that reaches past a pole, and it then misses places.
func (s *Search) roughBounds() (west, east, south, north float64) {
	c, rise := s.centre, degrees(s.halfHeight/earthRadius)
	south, north = c.Latitude-rise, c.Latitude+rise
	poleward := north
	if c.Latitude < 0 {
		poleward = south
	}
	run := degrees(s.halfWidth / earthRadius / math.Cos(radians(poleward)))
	return c.Longitude - run, c.Longitude + run, south, north
}

// window returns an area that is sure to hold the whole shape.
func (s *Search) window() Area {
	const slack = 1e-5 // degrees: a few squares
	var w Area
	rise := degrees(s.rise) + slack
	w.low.y, w.high.y = linesBetween(s.centre.Latitude-rise, s.centre.Latitude+rise, maxLatitude)
	w.high.x = math.MaxUint32
	// No parallel through the shape is shorter than the one at its poleward edge, and asin(v) < v+v³.
	if leastCos := s.cosLatitude - s.rise; leastCos > 0 {
		v := math.Sqrt(s.widthLimit) / leastCos
		if run := degrees(2*(v+v*v*v)) + slack; math.Abs(s.centre.Longitude)+run < maxLongitude {
			w.low.x, w.high.x = linesBetween(s.centre.Longitude-run, s.centre.Longitude+run, maxLongitude)
		}
	}
	return w
}

func linesBetween(low, high, limit float64) (first, last uint32) {
	if low > -limit {
		first = line(low, limit)
	}
	if high >= limit {
		return first, math.MaxUint32 // places beyond the grid count as on its edge
	}
	return first, line(high, limit)
}

// A strip is one axis of a cell: the 2^bits columns or rows around one of them.
type strip struct {
	line  uint32
	bits  uint
	limit float64
}

// lines returns the first and last of the strip, or of its neighbour a step of 1 or -1 away. Steps wrap around the map.
func (s strip) lines(step int) (first, last uint32) {
	if first = s.line >> s.bits << s.bits; step != 0 {
		first = (first + uint32(step)<<s.bits) % (1 << gridBits)
	}
	return first, first + 1<<s.bits - 1
}

// fallsShort reports whether the strip's neighbours end within a range of degrees.
func (s strip) fallsShort(low, high float64) bool {
	first, _ := s.lines(-1)
	_, last := s.lines(1)
	return edge(first, s.limit) > low || edge(last+1, s.limit) < high
}

// needed says which of the steps -1, 0 and 1 it takes to span a range of degrees.
func (s strip) needed(low, high float64) [3]bool {
	if s.bits == gridBits-1 {
		return [3]bool{false, true, true} // the neighbours are one and the same
	}
	first, last := s.lines(0)
	return [3]bool{edge(first, s.limit) >= low, true, edge(last+1, s.limit) <= high}
}
