package zset

import (
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/value/members"
)

// search returns how many members come before a cut.
func (l large) search(c *cut) int {
	to, before := l.leafOf(c)
	return before + l.searchLeaf(to, c)
}

// between is search for two cuts, whose leaves load together.
func (l large) between(low, high *cut) (start, end int) {
	lowLeaf, start := l.leafOf(low)
	highLeaf, end := l.leafOf(high)
	return start + l.searchLeaf(lowLeaf, low), end + l.searchLeaf(highLeaf, high)
}

// betweenNames is between for cuts by name. Each step of a descent then visits an item, so a short range makes only one.
func (l large) betweenNames(low, high *cut) (start, end int) {
	to, before := l.leafOf(low)
	start = before + l.searchLeaf(to, low)
	if high.followsName(members.Name(l.env.Heap, l.leaf(to).at(to.count-1))) {
		return start, l.search(high)
	}
	return start, before + l.searchLeaf(to, high)
}

// rankOf returns the rank of a member that was found.
func (l large) rankOf(it *members.Item) int {
	to, before := l.leafOfItem(it)
	return before + l.leaf(to).index(it.Ref)
}

func (l large) leafOfItem(it *members.Item) (to *link, before int) {
	return l.leafOf(&cut{score: itemScore(it.Value()), name: it.Name(), by: byBoth, after: true})
}

// leafOf returns the last leaf that starts before a cut, or else the first, and how many
// members come before that leaf. It starts to load the leaf.
func (l large) leafOf(c *cut) (to *link, before int) {
	to = &l.top
	for range l.height {
		links := l.branch(to).used()
		i := 0
		for c.by != byName && i+1 < len(links) && links[i+1].first.score < c.score {
			before += links[i].count
			i++
		}
		if i+1 < len(links) && c.ties(links[i+1].first.score) {
			for last := i + l.countTiesBefore(links[i+1:], c); i < last; i++ {
				before += links[i].count
			}
		}
		to = &links[i]
	}
	l.prefetchLeaf(to)
	return to, before
}

// countTiesBefore returns how many links start before a cut, given that the first ties with it.
func (l large) countTiesBefore(links []link, c *cut) int {
	low, high := 0, len(links)
	for low < high {
		mid := (low + high) / 2
		if l.followsTie(links[mid].first, c) {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return low
}

func (l large) followsTie(k key, c *cut) bool {
	switch {
	case !c.ties(k.score):
		return false
	case c.by == byScore:
		return c.after
	}
	return c.followsName(members.Name(l.env.Heap, k.item))
}

// searchLeaf returns how many members of a leaf come before a cut. Where rough scores leave
// that open, it narrows it down among every stride-th item, then among those between two.
func (l large) searchLeaf(to *link, c *cut) int {
	const stride = 8
	f := l.leaf(to)
	start, end := 0, f.len()
	if c.by != byName {
		start, end = f.around(c.score)
	}
	start += stride * l.searchItems(f, start+stride-1, stride, (end-start)/stride, c)
	return start + l.searchItems(f, start, 1, min(stride-1, end-start), c)
}

// searchItems returns how many come before a cut among n items, a step apart. It loads them all at once.
func (l large) searchItems(f leaf, first, step, n int, c *cut) int {
	h := l.env.Heap
	for i := range n {
		h.Prefetch(f.at(first+i*step), 0)
	}
	low, high := 0, n
	for low < high {
		if mid := (low + high) / 2; c.followsItem(h, f.at(first+mid*step)) {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return low
}

func (c *cut) followsItem(h *mem.Heap, item mem.Ref) bool {
	if c.by == byName {
		return c.followsName(members.Name(h, item))
	}
	return c.follows(loadMember(h, item))
}

// leafAt returns the leaf that has a rank, and the rank within it.
func (l large) leafAt(rank int) (to *link, within int) {
	to = &l.top
	for range l.height {
		b := l.branch(to)
		i, within := b.locate(rank, to.count)
		to, rank = &b.links[i], within
	}
	return to, rank
}

// appendPlaces appends the items of a span, and starts to load them.
func (l large) appendPlaces(places []place, span Span) []place {
	for span.Len() > 0 {
		to, at := l.leafAt(span.Start)
		f := l.leaf(to)
		for end := min(to.count, at+span.Len()); at < end; at++ {
			item := f.at(at)
			l.env.Heap.Prefetch(item, 0)
			places = append(places, place(item))
			span.Start++
		}
	}
	return places
}

func (l large) branch(to *link) *branch { return mem.At[branch](l.env.Heap, to.node) }
