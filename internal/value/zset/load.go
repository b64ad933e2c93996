package zset

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/members"
)

// A loader builds a large set from the bottom up.
type loader struct {
	large
	self   mem.Ref
	batch  members.Batch
	leaves []link

	// Listings wait until they fill a leaf.
	listings [maxLeaf * listingSize]byte
	waiting  int
}

func newLoader(env *value.Env) *loader {
	self, l := newLarge(env)
	return &loader{large: l, self: self}
}

// add adds a member that is distinct from the others, and follows them in order.
func (ld *loader) add(name []byte, score float64) {
	ld.list(addToBatch(ld.env, &ld.batch, name, score))
}

func addToBatch(env *value.Env, batch *members.Batch, name []byte, score float64) key {
	var room [maxScoreSize]byte
	encoded := itemValue(&room, score)
	ref, stored := batch.Add(env, name, len(encoded), false)
	copy(stored, encoded)
	return key{score, ref}
}

// list puts a member at the end of the tree.
func (ld *loader) list(k key) {
	leaf(ld.listings[:]).set(ld.waiting, k)
	if ld.waiting++; ld.waiting == maxLeaf {
		ld.flush()
	}
}

func (ld *loader) flush() {
	ld.leaves = append(ld.leaves, link{})
	ld.appendToLeaf(&ld.leaves[len(ld.leaves)-1], ld.listings[:ld.waiting*listingSize])
	ld.waiting = 0
}

// finish returns the set's root.
func (ld *loader) finish() mem.Ref {
	if ld.waiting > 0 {
		ld.flush()
	}
	if ld.members.Len() == 0 { // or a Filler has seen to the table
		ld.members.Join(ld.env, &ld.batch)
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
