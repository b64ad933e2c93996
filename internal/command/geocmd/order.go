package geocmd

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/sorrel-db/sorrel/internal/radix"
	"github.com/sorrel-db/sorrel/internal/value/geo"
)

// arrange keeps the first count matches in a query's order. Equally distant members come
// as they do from Redis: as they were found if all are kept, and otherwise as Bentley and
// McIlroy's quicksort ("Engineering a Sort Function", 1993) leaves them.
func (r *results) arrange(order, count int) {
	by := ranking{&r.search, order}
	switch {
	case order == 0:
	case count >= len(r.matches) && len(r.matches) >= radix.MinItems:
		r.sortMany(by)
	case count >= len(r.matches):
		slices.SortStableFunc(r.matches, by.compare)
	default:
		by.sortFirst(r.matches, count, 2*bits.Len(uint(len(r.matches))))
		r.matches = r.matches[:count]
	}
}

// sortMany is a stable sort that deals the matches out by band, and compares only those in neighbouring bands.
func (r *results) sortMany(by ranking) {
	// A key is a band above the index of a match.
	const indexBits = 35
	band := func(key uint64) uint64 { return key >> indexBits }
	keys := slices.Grow(r.keys[:0], 2*len(r.matches))
	for i, m := range r.matches {
		b := m.Band()
		if by.sign < 0 {
			b = geo.MaxBand - b
		}
		keys = append(keys, b<<indexBits|uint64(i))
	}
	radix.SortVia(keys, keys[len(keys):cap(keys)], band)
	sorted := slices.Grow(r.spare[:0], len(keys))
	for _, key := range keys {
		sorted = append(sorted, r.matches[key%(1<<indexBits)])
	}
	compare := func(a, b match) int { return cmp.Or(by.compare(a, b), a.nameAt-b.nameAt, a.nameEnd-b.nameEnd) } // names lie as they were found
	for start, end := 0, 1; start < len(keys); end++ {
		if end == len(keys) || band(keys[end]) > band(keys[end-1])+1 {
			slices.SortFunc(sorted[start:end], compare)
			start = end
		}
	}
	r.matches, r.spare, r.keys = sorted, r.matches, keys
}

// A ranking orders matches by distance, times its sign.
type ranking struct {
	search *geo.Search
	sign   int
}

func (by ranking) compare(a, b match) int { return by.sign * by.search.Compare(a.Hit, b.Hit) }

// sortFirst puts the first count matches in their places. The depth bounds what bad pivots can cost.
func (by ranking) sortFirst(m []match, count, depth int) {
	const leastPartitioned = 7
	switch {
	case count <= 0:
	case len(m) < leastPartitioned || depth == 0:
		slices.SortStableFunc(m, by.compare)
	default:
		less, greater := by.partition(m)
		by.sortFirst(m[:less], count, depth-1)
		by.sortFirst(m[len(m)-greater:], count-(len(m)-greater), depth-1)
	}
}

// partition moves the matches that are less than a pivot to the front, and
// those that are greater to the back. It returns how many there are of each.
func (by ranking) partition(m []match) (less, greater int) {
	swap(m, 0, by.pivot(m), 1)
	pivot := m[0]
	// The pivot's equals collect in m[:front] and m[back:]. Those in m[low:high] are yet to be seen.
	front, low, high, back := 1, 1, len(m), len(m)
	for low < high {
		order := by.compare(m[low], pivot)
		if order == 0 {
			swap(m, front, low, 1)
			front++
		}
		if order <= 0 {
			low++
			continue
		}
		for high--; high > low; high-- {
			if order = by.compare(m[high], pivot); order < 0 {
				swap(m, low, high, 1)
				low++
				break
			} else if order == 0 {
				back--
				swap(m, high, back, 1)
			}
		}
	}
	less, greater = low-front, back-high
	moved := min(front, less)
	swap(m, 0, low-moved, moved)
	moved = min(greater, len(m)-back)
	swap(m, low, len(m)-moved, moved)
	return less, greater
}

// pivot chooses the middle match of a few, the median of three of more, and a median of medians of many.
func (by ranking) pivot(m []match) int {
	const few, many = 7, 40
	middle, last, step := len(m)/2, len(m)-1, len(m)/8
	switch {
	case len(m) <= few:
		return middle
	case len(m) <= many:
		return by.median(m, 0, middle, last)
	}
	return by.median(m, by.median(m, 0, step, 2*step), by.median(m, middle-step, middle, middle+step), by.median(m, last-2*step, last-step, last))
}

func (by ranking) median(m []match, a, b, c int) int {
	rising, then := by.compare(m[a], m[b]) < 0, by.compare(m[b], m[c])
	switch {
	case rising && then < 0, !rising && then > 0:
		return b
	case rising == (by.compare(m[a], m[c]) < 0):
		return c
	}
	return a
}

// swap exchanges two runs of n matches.
func swap(m []match, i, j, n int) {
	for k := range n {
		m[i+k], m[j+k] = m[j+k], m[i+k]
	}
}
