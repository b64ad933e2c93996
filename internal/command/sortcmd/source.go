package sortcmd

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/list"
	"github.com/sorrel-db/sorrel/internal/value/set"
	"github.com/sorrel-db/sorrel/internal/value/zset"
)

// readSource copies all of a key's elements or, if they are to stay unsorted, just those of the result.
func (s *sorter) readSource(k keyspace.Key) ([][]byte, error) {
	kind, _ := s.tx.KindOf(k)
	if kind != value.Set && kind != value.SortedSet {
		kind = value.List
	}
	cell, err := s.tx.Read(k, kind)
	if err != nil {
		return nil, err
	}
	switch kind {
	case value.Set:
		return s.readSet(set.Of(cell)), nil
	case value.SortedSet:
		return s.readSortedSet(zset.Of(cell)), nil
	default:
		return s.readList(list.Of(cell)), nil
	}
}

// wanted returns the places to read of n, and room for their elements. Reversed says that they count from the end.
func (s *sorter) wanted(n int) (start, end int, reversed bool, elements [][]byte) {
	if end = n; s.unsorted {
		start, end = s.window(n)
	}
	s.tx.Spend((end - start) * value.ElementCost)
	s.expect(end - start)
	return start, end, s.unsorted && s.descending, s.texts.take(end - start)
}

func (s *sorter) copyOf(element []byte) []byte {
	s.tx.Spend(len(element))
	return append(s.bytes.take(len(element)), element...)
}

func (s *sorter) readList(l list.List) [][]byte {
	start, end, reversed, elements := s.wanted(l.Len())
	if start == end {
		return nil
	}
	if reversed {
		start = l.Len() - end
	}
	var cursor list.Cursor
	elements = append(elements, s.copyOf(cursor.Seek(l, start)))
	for len(elements) < cap(elements) {
		elements = append(elements, s.copyOf(cursor.Next()))
	}
	if reversed {
		slices.Reverse(elements)
	}
	return elements
}

func (s *sorter) readSortedSet(z zset.Set) [][]byte {
	start, end, reversed, elements := s.wanted(z.Len())
	direction := zset.Direction(reversed)
	for name := range z.Walk(z.All().Slice(start, end-start, direction), direction) {
		elements = append(elements, s.copyOf(name))
	}
	return elements
}

func (s *sorter) readSet(members set.Set) [][]byte {
	if s.unsorted && (s.stores || s.inScript) {
		// A set has no order of its own that a replica would share.
		s.unsorted, s.alpha, s.by = false, true, pattern{}
	}
	start, end, _, elements := s.wanted(members.Len())
	place := 0
	for member := range members.All() {
		if place == end {
			break
		}
		if place++; place > start {
			elements = append(elements, s.copyOf(member))
		}
	}
	return elements
}
