package zset

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/mem"
)

// maxLinks makes a branch a kilobyte.
const maxLinks = 31

// A key is a member as the tree knows it.
type key struct {
	score float64
	item  mem.Ref
}

// A link owns a node: a leaf if it is at height 0, or else a branch. Only the top link can be empty.
type link struct {
	first key // the least member below it
	count int // of the members below it
	node  mem.Ref
}

// A branch is the links to the nodes one level down, in order.
type branch struct {
	n     int
	links [maxLinks]link
}

func (b *branch) used() []link { return b.links[:b.n] }

func (b *branch) add(links ...link) { b.n += copy(b.links[b.n:], links) }

func (b *branch) drop(i int) { b.n = len(slices.Delete(b.used(), i, i+1)) }

// locate returns which link has a rank among a branch's count members, and the rank within that link.
func (b *branch) locate(rank, count int) (i, within int) {
	if rank < count/2 {
		for ; rank >= b.links[i].count; i++ {
			rank -= b.links[i].count
		}
		return i, rank
	}
	for i, within = b.n, rank-count; within < 0; within += b.links[i].count {
		i--
	}
	return i, within
}

// newBranch returns the link to a branch of some links.
func (l large) newBranch(links ...link) link {
	node, b := mem.New[branch](l.env.Mem)
	l.treeBytes += mem.BlockSize(mem.SizeOf[branch]())
	b.add(links...)
	to := link{first: links[0].first, node: node}
	for i := range links {
		to.count += links[i].count
	}
	return to
}

func (l large) freeBranch(node mem.Ref) {
	mem.Delete[branch](l.env.Mem, node)
	l.treeBytes -= mem.BlockSize(mem.SizeOf[branch]())
}

// width returns how many entries a node has, and how many it may have.
func (l large) width(to *link, height int) (n, limit int) {
	if height == 0 {
		return to.count, maxLeaf
	}
	return l.branch(to).n, maxLinks
}

func (l large) isFull(to *link, height int) bool {
	n, limit := l.width(to, height)
	return n == limit
}

// insert lists a member at a rank. It splits full nodes on the way down, so that each has room for another link.
func (l large) insert(rank int, k key) {
	if l.isFull(&l.top, l.height) {
		l.top = l.newBranch(l.top)
		l.height++
	}
	to := &l.top
	for height := l.height; height > 0; height-- {
		b := l.branch(to)
		i, within := 0, 0
		if rank == 0 {
			to.first = k
		} else {
			// Join the member before, whose leaf the search has loaded.
			i, within = b.locate(rank-1, to.count)
			within++
		}
		if l.isFull(&b.links[i], height-1) {
			if l.split(b, i, height-1); within > b.links[i].count {
				i, within = i+1, within-b.links[i].count
			}
		}
		to.count++
		to, rank = &b.links[i], within
	}
	if l.spliceLeaf(to, rank, 0, 1).set(0, k); rank == 0 {
		to.first = k
	}
}

// split moves the upper half of a branch's i-th node, which is at a height, to a new one.
func (l large) split(b *branch, i, height int) {
	var right link
	left := &b.links[i]
	if height == 0 {
		const kept = (maxLeaf - leafStep) / 2 // so that neither block is about to be resized
		l.appendToLeaf(&right, l.leaf(left)[kept*listingSize:])
		l.spliceLeaf(left, kept, right.count, 0)
	} else {
		lower := l.branch(left)
		right = l.newBranch(lower.used()[maxLinks/2:]...)
		lower.n = maxLinks / 2
		left.count -= right.count
	}
	b.n = len(slices.Insert(b.used(), i+1, right))
}

// unlist takes n members out of the tree from a rank on. It visits none of their items.
func (l large) unlist(rank, n int) {
	for n > 0 {
		n -= l.unlistBelow(&l.top, l.height, rank, n)
		for l.height > 0 && l.branch(&l.top).n == 1 {
			node := l.top.node
			l.top = l.branch(&l.top).links[0]
			l.height--
			l.freeBranch(node)
		}
	}
}

// unlistBelow takes out as many of the n as are in one leaf, and returns how many that was.
func (l large) unlistBelow(to *link, height, rank, n int) int {
	if height == 0 {
		n = min(n, to.count-rank)
		if l.spliceLeaf(to, rank, n, 0); rank == 0 && to.count > 0 {
			to.first = l.keyOf(l.leaf(to).at(0))
		}
		return n
	}
	b := l.branch(to)
	i, within := b.locate(rank, to.count)
	n = l.unlistBelow(&b.links[i], height-1, within, n)
	to.count -= n
	if b.links[i].count == 0 {
		b.drop(i)
	} else if width, limit := l.width(&b.links[i], height-1); width < limit/3 && !l.merge(b, i, height-1) {
		l.merge(b, i-1, height-1)
	}
	if to.first = b.links[0].first; b.n == 0 {
		l.freeBranch(to.node)
	}
	return n
}

// merge joins a branch's i-th node and the next, if both exist and the result has room to grow.
// Nothing is borrowed from a neighbour that is too full for that: the two are well filled on average.
func (l large) merge(b *branch, i, height int) bool {
	if i < 0 || i+1 >= b.n {
		return false
	}
	left, right := &b.links[i], &b.links[i+1]
	leftWidth, limit := l.width(left, height)
	if rightWidth, _ := l.width(right, height); leftWidth+rightWidth > limit*7/8 {
		return false
	}
	if height == 0 {
		l.appendToLeaf(left, l.leaf(right))
		l.spliceLeaf(right, 0, right.count, 0)
	} else {
		l.branch(left).add(l.branch(right).used()...)
		left.count += right.count
		l.freeBranch(right.node)
	}
	b.drop(i + 1)
	return true
}

func (l large) freeSubtree(to *link, height int) {
	if height == 0 {
		l.spliceLeaf(to, 0, to.count, 0)
		return
	}
	b := l.branch(to)
	for i := range b.n {
		l.freeSubtree(&b.links[i], height-1)
	}
	l.freeBranch(to.node)
}
