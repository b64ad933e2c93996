package stdlib

import "github.com/sorrel-db/sorrel/internal/lua"

// sorter is table.sort.
//
// A script sees every comparison, the order in which ties end up, and what an
// inconsistent order function causes. So the comparisons and exchanges have to
// be Redis's, in its order, and no other sort will do. They are those of a
// quicksort that orders the first, middle and last items, parks the median of
// them next to the last, partitions inwards from both ends, and takes the
// shorter side first.
type sorter struct {
	m     *lua.Machine
	t     *lua.Table
	order lua.Value
}

// segment is the items from first to last, both included.
type segment struct{ first, last int }

func (g segment) len() int    { return g.last - g.first + 1 }
func (g segment) middle() int { return (g.first + g.last) / 2 }

func sortTable(m *lua.Machine) int {
	s := sorter{m: m, t: m.CheckTable(1), order: m.Arg(2)}
	if !s.order.IsNil() {
		m.Check(2, lua.KindFunction)
	}
	// With the shorter side on top, the list grows only as the logarithm.
	unsorted := append(make([]segment, 0, 32), segment{1, s.t.Len()})
	for len(unsorted) > 0 {
		g := unsorted[len(unsorted)-1]
		unsorted = unsorted[:len(unsorted)-1]
		if s.orderSamples(g); g.len() <= 3 {
			continue
		}
		if below, above := s.split(g); below.len() < above.len() {
			unsorted = append(unsorted, above, below)
		} else {
			unsorted = append(unsorted, below, above)
		}
	}
	return 0
}

// orderSamples sorts the first, middle and last items, or as many as there are.
func (s *sorter) orderSamples(g segment) {
	if g.len() >= 2 {
		s.orderPair(g.first, g.last)
	}
	if g.len() >= 3 && !s.orderPair(g.first, g.middle()) {
		s.orderPair(g.middle(), g.last)
	}
}

// orderPair exchanges items i and j if j's is the lesser, and reports whether it did.
func (s *sorter) orderPair(i, j int) bool {
	inverted := s.less(s.t.GetInt(j), s.t.GetInt(i))
	if inverted {
		s.exchange(i, j)
	}
	return inverted
}

// split puts the middle item in its final place, and returns what lies on each side.
func (s *sorter) split(g segment) (below, above segment) {
	pivot, parked := s.t.GetInt(g.middle()), g.last-1
	s.m.Push(pivot) // it counts as memory even if the order function empties the table
	s.exchange(g.middle(), parked)
	unplaced := segment{g.first + 1, parked - 1}
	for {
		unplaced.first = s.misplaced(g, unplaced.first, +1, pivot)
		unplaced.last = s.misplaced(g, unplaced.last, -1, pivot)
		if unplaced.len() <= 0 {
			break
		}
		s.exchange(unplaced.first, unplaced.last)
		unplaced = segment{unplaced.first + 1, unplaced.last - 1}
	}
	s.exchange(parked, unplaced.first)
	s.m.Pop(1)
	return segment{g.first, unplaced.first - 1}, segment{unplaced.first + 1, g.last}
}

// misplaced walks from item i to the first that is not on its side of the
// pivot. With a consistent order, the samples stop it inside the segment.
func (s *sorter) misplaced(g segment, i, direction int, pivot lua.Value) int {
	for ; ; i += direction {
		lesser, greater := s.t.GetInt(i), pivot
		if direction < 0 {
			lesser, greater = greater, lesser
		}
		if !s.less(lesser, greater) {
			return i
		}
		if direction > 0 && i > g.last || direction < 0 && i < g.first {
			s.m.Raisef("invalid order function for sorting")
		}
	}
}

func (s *sorter) less(a, b lua.Value) bool {
	if s.order.IsNil() {
		s.m.Step(1)
		return s.m.Less(a, b)
	}
	return s.m.Call(s.order, a, b).Truthy()
}

func (s *sorter) exchange(i, j int) {
	a, b := s.t.GetInt(i), s.t.GetInt(j)
	s.m.RawSet(s.t, lua.Int(i), b)
	s.m.RawSet(s.t, lua.Int(j), a)
}
