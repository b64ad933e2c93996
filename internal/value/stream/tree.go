package stream

import "github.com/sorrel-db/sorrel/internal/mem"

// fanout is the most records in a node.
const fanout = 32

// A tree is an ordered map: a B+tree of records of one width.
//
// An inner record holds exactly the least key below it, so no key outlives its
// record, and a key may refer to a block. Each node is owned by its parent alone.
// There are no sibling links and no cursors: a walk asks for the record after
// the last key that it saw, which survives any change.
type tree struct {
	root   mem.Ref
	len    int
	width  uint8 // of a leaf's records, in words
	height uint8 // the levels above the leaves
	room   uint8 // for records in a node; below fanout only while the root is a small leaf
}

func (t *tree) shape(level uint8) (width, words int) {
	if width = linkWords; level == 0 {
		width = int(t.width)
	}
	return width, 1 + width*int(t.room)
}

func (t *tree) node(s Stream, ref mem.Ref, level uint8) node {
	width, words := t.shape(level)
	return node{mem.Words[uint64](s.cell.Heap, s.cell.Reach(ref, words*wordSize), words), width}
}

// child returns the block below one of a node's records. A leaf of a large tree is
// seldom in the cache, unless it is at an end, so all of it starts loading.
func (t *tree) child(s Stream, n node, level uint8, at int) mem.Ref {
	ref := n.at(at).link()
	if level == 1 && t.height > 1 && at > 0 && at < n.len()-1 {
		_, words := t.shape(0)
		s.cell.Heap.PrefetchBlock(ref, words*wordSize)
	}
	return ref
}

func (t *tree) newNode(s Stream, level uint8) (mem.Ref, node) {
	_, words := t.shape(level)
	ref := s.alloc(words * wordSize)
	n := t.node(s, ref, level)
	n.words[0] = 0
	return ref, n
}

func (n node) free(s Stream, ref mem.Ref) { s.free(ref, len(n.words)*wordSize) }

// floor returns the last record that is not after a key, or nil.
func (t *tree) floor(s Stream, k key) record {
	if t.len == 0 {
		return nil
	}
	for ref, level := t.root, t.height; ; level-- {
		n := t.node(s, ref, level)
		rank := n.rank(s, k)
		if rank == 0 {
			return nil
		}
		if level == 0 {
			return n.at(rank - 1)
		}
		ref = t.child(s, n, level, rank-1)
	}
}

// get returns the record of a key, or nil.
func (t *tree) get(s Stream, k key) record {
	if r := t.floor(s, k); r != nil && k.compare(s, r) == 0 {
		return r
	}
	return nil
}

// after returns the first record that is after a key, or nil.
func (t *tree) after(s Stream, k key) record {
	if t.len == 0 {
		return nil
	}
	var next mem.Ref // the nearest subtree to the right of the path
	var nextLevel uint8
	for ref, level := t.root, t.height; ; level-- {
		n := t.node(s, ref, level)
		rank := n.rank(s, k)
		if rank < n.len() {
			if level == 0 {
				return n.at(rank)
			}
			next, nextLevel = n.at(rank).link(), level-1
		}
		if level == 0 || rank == 0 {
			return t.firstBelow(s, next, nextLevel)
		}
		ref = n.at(rank - 1).link()
	}
}

// ceiling returns the first record that is not before an ID, or nil.
func (t *tree) ceiling(s Stream, id ID) record {
	if prev, ok := id.Prev(); ok {
		return t.after(s, key{id: prev})
	}
	return t.first(s)
}

func (t *tree) first(s Stream) record { return t.firstBelow(s, t.root, t.height) }

func (t *tree) firstBelow(s Stream, ref mem.Ref, level uint8) record {
	if ref == 0 {
		return nil
	}
	for ; level > 0; level-- {
		ref = t.node(s, ref, level).at(0).link()
	}
	return t.node(s, ref, 0).at(0)
}

func (t *tree) last(s Stream) record {
	if t.len == 0 {
		return nil
	}
	for ref, level := t.root, t.height; ; level-- {
		n := t.node(s, ref, level)
		if level == 0 {
			return n.at(n.len() - 1)
		}
		ref = n.at(n.len() - 1).link()
	}
}

// insert adds a key that is not there, and returns its record to be filled.
func (t *tree) insert(s Stream, k key) record {
	if t.len == int(t.room) && t.room < fanout {
		t.growRoot(s)
	}
	r, sibling := t.insertBelow(s, t.root, t.height, k, true)
	if sibling != 0 {
		ref, top := t.newNode(s, t.height+1)
		t.node(s, t.root, t.height).describe(top.open(0), t.root)
		t.node(s, sibling, t.height).describe(top.open(1), sibling)
		t.root = ref
		t.height++
	}
	t.len++
	return r
}

