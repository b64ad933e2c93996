package list

import "github.com/sorrel-db/sorrel/internal/mem"

const maxChildren = 64

// A root is the block that a large list hangs off.
type root struct {
	top   node
	used  int // bytes of elements
	owned int // bytes of blocks
	tail  tail
}

// A node is a page or a branch, as its parent knows it. A branch's block just holds its
// children, so one with few wastes nothing: branches split, and go when empty, but never merge.
type node struct {
	ref        mem.Ref
	count      int    // the elements below it
	start, end uint32 // where a page's run is in its block
	size       uint32 // of the block
	width      uint8  // of a page's run
	children   uint8  // 0 for a page
}

func (l List) root() *root { return mem.At[root](l.cell.Heap, l.cell.Root) }

func (l List) newRoot() {
	var r *root
	l.cell.Root, r = mem.New[root](l.cell.Mem)
	r.owned = mem.SizeOf[root]()
}

func (l List) children(n *node) []node {
	return mem.Array[node](l.cell.Heap, l.cell.Reach(n.ref, int(n.size)), int(n.children))
}

// pick returns which of a branch's children holds an index, and the index within that one.
func pick(children []node, count, index int) (child, within int) {
	if index < count/2 {
		for ; index >= children[child].count; child++ {
			index -= children[child].count
		}
		return child, index
	}
	for child = len(children); index < count; {
		child--
		count -= children[child].count
	}
	return child, index - count
}

// descend returns the page that holds an index, and the index within it. It adds a change to the counts on the way.
func (l List) descend(n *node, index, change int) (page *node, within int) {
	for n.children > 0 {
		children := l.children(n)
		var child int
		child, index = pick(children, n.count, index)
		n.count += change
		n = &children[child]
	}
	n.count += change
	return n, index
}

// newBranch returns the parent of some runs of nodes.
func (l List) newBranch(parts ...[]node) (branch node) {
	for _, part := range parts {
		branch.children += uint8(len(part))
	}
	size := mem.BlockSize(int(branch.children) * mem.SizeOf[node]())
	branch.ref, branch.size = l.cell.Mem.Alloc(size), uint32(size)
	l.cell.Fresh(branch.ref)
	l.root().owned += size
	children := l.children(&branch)
	for _, part := range parts {
		for i := range part {
			branch.count += part[i].count
		}
		children = children[copy(children, part):]
	}
	return branch
}

// replaceBranch frees a branch's block, but not its children, and puts another node in its place.
func (l List) replaceBranch(branch *node, next node) {
	l.root().owned -= int(branch.size)
	l.cell.Mem.Free(branch.ref, int(branch.size))
	*branch = next
}

// insertPage adds a page at an index that is between pages.
func (l List) insertPage(index int, page node) {
	r := l.root()
	if l.cell.Changed = true; index == r.top.count {
		r.tail = tail{}
	}
	if r.top.count == 0 {
		r.top = page
	} else if sibling := l.insertBelow(&r.top, index, page); sibling.count > 0 {
		r.top = l.newBranch([]node{r.top, sibling})
	}
}

// insertBelow returns the node that must follow n in its parent, if n had to split.
func (l List) insertBelow(n *node, index int, page node) (sibling node) {
	if n.children == 0 {
		if index == 0 {
			*n, page = page, *n
		}
		return page
	}
	children := l.children(n)
	child, within := pick(children, n.count, max(index-1, 0))
	added := l.insertBelow(&children[child], min(index, within+1), page)
	if added.count == 0 {
		n.count += page.count
		return node{}
	}
	l.replaceBranch(n, l.newBranch(children[:child+1], []node{added}, children[child+1:]))
	if children = l.children(n); len(children) > maxChildren {
		sibling = l.newBranch(children[maxChildren/2:])
		l.replaceBranch(n, l.newBranch(children[:maxChildren/2]))
	}
	return sibling
}

// removePage frees the page that holds an index, and the root with the last of them.
func (l List) removePage(index int) {
	r := l.root()
	l.cell.Changed = true
	if page, within := l.descend(&r.top, index, 0); index-within+page.count == r.top.count {
		r.tail = tail{}
	}
	l.cell.Spend(maxChildren * mem.SizeOf[node]())
	l.removeBelow(&r.top, index)
	for r.top.children == 1 {
		l.replaceBranch(&r.top, l.children(&r.top)[0])
	}
	if r.top.count == 0 {
		l.freeRoot()
	}
}

// removeBelow returns how many elements the page had.
func (l List) removeBelow(n *node, index int) (removed int) {
	if n.children == 0 {
		l.freePage(n)
		removed, *n = n.count, node{}
		return removed
	}
	children := l.children(n)
	child, within := pick(children, n.count, index)
	switch removed = l.removeBelow(&children[child], within); {
	case children[child].count > 0:
		n.count -= removed
	case len(children) == 1:
		l.replaceBranch(n, node{})
	default:
		l.replaceBranch(n, l.newBranch(children[:child], children[child+1:]))
	}
	return removed
}

func (l List) free() {
	l.freeBelow(&l.root().top)
	l.freeRoot()
}

func (l List) freeRoot() {
	mem.Delete[root](l.cell.Mem, l.cell.Root)
	l.cell.Root = 0
}

func (l List) freeBelow(n *node) {
	if n.children == 0 {
		l.keep(n)
	}
	for i := range int(n.children) {
		l.freeBelow(&l.children(n)[i])
	}
	l.cell.Mem.Free(n.ref, int(n.size))
}

func (l List) clone() mem.Ref {
	ref, r := mem.New[root](l.cell.Mem)
	*r = *l.root()
	l.cloneBelow(&r.top)
	return ref
}

// cloneBelow gives the copy of a node blocks of its own.
func (l List) cloneBelow(n *node) {
	original := l.block(n)
	n.ref = l.cell.Mem.Alloc(len(original))
	copy(l.block(n), original)
	for i := range int(n.children) {
		l.cloneBelow(&l.children(n)[i])
	}
}
