package list

import (
	"bytes"
	"iter"

	"github.com/sorrel-db/sorrel/internal/value/packed"
)

// compareCost is about what it costs to pass over an element, in bytes copied.
const compareCost = 8

// A match is an element's number and offset in its run.
type match struct{ i, at uint16 }

// A search finds the elements that equal a string, a run at a time.
type search struct {
	text    []byte
	needle  packed.Needle
	matches [maxPageElements]match
}

func (s *search) set(text []byte) {
	s.text = text
	s.needle.Set(text)
}

// in returns, from left to right, the matches in a run that are nearest to an end, up to a limit.
func (s *search) in(r *run, from End, limit int) []match {
	if !r.accepts(s.text) {
		return nil
	}
	found := 0
	for i, at := 0, 0; i < r.count && (from == Right || found < limit); i++ {
		element := r.bytes[at : at+r.sizeAt(at)]
		if r.width == 0 && s.needle.Is(element) || r.width != 0 && bytes.Equal(element, s.text) {
			s.matches[found] = match{uint16(i), uint16(at)}
			found++
		}
		at += len(element)
	}
	return s.matches[max(0, found-limit):found]
}

// visit loads the leaf that holds an index, for a search.
func (l List) visit(f *leaf, index int) {
	l.load(f, index)
	l.cell.Spend(len(f.bytes) + f.count*compareCost)
}

// beyond returns the index that a walk from an end comes to after the leaf.
func (f *leaf) beyond(from End) int {
	if from == Right {
		return f.first - 1
	}
	return f.first + f.count
}

// Find yields the indexes of the first elements from an end that equal s, up to a
// limit. It looks only at so many elements.
func (l List) Find(s []byte, from End, limit, among int) iter.Seq[int] {
	return func(yield func(int) bool) { l.find(s, from, limit, among, yield) }
}

func (l List) find(text []byte, from End, limit, among int, yield func(int) bool) {
	var s search
	var f leaf
	s.set(text)
	among = min(among, l.Len())
	low := from.of(l.Len() - among)
	within := func(index int) bool { return index >= low && index < low+among }
	for next := from.of(l.Len() - 1); limit > 0 && within(next); next = f.beyond(from) {
		l.visit(&f, next)
		matches := s.in(&f.run, from, limit)
		limit -= len(matches)
		for i := range matches {
			if from == Right {
				i = len(matches) - 1 - i
			}
			if index := f.first + int(matches[i].i); !within(index) || !yield(index) {
				return
			}
		}
	}
}

// Remove removes the first elements from an end that equal text, up to a limit, and returns how many.
func (l List) Remove(text []byte, from End, limit int) (removed int) {
	var s search
	var f leaf
	s.set(text)
	// A merge may bring elements that were passed into the next leaf, but none of those match.
	for next := from.of(l.Len() - 1); removed < limit && next >= 0 && next < l.Len(); next = f.beyond(from) {
		l.visit(&f, next)
		if matches := s.in(&f.run, from, limit-removed); len(matches) > 0 {
			l.removeMatches(&f, matches)
			removed += len(matches)
		}
	}
	return removed
}

// removeMatches closes up the elements between the matches, which leaves one gap to cut.
func (l List) removeMatches(f *leaf, matches []match) {
	l.keep(f.page)
	gap, size := int(matches[0].at), f.sizeAt(int(matches[0].at))
	for i, m := range matches[1:] {
		gap += copy(f.bytes[gap:], f.bytes[int(matches[i].at)+size:m.at])
	}
	if f.page != nil && f.last {
		l.root().tail = tail{}
	}
	l.splice(f, gap, size*len(matches), 0)
	f.count -= len(matches)
	l.settle(f, true)
}
