package zset

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/members"
)

// A loader builds a large set from the bottom up, out of distinct members that come in order.
type loader struct {
	large
	self   mem.Ref
	leaves []link

	// Members wait until there are enough to prefetch their slots together.
	names   [prefetchBatch][]byte
	scores  [prefetchBatch]float64
	waiting int
}

func newLoader(env *value.Env) *loader {
	self, l := newLarge(env)
	return &loader{large: l, self: self}
}

// add borrows the name until finish.
func (ld *loader) add(name []byte, score float64) {
	ld.names[ld.waiting], ld.scores[ld.waiting] = name, score
	if ld.waiting++; ld.waiting == prefetchBatch {
		ld.flush()
	}
}

func (ld *loader) flush() {
	var room [prefetchBatch * listingSize]byte
	var it members.Item
	names, listings := ld.names[:ld.waiting], leaf(room[:ld.waiting*listingSize])
	ld.members.Prefetch(ld.env, names, 1)
	for i, name := range names {
		ld.members.Find(ld.env, name, &it)
		ld.putItem(&it, name, ld.scores[i])
		listings.set(i, key{ld.scores[i], it.Ref})
	}
	ld.list(listings)
	ld.waiting = 0
}

// list puts in the tree up to a batch of members that the table has.
func (ld *loader) list(listings leaf) {
	if len(ld.leaves) == 0 || ld.leaves[len(ld.leaves)-1].count+listings.len() > maxLeaf {
		ld.leaves = append(ld.leaves, link{})
	}
	ld.appendToLeaf(&ld.leaves[len(ld.leaves)-1], listings)
}

// finish returns the set's root.
func (ld *loader) finish() mem.Ref {
	if ld.waiting > 0 {
		ld.flush()
	}
	level := ld.leaves
	for ; len(level) > 1; ld.height++ {
		above := level[:0]
		for links := range slices.Chunk(level, maxLinks*7/8) {
			above = append(above, ld.newBranch(links...))
		}
		level = above
	}
	if len(level) > 0 {
		ld.top = level[0]
	}
	return ld.self
}
