// Package glob matches byte strings against the patterns of KEYS and SCAN.
//
// Everything in a pattern but a star stands for exactly one byte, so the stars
// cut it into segments of fixed width. The first and the last are anchored to
// the ends of the subject. Each one between is taken at its leftmost place,
// which leaves the most room for the rest, so matching never backtracks over a
// star. Only the search for an inner segment can cost more than linear time,
// and [Pattern.Cost] says by how much.
//
// A compiled pattern takes five bytes for each byte of source, or up to fifteen
// if it is all scattered classes. A bit-parallel automaton would search faster
// in the worst case, but its table takes 2 kB for even the shortest segment.
package glob

import "math"

// Pattern is a compiled pattern. It is immutable and safe for concurrent use.
type Pattern struct {
	head    segment   // before the first star
	inner   []segment // between stars
	tail    segment   // after the last star
	starred bool

	minLen        int // of a matching subject; unmatchable if there is none
	stepsPerPlace int // the most that ruling out one place costs any inner segment
}

const unmatchable = math.MaxInt

// Match reports whether the whole of s matches the pattern.
func (p *Pattern) Match(s []byte) bool {
	if len(s) < p.minLen {
		return false
	}
	if !p.starred {
		return p.head.matches(s)
	}
	start, end := p.head.width(), len(s)-p.tail.width()
	if !p.head.matches(s[:start]) || !p.tail.matches(s[end:]) {
		return false
	}
	s = s[start:end]
	for i := range p.inner {
		seg := &p.inner[i]
		at := seg.index(s)
		if at < 0 {
			return false
		}
		s = s[at+seg.width():]
	}
	return true
}

// Cost returns an upper bound on the work of matching a subject of the given
// length, in steps of about one byte comparison. It is at least 1, never falls
// as the length grows, and stops at [math.MaxInt32] so that callers can add
// costs up.
func (p *Pattern) Cost(subjectLen int) int {
	if subjectLen < p.minLen {
		return 1
	}
	places := min(subjectLen-p.minLen+1, math.MaxInt32)
	cost := 1 + int64(p.minLen) + int64(places)*int64(min(p.stepsPerPlace, math.MaxInt32))
	return int(min(cost, math.MaxInt32))
}
