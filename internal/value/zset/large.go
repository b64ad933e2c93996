package zset

import (
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/members"
)

// A root is the first block of a large set. The table owns the items, and the tree lists each once.
type root struct {
	members   members.Table
	top       link
	height    int // the levels of branches; 0 if top is a leaf
	treeBytes int
}

// large is a set in its large form.
type large struct {
	env *value.Env
	*root
}

func newLarge(env *value.Env) (mem.Ref, large) {
	ref, r := mem.New[root](env.Mem)
	return ref, large{env, r}
}

func loadMember(h *mem.Heap, ref mem.Ref) (name []byte, score float64) {
	var it members.Item
	it.Load(h, ref)
	return it.Name(), itemScore(it.Value())
}

func (l large) find(name []byte, it *members.Item) (score float64, found bool) {
	if !l.members.Find(l.env, name, it) {
		return 0, false
	}
	return itemScore(it.Value()), true
}

// put gives a score to the member that find found or missed.
func (l large) put(it *members.Item, name []byte, score float64) {
	// The leaf that the member is going to loads along with its own.
	c := cut{score: score, name: name, by: byBoth}
	to, before := l.leafOf(&c)
	if it.Ref == 0 {
		l.putItem(it, name, score)
		l.insert(before+l.searchLeaf(to, &c), key{score, it.Ref})
		return
	}
	from, fromBefore := l.leafOfItem(it)
	oldRank := fromBefore + l.leaf(from).index(it.Ref)
	rank := before + l.searchLeaf(to, &c)
	if rank > oldRank {
		rank--
	}
	if from == to && min(oldRank, rank) > before {
		// The leaf keeps its count and its first member, so no branch changes.
		l.putItem(it, name, score)
		l.moveInLeaf(to, oldRank-before, rank-before, key{score, it.Ref})
		return
	}
	l.unlist(oldRank, 1)
	l.putItem(it, name, score)
	l.insert(rank, key{score, it.Ref})
}

func (l large) putItem(it *members.Item, name []byte, score float64) {
	var room [maxScoreSize]byte
	encoded := itemValue(&room, score)
	l.members.Put(l.env, it, name, len(encoded), false)
	copy(it.Value(), encoded)
}

func (l large) remove(it *members.Item) {
	l.unlist(l.rankOf(it), 1)
	l.members.Remove(l.env, it)
}

// removeAt is removeSpan for one member, which has nothing to overlap its loads with.
func (l large) removeAt(rank int) {
	var it members.Item
	to, at := l.leafAt(rank)
	name := members.Name(l.env.Heap, l.leaf(to).at(at))
	l.env.Spend(len(name))
	l.members.Find(l.env, name, &it)
	l.unlist(rank, 1)
	l.members.Remove(l.env, &it)
}

func (l large) removeSpan(span Span) {
	var room [maxLeaf]mem.Ref
	for left := span.Len(); left > 0; {
		to, at := l.leafAt(span.Start)
		f, items := l.leaf(to), room[:min(left, to.count-at)]
		for i := range items {
			items[i] = f.at(at + i)
			l.env.Heap.Prefetch(items[i], 0)
		}
		l.unlist(span.Start, len(items))
		l.members.RemoveBlocks(l.env, items)
		left -= len(items)
	}
}

func (l large) bytes() int {
	return mem.BlockSize(mem.SizeOf[root]()) + l.treeBytes + l.members.Bytes(l.env)
}

func (l large) clone() mem.Ref {
	l.env.Spend(l.bytes() + 2*l.top.count*value.ElementCost)
	var room [prefetchBatch]place
	to := newLoader(l.env)
	for left := (Span{0, l.top.count}); left.Len() > 0; left = left.Slice(prefetchBatch, left.Len(), Ascending) {
		for _, at := range l.appendPlaces(room[:0], left.Slice(0, prefetchBatch, Ascending)) {
			to.add(loadMember(l.env.Heap, mem.Ref(at)))
		}
	}
	return to.finish()
}

func (l large) free(self mem.Ref) {
	if l.top.count > 0 {
		l.freeSubtree(&l.top, l.height)
	}
	l.members.Clear(l.env)
	mem.Delete[root](l.env.Mem, self)
}
