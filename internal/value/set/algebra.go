package set

import (
	"cmp"
	"slices"

	"github.com/sorrel-db/sorrel/internal/value/members"
)

// An Operation is a way to combine sets.
type Operation int

// The operations.
const (
	Union        Operation = iota // the members that any set has
	Intersection                  // those that all have
	Difference                    // those of the first that no other has
)

// Apply combines one or more sets, which it may reorder, using an empty set as room.
func (op Operation) Apply(room Set, sets []Set) Result {
	switch op {
	case Union:
		return unite(room, sets)
	case Intersection:
		return intersect(room, sets)
	default:
		return subtract(room, sets)
	}
}

func unite(room Set, sets []Set) Result {
	r := Result{room: room}
	if !slices.ContainsFunc(sets, Set.isTable) {
		for _, s := range sets {
			room.addAll(s)
		}
		return r
	}
	tables := make([]*members.Table, 0, 8)
	room.becomeTable()
	for _, s := range sets {
		if s.isTable() {
			tables = append(tables, s.table())
		} else {
			room.addAll(s)
		}
	}
	r.listed, r.roster = true, members.Union(room.cell.Env, append(tables, room.table()))
	return r
}

func intersect(room Set, sets []Set) Result {
	r := Result{room: room, prefersInts: true}
	sortByLen(sets)
	smallest, others := sets[0], sets[1:]
	if every(sets, Set.isTable) {
		r.listed, r.roster = true, smallest.table().Roster(room.cell.Env)
		for _, s := range others {
			if s.table() != smallest.table() {
				r.roster.Keep(room.cell.Env, s.table(), true)
			}
		}
		return r
	}
	if smallest.encoding() != asInts {
		room.startStrings()
	}
	room.addMatching(smallest, others, true)
	return r
}

// CountCommon returns the size of the sets' intersection, but stops counting at a limit.
func CountCommon(room Set, sets []Set, limit int) (count int) {
	sortByLen(sets)
	if limit >= sets[0].Len() {
		r := intersect(room, sets)
		defer r.Discard()
		return r.Len()
	}
	for member := range sets[0].All() {
		if matches(member, sets[1:], true) {
			if count++; count == limit {
				break
			}
		}
	}
	return count
}

func subtract(room Set, sets []Set) Result {
	r := Result{room: room}
	first, others, limits := sets[0], sets[1:], room.cell.Limits
	subtracts := isCheaperToSubtract(sets)
	switch {
	case first.isTable() && (!subtracts || first.Len() > max(limits.IntSetEntries, limits.SetEntries)):
		r.listed, r.roster, r.staysTable = true, first.table().Roster(room.cell.Env), subtracts
		r.dropAll(others)
	case subtracts:
		room.addAll(first)
		for _, s := range others {
			for member := range s.All() {
				room.remove(member)
			}
		}
	default:
		room.addMatching(first, others, false)
	}
	return r
}

// isCheaperToSubtract weighs removing the others' members from a copy of the first set
// against looking its members up in each. The choice shows in the order, so it is Redis's.
func isCheaperToSubtract(sets []Set) bool {
	lookups, removals := 0, 0
	for _, s := range sets {
		if n := s.Len(); n > 0 {
			lookups, removals = lookups+sets[0].Len(), removals+n
		}
	}
	return lookups/2 > removals
}

// dropAll takes the members of some sets off the roster. Those too small to be worth a pass each share one.
func (r *Result) dropAll(sets []Set) {
	env := r.room.cell.Env
	r.room.becomeTable()
	for _, s := range sets {
		if s.isTable() && s.Len() >= r.roster.Len()/16 {
			r.roster.Keep(env, s.table(), false)
		} else {
			r.room.addAll(s)
		}
	}
	if r.room.Len() > 0 {
		r.roster.Keep(env, r.room.table(), false)
	}
}

func (s Set) isTable() bool { return s.encoding() == asTable }
func (s Set) isInts() bool  { return s.encoding() == asInts }

func every(sets []Set, holds func(Set) bool) bool {
	return !slices.ContainsFunc(sets, func(s Set) bool { return !holds(s) })
}

func sortByLen(sets []Set) {
	slices.SortStableFunc(sets, func(a, b Set) int { return cmp.Compare(a.Len(), b.Len()) })
}

func (s Set) addAll(source Set) {
	switch {
	case s.isInts() && source.isInts() && s.mergeInts(source.ints()):
	case s.cell.IsEmpty():
		s.addMatching(source, nil, true)
	case s.isIndexable() && source.isIndexable():
		s.addMatchingStrings(source, []Set{s}, false)
	default:
		for member := range source.All() {
			s.add(member)
		}
	}
}
