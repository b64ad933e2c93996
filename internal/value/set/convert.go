package set

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/members"
)

// startStrings makes a small set one of no strings.
func (s Set) startStrings() {
	header := strings(s.cell.Splice(0, len(s.cell.Packed), stringsHeader))
	header[0] = stringsTag
	header.setLen(0)
}

// leaveInts gives a set of integers an encoding that can hold any string.
func (s Set) leaveInts() {
	old := s.ints()
	old.b = append(make([]byte, 0, 256), old.b...)
	s.startStrings()
	for i := range old.len() {
		s.addNew(s.format(old.at(i)))
	}
}

// preferInts makes a set of strings one of integers, if it can be.
func (s Set) preferInts() {
	if s.encoding() == asInts || s.Len() > s.cell.Limits.IntSetEntries {
		return
	}
	numbers := make([]int64, 0, 128)
	for member := range s.All() {
		n, isInt := num.ParseInt(member)
		if !isInt {
			return
		}
		numbers = append(numbers, n)
	}
	slices.Sort(numbers)
	s.clear()
	for _, n := range numbers {
		s.addNumber(n)
	}
}

// addNumber is add for a member that is an integer.
func (s Set) addNumber(n int64) {
	if s.encoding() == asInts {
		s.addInt(n)
	} else {
		s.add(s.format(n))
	}
}

// becomeTable leaves the cell's Text alone, since the member that overflows the set may be in it.
func (s Set) becomeTable() {
	root, t := mem.New[members.Table](s.cell.Mem)
	text := s.cell.Text
	for member := range s.All() {
		var it members.Item
		t.Find(s.cell.Env, member, &it)
		t.Put(s.cell.Env, &it, member, 0, false)
	}
	s.clear()
	s.cell.Root, s.cell.Text = root, text
}

// settle empties the cell of a set that has no members.
func (s Set) settle() {
	if !s.cell.IsEmpty() && s.Len() == 0 {
		s.clear()
	}
}

func (s Set) clear() {
	if s.cell.Root != 0 {
		freeTable(s.cell.Env, s.cell.Root)
		s.cell.Root = 0
	}
	s.cell.Splice(0, len(s.cell.Packed), 0)
}

func freeTable(env *value.Env, root mem.Ref) {
	mem.At[members.Table](env.Heap, root).Clear(env)
	mem.Delete[members.Table](env.Mem, root)
}
