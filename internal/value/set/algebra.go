package set

import (
	"cmp"
	"iter"
	"slices"

	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/members"
)

// An Operation combines one or more sets, which it may reorder, using an empty set as room.
type Operation func(room Set, sets []Set) Result

// A Result is the outcome of an [Operation], and must be stored or discarded.
// That of small sets is built in the room, with the order that Redis gives
// it. That of tables is a roster, which copies no member unless it is stored.
type Result struct {
	room Set

	listed bool // whether the roster is the result; the room then holds some that it borrows
	roster members.Roster

	// What Redis would make of it in a key.
	prefersInts, staysTable bool
}

// Union returns the members that any of the sets has.
func Union(room Set, sets []Set) Result {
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

// Intersection returns the members that all of the sets have.
func Intersection(room Set, sets []Set) Result {
	r := Result{room: room, prefersInts: true}
	sortByLen(sets)
	smallest, others := sets[0], sets[1:]
	if every(sets, Set.isTable) {
		r.listed, r.roster = true, smallest.table().Roster(room.cell.Env)
		for _, s := range others {
			r.roster.Keep(room.cell.Env, s.table(), true)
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
		r := Intersection(room, sets)
		defer r.Discard()
		return r.Len()
	}
	for member := range sets[0].each {
		if matches(member, sets[1:], true) {
			if count++; count == limit {
				break
			}
		}
	}
	return count
}

// Difference returns the members of the first set that none of the others has.
func Difference(room Set, sets []Set) Result {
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
			for member := range s.each {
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
	case s.cell.IsEmpty():
		s.addMatching(source, nil, true)
	case source.isInts():
		numbers := source.ints()
		s.cell.Spend(numbers.len() * value.ElementCost)
		for i := range numbers.len() {
			s.addNumber(numbers.at(i))
		}
	default:
		for member := range source.each {
			s.add(member)
		}
	}
}

// addMatching fills an empty set with the members of source that all of the others have, or that none has.
func (s Set) addMatching(source Set, others []Set, present bool) {
	if !source.isInts() || !every(others, Set.isInts) {
		for member := range source.each {
			if matches(member, others, present) {
				s.addNew(member)
			}
		}
		return
	}
	numbers := source.ints()
	s.cell.Spend(numbers.len() * (1 + len(others)) * value.ElementCost)
	for i := range numbers.len() {
		if n := numbers.at(i); every(others, func(other Set) bool { return other.ints().contains(n) == present }) {
			s.addNumber(n)
		}
	}
}

func matches(member []byte, sets []Set, present bool) bool {
	for _, s := range sets {
		if s.cell.Spend(value.ElementCost + len(member)); s.Contains(member) != present {
			return false
		}
	}
	return true
}

// Len returns the number of members.
func (r *Result) Len() int {
	if r.listed {
		return r.roster.Len()
	}
	return r.room.Len()
}

// All yields the members.
func (r *Result) All() iter.Seq[[]byte] { return r.each }

func (r *Result) each(yield func([]byte) bool) {
	if r.listed {
		r.roster.Names(r.room.cell.Env, yield)
	} else {
		r.room.each(yield)
	}
}

// Discard frees the result, and leaves the room empty.
func (r *Result) Discard() {
	r.roster.Free(r.room.cell.Env)
	r.room.clear()
}

// Store leaves the result in the room.
func (r *Result) Store() {
	if r.listed {
		r.copyRoster()
	}
	if r.room.settle(); r.prefersInts {
		r.room.preferInts()
	}
}

func (r *Result) copyRoster() {
	room, env := r.room, r.room.cell.Env
	// The roster may borrow from the room's table, which must outlive the copy.
	lender := room.cell.Root
	room.cell.Root = 0
	if r.staysTable || r.Len() > max(env.Limits.IntSetEntries, env.Limits.SetEntries) {
		room.becomeTable()
		r.roster.CopyTo(env, room.table())
	} else {
		if r.prefersInts {
			room.startStrings()
		}
		for member := range r.each {
			room.addNew(member)
		}
	}
	r.roster.Free(env)
	if lender != 0 {
		freeTable(env, lender)
	}
}
