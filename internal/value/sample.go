package value

import "math/rand/v2"

// A Sample says how many members to pick at random.
type Sample struct {
	Count   int
	Repeats bool // whether one member may be picked several times
}

// Size returns how many picks there will be from n members.
func (s Sample) Size(n int) int {
	if s.Repeats && n > 0 {
		return s.Count
	}
	return min(s.Count, n)
}

// Indexes picks among the numbers below n. Distinct picks come in ascending order, and take O(n).
func (s Sample) Indexes(n int, visit func(index int)) {
	wanted := s.Size(n)
	if s.Repeats || wanted == 1 {
		for range wanted {
			visit(rand.IntN(n))
		}
		return
	}
	selection := Selection{Wanted: wanted, Left: n}
	for i := 0; selection.Wanted > 0; i++ {
		if selection.Takes() {
			visit(i)
		}
	}
}

// Records picks among records that lie one after another, as in a packed value.
// Size measures the one at the start of a slice. Distinct picks keep their order.
func (s Sample) Records(b []byte, size func([]byte) int, visit func(record []byte)) {
	bounds := make([]int32, 1, 129)
	for at := 0; at < len(b); {
		at += size(b[at:])
		bounds = append(bounds, int32(at))
	}
	s.Indexes(len(bounds)-1, func(i int) { visit(b[bounds[i]:bounds[i+1]]) })
}

// A Selection picks Wanted of Left candidates in one pass. All subsets are equally likely.
type Selection struct{ Wanted, Left int }

// Takes reports whether the next candidate is picked.
func (s *Selection) Takes() bool {
	taken := s.Wanted >= s.Left || rand.IntN(s.Left) < s.Wanted
	if s.Left--; taken {
		s.Wanted--
	}
	return taken
}
