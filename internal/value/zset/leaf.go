package zset

import (
	"encoding/binary"
	"math"

	"github.com/sorrel-db/sorrel/internal/mem"
)

const (
	// A listing is an item's rough score, then its Ref in five bytes.
	listingSize = 4 + (mem.RefBits+7)/8
	// maxLeaf keeps a leaf within the loads that a core has in flight at once.
	maxLeaf = 64
	// leafStep is how many listings a leaf's block grows and shrinks by.
	leafStep = 4
)

// roughen rounds a score for a leaf. Unequal rough scores are in the order of the scores.
func roughen(score float64) float32 {
	return float32(max(-math.MaxFloat32, min(score, math.MaxFloat32)))
}

// A leaf lists some items in order. Only its link knows how many.
type leaf []byte

func (f leaf) len() int { return len(f) / listingSize }

func (f leaf) listing(i int) *[listingSize]byte { return (*[listingSize]byte)(f[i*listingSize:]) }

func (f leaf) rough(i int) float32 {
	return math.Float32frombits(binary.LittleEndian.Uint32(f.listing(i)[:]))
}

func (f leaf) at(i int) mem.Ref { return mem.Ref(binary.LittleEndian.Uint64(f.listing(i)[1:]) >> 24) }

func (f leaf) set(i int, k key) {
	b := f.listing(i)
	binary.LittleEndian.PutUint64(b[1:], uint64(k.item)<<24)
	binary.LittleEndian.PutUint32(b[:], math.Float32bits(roughen(k.score)))
}

// index returns where an item is, which must be in the leaf.
func (f leaf) index(item mem.Ref) int {
	i := 0
	for f.at(i) != item {
		i++
	}
	return i
}

// around returns the listings whose rough scores do not tell which side of a score they are on.
func (f leaf) around(score float64) (start, end int) {
	const stride = 8
	rough, n := roughen(score), f.len()
	for start+stride < n && f.rough(start+stride) < rough {
		start += stride
	}
	for start < n && f.rough(start) < rough {
		start++
	}
	if end = start; n > 0 && f.rough(n-1) == rough {
		return start, n
	}
	for end < n && f.rough(end) == rough {
		end++
	}
	return start, end
}

func leafSize(count int) int { return (count + leafStep - 1) / leafStep * leafStep * listingSize }

func (l large) leaf(to *link) leaf {
	if to.count == 0 {
		return nil
	}
	return l.env.Heap.Bytes(to.node, to.count*listingSize)
}

func (l large) prefetchLeaf(to *link) {
	l.env.Heap.Spot(to.node, 0).PrefetchRange(0, to.count*listingSize)
}

// spliceLeaf replaces some listings by a gap, which it returns to be filled. An
// empty link gets a block, and an emptied one loses it. Only this and moveInLeaf change a leaf.
func (l large) spliceLeaf(to *link, at, remove, insert int) leaf {
	old, oldNode, oldSize := l.leaf(to), to.node, leafSize(to.count)
	count := to.count - remove + insert
	size := leafSize(count)
	if size != oldSize && size > 0 {
		to.node = l.env.Mem.Alloc(size)
		l.treeBytes += mem.BlockSize(size)
		copy(l.env.Heap.Bytes(to.node, size), old[:at*listingSize])
	}
	to.count = count
	f := l.leaf(to)
	copy(f[(at+insert)*listingSize:], old[(at+remove)*listingSize:])
	if size != oldSize && oldSize > 0 {
		l.env.Mem.Free(oldNode, oldSize)
		l.treeBytes -= mem.BlockSize(oldSize)
	}
	return f[at*listingSize : (at+insert)*listingSize]
}

// moveInLeaf drops the listing at old, and shifts others to make room for a key at next.
func (l large) moveInLeaf(to *link, old, next int, k key) {
	f := l.leaf(to)
	if old < next {
		copy(f[old*listingSize:next*listingSize], f[(old+1)*listingSize:])
	} else {
		copy(f[(next+1)*listingSize:], f[next*listingSize:old*listingSize])
	}
	f.set(next, k)
}

// appendToLeaf adds listings at the end of a leaf, which may be new.
func (l large) appendToLeaf(to *link, listings leaf) {
	if to.count == 0 {
		to.first = l.keyOf(listings.at(0))
	}
	copy(l.spliceLeaf(to, to.count, 0, listings.len()), listings)
}

func (l large) keyOf(item mem.Ref) key {
	_, score := loadMember(l.env.Heap, item)
	return key{score, item}
}
