package zset

import (
	"iter"
	"slices"

	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/table"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/members"
)

// A place is where a member is: an offset into a small set, or the Ref of a large one's item.
type place uint64

const (
	// walkRoom holds all the places of a small set, under the default limits.
	walkRoom = 128
	// prefetchBatch is how many items are loaded at once.
	prefetchBatch = 32
)

// Walk yields the names and scores in a span, and charges for the work. A name is
// valid until the set yields another. The set must not change meanwhile.
func (z Set) Walk(span Span, dir Direction) iter.Seq2[[]byte, float64] {
	return func(yield func([]byte, float64) bool) {
		var room [walkRoom]place
		for left := span; left.Len() > 0; {
			for _, at := range z.nextPlaces(room[:0], &left, dir) {
				if !yield(z.member(at)) {
					return
				}
			}
		}
	}
}

// nextPlaces takes some ranks off a span, and appends their places in the order of the walk.
func (z Set) nextPlaces(places []place, left *Span, dir Direction) []place {
	if z.isLarge() {
		batch := left.Slice(0, prefetchBatch, dir)
		z.cell.Spend(batch.Len() * value.ElementCost)
		places = z.large().appendPlaces(places, batch)
	} else {
		places = z.small().appendPlaces(places, *left)
	}
	if *left = left.Slice(len(places), left.Len(), dir); dir == Descending {
		slices.Reverse(places)
	}
	return places
}

func (z Set) member(at place) (name []byte, score float64) {
	if z.isLarge() {
		return loadMember(z.cell.Heap, mem.Ref(at))
	}
	return z.small().member(int(at))
}

// each yields all the members in the order that is best for combining sets: large ones
// share that of their tables. It charges as it goes, so a caller may stop early.
func (z Set) each(yield func(name []byte, score float64) bool) {
	if z.isLarge() {
		for it := range z.large().members.Range(z.cell.Env, 0, table.End) {
			if z.cell.Spend(value.ElementCost + len(it.Name())); !yield(it.Name(), itemScore(it.Value())) {
				return
			}
		}
		return
	}
	s := z.small()
	for at := countSize; at < len(s.Packed) && yield(s.member(at)); {
		at = s.skip(at, 1)
	}
}

// Scan visits about count members from a cursor on, or all of a small set. It returns the next cursor, or 0 at the end.
func (z Set) Scan(cursor uint64, count int, visit func(name []byte, score float64)) uint64 {
	if z.isLarge() {
		return z.large().members.Scan(z.cell.Env, cursor, count, func(it *members.Item) {
			visit(it.Name(), itemScore(it.Value()))
		})
	}
	for name, score := range z.each {
		visit(name, score)
	}
	return 0
}

// Sample visits s.Size(z.Len()) members, picked at random. All of a small set come from the highest down, as in Redis.
func (z Set) Sample(s value.Sample, visit func(name []byte, score float64)) {
	if z.isLarge() {
		z.large().members.Sample(z.cell.Env, s, func(it members.Item) { visit(it.Name(), itemScore(it.Value())) })
		return
	}
	var room [walkRoom]place
	places := z.small().appendPlaces(room[:0], z.All())
	s.Indexes(len(places), func(i int) { visit(z.member(places[len(places)-1-i])) })
}