func (t *tree) growRoot(s Stream) {
	grown := *t
	grown.room = max(1, 2*t.room)
	var n node
	if grown.root, n = grown.newNode(s, 0); t.root != 0 {
		old := t.node(s, t.root, 0)
		n.take(old, 0)
		old.free(s, t.root)
	}
	*t = grown
}

// insertBelow also returns the node's new right sibling, if it was split.
func (t *tree) insertBelow(s Stream, ref mem.Ref, level uint8, k key, rightmost bool) (r record, sibling mem.Ref) {
	n := t.node(s, ref, level)
	rank := n.rank(s, k)
	rightmost = rightmost && rank == n.len()
	if level == 0 {
		r, sibling = t.openOrSplit(s, n, 0, rank, rightmost)
		r[0], r[1] = k.id.Ms, k.id.Seq
		return r, sibling
	}
	link := n.at(max(rank-1, 0))
	r, split := t.insertBelow(s, t.child(s, n, level, max(rank-1, 0)), level-1, k, rightmost)
	if rank == 0 {
		link[0], link[1] = k.id.Ms, k.id.Seq
	}
	if split != 0 {
		link, sibling = t.openOrSplit(s, n, level, max(rank, 1), rightmost)
		t.node(s, split, level-1).describe(link, split)
	}
	return r, sibling
}

// openOrSplit leaves a node full when the tree grows at its end, as most do.
func (t *tree) openOrSplit(s Stream, n node, level uint8, at int, atEnd bool) (record, mem.Ref) {
	if n.len() < fanout {
		return n.open(at), 0
	}
	ref, right := t.newNode(s, level)
	keep := fanout / 2
	if atEnd {
		keep = fanout
	}
	if right.take(n, keep); at < keep {
		return n.open(at), ref
	}
	return right.open(at - keep), ref
}

// remove deletes a key that is there.
func (t *tree) remove(s Stream, k key) { t.take(s, k, nil) }

// take deletes a key, having copied its record, and reports whether it was there.
func (t *tree) take(s Stream, k key, into record) bool {
	if t.len == 0 {
		return false
	}
	top := t.node(s, t.root, t.height)
	if !t.takeBelow(s, top, t.height, k, into) {
		return false
	}
	if t.len--; t.len == 0 {
		t.clear(s)
		return true
	}
	for t.height > 0 && top.len() == 1 {
		child := top.at(0).link()
		top.free(s, t.root)
		t.root = child
		t.height--
		top = t.node(s, child, t.height)
	}
	return true
}

func (t *tree) takeBelow(s Stream, n node, level uint8, k key, into record) bool {
	at := n.rank(s, k) - 1
	if at < 0 || level == 0 && k.compare(s, n.at(at)) != 0 {
		return false
	}
	if level == 0 {
		copy(into, n.at(at))
		n.close(at)
		return true
	}
	ref := t.child(s, n, level, at)
	child := t.node(s, ref, level-1)
	if !t.takeBelow(s, child, level-1, k, into) {
		return false
	}
	if child.len() == 0 {
		child.free(s, ref)
		n.close(at)
		return true
	}
	child.describe(n.at(at), ref)
	if child.len() < fanout/2 && !t.merge(s, n, level, at) {
		t.merge(s, n, level, at+1)
	}
	return true
}

// merge moves a child into the one before it, if both exist and that leaves room to spare.
func (t *tree) merge(s Stream, n node, level uint8, at int) bool {
	if at == 0 || at == n.len() {
		return false
	}
	ref := n.at(at).link()
	left, right := t.node(s, n.at(at-1).link(), level-1), t.node(s, ref, level-1)
	if left.len()+right.len() > fanout*3/4 {
		return false
	}
	left.take(right, 0)
	right.free(s, ref)
	n.close(at)
	return true
}

// each visits the records in order. The tree may not change meanwhile.
func (t *tree) each(s Stream, visit func(record)) {
	t.eachNode(s, t.root, t.height, func(_ mem.Ref, n node, level uint8) {
		for i := 0; level == 0 && i < n.len(); i++ {
			visit(n.at(i))
		}
	})
}

// clear frees the nodes, but nothing that their records refer to.
func (t *tree) clear(s Stream) {
	t.eachNode(s, t.root, t.height, func(ref mem.Ref, n node, _ uint8) { n.free(s, ref) })
	*t = tree{width: t.width}
}

// eachNode visits children before their parents.
func (t *tree) eachNode(s Stream, ref mem.Ref, level uint8, visit func(mem.Ref, node, uint8)) {
	if ref == 0 {
		return
	}
	n := t.node(s, ref, level)
	s.cell.Spend(len(n.words) * wordSize)
	for i := 0; level > 0 && i < n.len(); i++ {
		t.eachNode(s, n.at(i).link(), level-1, visit)
	}
	visit(ref, n, level)
}
