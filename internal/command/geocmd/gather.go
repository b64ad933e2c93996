package geocmd

import (
	"math"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/geo"
	"github.com/sorrel-db/sorrel/internal/value/zset"
)

const (
	// fewMembers is how many it is quicker to test than to narrow down by looking up scores.
	fewMembers = 32
	// matchCost is about what it takes to sort and measure a match, in bytes copied.
	matchCost = 8 * value.ElementCost
	// manyMatches is where a search asks the loft for its memory.
	manyMatches = 2048
)

// results are the members that a search has found.
type results struct {
	search   geo.Search
	*scratch // own, or the loft's
	own      scratch
	loft     *command.Loft[scratch]
}

// A scratch is a search's memory. Its slices hold no pointers, so millions cost the collector nothing.
type scratch struct {
	matches []match
	names   []byte

	// Room for sorting:
	keys  []uint64
	spare []match
}

// outgrow moves what has been found to the loft's memory.
func (r *results) outgrow() {
	r.scratch = r.loft.Take()
	r.matches, r.names = append(r.matches[:0], r.own.matches...), append(r.names[:0], r.own.names...)
}

// A match is a member within the shape. The names of others are never read.
type match struct {
	geo.Hit
	nameAt, nameEnd int
}

func (r *results) name(m match) []byte { return r.names[m.nameAt:m.nameEnd] }

// gather finds a query's matches area by area, and by score within each.
func (r *results) gather(q *query) {
	r.scratch = &r.own
	r.search, r.matches, r.names = q.shape.Around(q.centre), r.matches[:0], r.names[:0]
	limit := math.MaxInt
	if q.has(optAny) {
		limit = q.count
	}
	if q.set.Len() <= fewMembers {
		r.gatherAmongFew(q.set, limit)
		return
	}
	var room [geo.MaxAreas]geo.Area
	for _, area := range r.search.AppendCover(room[:0]) {
		if len(r.matches) < limit {
			low, high := area.Scores()
			r.gatherArea(q.set, area, scoresBetween(q.set, low, high), limit)
		}
	}
}

// gatherAmongFew tests every member in one pass, and then deals out the matches by area.
func (r *results) gatherAmongFew(z zset.Set, limit int) {
	if r.test(z, z.All(), math.MaxInt); len(r.matches) == 0 {
		return
	}
	found := r.matches
	var room [geo.MaxAreas]geo.Area
	for _, area := range r.search.AppendCover(room[:0]) {
		if len(r.matches) == 2*len(found) {
			break
		}
		low, high := area.Scores()
		for _, m := range found {
			if low <= m.Score && m.Score < high {
				r.matches = append(r.matches, m)
			}
		}
	}
	dealt := r.matches[len(found):]
	r.matches = append(r.matches[:0], dealt[:min(limit, len(dealt))]...)
}

// gatherArea is given the ranks of the area's scores. It skips long stretches of them that lie outside it.
func (r *results) gatherArea(z zset.Set, area geo.Area, span zset.Span, limit int) {
	if span.Len() <= 2*fewMembers || !area.IsSparse() {
		r.test(z, span, limit)
		return
	}
	first, second := area.Split()
	_, gapStart := first.Scores()
	gapEnd, _ := second.Scores()
	gap := scoresBetween(z, gapStart, gapEnd)
	r.gatherArea(z, first, zset.Span{Start: span.Start, End: gap.Start}, limit)
	if len(r.matches) < limit {
		r.gatherArea(z, second, zset.Span{Start: gap.End, End: span.End}, limit)
	}
}

func scoresBetween(z zset.Set, low, high float64) zset.Span {
	return z.ByScore(zset.ScoreBound{Score: low}, zset.ScoreBound{Score: high, Exclusive: true})
}

// test adds the members of a span that are within the shape, until there are limit matches.
func (r *results) test(z zset.Set, span zset.Span, limit int) {
	for name, score := range z.Walk(span, zset.Ascending) {
		hit, within := r.search.Test(score)
		if !within {
			continue
		}
		r.matches = append(r.matches, match{hit, len(r.names), len(r.names) + len(name)})
		if r.names = append(r.names, name...); len(r.matches) == limit {
			return
		}
		if len(r.matches) == manyMatches && r.scratch == &r.own {
			r.outgrow()
		}
	}
}
