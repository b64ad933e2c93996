package set

import (
	"math/rand/v2"

	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/members"
	"github.com/sorrel-db/sorrel/internal/value/packed"
)

// Add adds one or more members, and returns how many were new.
func (s Set) Add(names ...[]byte) (added int) {
	s.expect(names)
	for member := range s.Prefetching(names) {
		if s.add(member) {
			added++
		}
	}
	return added
}

// expect chooses the encoding as Redis does: by how many members come at once, distinct or not.
func (s Set) expect(names [][]byte) {
	limits := s.cell.Limits
	if s.cell.IsEmpty() {
		if _, isInt := num.ParseInt(names[0]); !isInt || len(names) > limits.IntSetEntries {
			s.startStrings()
		}
	}
	if e := s.encoding(); e == asInts && len(names) > limits.IntSetEntries || e == asStrings && len(names) > limits.SetEntries {
		s.becomeTable()
	}
}

func (s Set) add(member []byte) bool {
	switch s.encoding() {
	case asTable:
		return s.addToTable(member)
	case asStrings:
		if _, size := s.findString(member); size > 0 {
			return false
		}
		s.appendString(member)
		return true
	default:
		if n, isInt := num.ParseInt(member); isInt {
			return s.addInt(n)
		}
		s.leaveInts()
		return s.add(member)
	}
}

// addNew is add for what is known not to be a member.
func (s Set) addNew(member []byte) {
	if s.encoding() == asStrings {
		s.appendString(member)
	} else {
		s.add(member)
	}
}

func (s Set) addToTable(member []byte) bool {
	var it members.Item
	t := s.table()
	if t.Find(s.cell.Env, member, &it) {
		return false
	}
	t.Put(s.cell.Env, &it, member, 0, false)
	s.cell.Changed = true
	return true
}

// Remove takes out members, and returns how many were there.
func (s Set) Remove(names ...[]byte) (removed int) {
	for member := range s.Prefetching(names) {
		if s.remove(member) {
			removed++
		}
	}
	s.settle()
	return removed
}

func (s Set) remove(member []byte) bool {
	switch s.encoding() {
	case asTable:
		var it members.Item
		if !s.table().Find(s.cell.Env, member, &it) {
			return false
		}
		s.removeItem(&it)
	case asStrings:
		at, size := s.findString(member)
		if size == 0 {
			return false
		}
		s.removeStringAt(at, size)
	default:
		n, isInt := num.ParseInt(member)
		index, found := s.ints().search(n)
		if !isInt || !found {
			return false
		}
		s.removeIntAt(index)
	}
	return true
}

func (s Set) removeItem(it *members.Item) {
	s.table().Remove(s.cell.Env, it)
	s.cell.Changed = true
}

// Pop visits a random member of a set that is not empty, and then removes it.
func (s Set) Pop(visit func(member []byte)) {
	switch s.encoding() {
	case asTable:
		var it members.Item
		s.cell.Spend(4 * value.ElementCost)
		s.table().Random(s.cell.Env, &it)
		visit(it.Name())
		s.removeItem(&it)
	case asStrings:
		p := s.strings()
		s.cell.Spend(len(p))
		at := p.randomOffset()
		text, size := packed.Text(p[at:], &s.cell.Text)
		visit(text)
		s.removeStringAt(at, size)
	default:
		index := rand.IntN(s.ints().len())
		visit(s.format(s.ints().at(index)))
		s.removeIntAt(index)
	}
	s.settle()
}
