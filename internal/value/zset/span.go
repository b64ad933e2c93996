package zset

import (
	"bytes"
	"math"
)

// A Span is the ranks from Start up to, but not including, End, which is no less.
type Span struct{ Start, End int }

// Len returns the number of ranks.
func (s Span) Len() int { return s.End - s.Start }

// A Direction is an order in which to take members.
type Direction bool

// The directions.
const (
	Ascending  Direction = false
	Descending Direction = true
)

// Slice returns up to count ranks of the span, having skipped some from the end at which a direction starts.
func (s Span) Slice(skip, count int, dir Direction) Span {
	skip = min(skip, s.Len())
	count = min(count, s.Len()-skip)
	if dir == Descending {
		return Span{s.End - skip - count, s.End - skip}
	}
	return Span{s.Start + skip, s.Start + skip + count}
}

// All returns the ranks of all the members.
func (z Set) All() Span { return Span{0, z.Len()} }

// A ScoreBound is one end of a range of scores.
type ScoreBound struct {
	Score     float64
	Exclusive bool
}

// ByScore returns the ranks of the members with scores in a range.
func (z Set) ByScore(low, high ScoreBound) Span {
	from := cut{score: low.Score, after: low.Exclusive, by: byScore}
	to := cut{score: high.Score, after: !high.Exclusive, by: byScore}
	start, end := 0, z.Len()
	switch {
	case low == ScoreBound{Score: math.Inf(-1)}:
		end = z.search(&to)
	case high == ScoreBound{Score: math.Inf(1)}:
		start = z.search(&from)
	case z.isLarge():
		start, end = z.large().between(&from, &to)
	default:
		start, end = z.search(&from), z.search(&to)
	}
	return Span{start, max(start, end)}
}

// A NameBound is one end of a range of names.
type NameBound struct {
	Name      []byte
	Exclusive bool
	Infinity  int // -1 for a bound below all names, or 1 for one above them
}

// ByName returns the ranks of the members with names in a range. It takes the names to
// be in order, as they are when the scores are equal. Otherwise the span is arbitrary.
func (z Set) ByName(low, high NameBound) Span {
	from := cut{name: low.Name, after: low.Exclusive, by: byName}
	to := cut{name: high.Name, after: !high.Exclusive, by: byName}
	var start, end int
	if z.isLarge() && low.Infinity == 0 && high.Infinity == 0 {
		start, end = z.large().betweenNames(&from, &to)
	} else {
		start, end = z.searchName(&from, low.Infinity), z.searchName(&to, high.Infinity)
	}
	return Span{start, max(start, end)}
}

func (z Set) searchName(c *cut, infinity int) int {
	switch {
	case infinity < 0:
		return 0
	case infinity > 0:
		return z.Len()
	}
	return z.search(c)
}

// search returns how many members come before a cut.
func (z Set) search(c *cut) int {
	if z.isLarge() {
		return z.large().search(c)
	}
	_, rank := z.small().search(c)
	return rank
}

// A cut divides the order of a set in two, just before or after the members that equal it.
type cut struct {
	score float64
	name  []byte
	by    criteria
	after bool
}

// criteria say what a cut compares.
type criteria uint8

const (
	byBoth criteria = iota
	byScore
	byName
)

// ties reports whether a score leaves it open which side a member is on.
func (c *cut) ties(score float64) bool { return score == c.score || c.by == byName }

// followsName reports whether the cut comes after a member whose score ties.
func (c *cut) followsName(name []byte) bool {
	if c.by == byScore {
		return c.after
	}
	order := bytes.Compare(name, c.name)
	return order < 0 || order == 0 && c.after
}

// follows reports whether the cut comes after a member.
func (c *cut) follows(name []byte, score float64) bool {
	if c.ties(score) {
		return c.followsName(name)
	}
	return score < c.score
}
