package zset

import (
	"encoding/binary"

	"github.com/sorrel-db/sorrel/internal/mem"
)

const (
	refSize = (mem.RefBits + 7) / 8
	// maxLeaf keeps both batches of a search within the loads that a core has in flight at once.
	maxLeaf = 96
	// leafStep is how many Refs a leaf's block grows and shrinks by.
	leafStep = 8
)

// A leaf is the Refs of some items, in order. Only its link knows how many.
type leaf []byte

func (f leaf) len() int { return len(f) / refSize }

func (f leaf) at(i int) mem.Ref {
	b := (*[refSize]byte)(f[i*refSize:])
	return mem.Ref(binary.LittleEndian.Uint32(b[:])) | mem.Ref(b[4])<<32
}

func (f leaf) set(i int, ref mem.Ref) {
	b := (*[refSize]byte)(f[i*refSize:])
	binary.LittleEndian.PutUint32(b[:], uint32(ref))
	b[4] = byte(ref >> 32)
}

// index returns where a Ref is, which must be in the leaf.
func (f leaf) index(ref mem.Ref) int {
	at := 0
	for binary.LittleEndian.Uint32(f[at:]) != uint32(ref) || f[at+4] != byte(ref>>32) {
		at += refSize
	}
	return at / refSize
}

func leafSize(count int) int { return (count + leafStep - 1) / leafStep * leafStep * refSize }

func (l large) leaf(to *link) leaf {
	if to.count == 0 {
		return nil
	}
	return l.env.Heap.Bytes(to.node, to.count*refSize)
}

func (l large) prefetchLeaf(to *link) {
	const cacheLine = 64
	for at := 0; at < to.count*refSize+cacheLine-1; at += cacheLine {
		l.env.Heap.Prefetch(to.node, at)
	}
}

// spliceLeaf replaces some Refs by a gap, which it returns to be filled. It is the only way in
// which a leaf changes: an empty link gets a block, and an emptied one loses it.
func (l large) spliceLeaf(to *link, at, remove, insert int) leaf {
	old, oldNode, oldSize := l.leaf(to), to.node, leafSize(to.count)
	count := to.count - remove + insert
	size := leafSize(count)
	if size != oldSize && size > 0 {
		to.node = l.env.Mem.Alloc(size)
		l.treeBytes += mem.BlockSize(size)
		copy(l.env.Heap.Bytes(to.node, size), old[:at*refSize])
	}
	to.count = count
	f := l.leaf(to)
	copy(f[(at+insert)*refSize:], old[(at+remove)*refSize:])
	if size != oldSize && oldSize > 0 {
		l.env.Mem.Free(oldNode, oldSize)
		l.treeBytes -= mem.BlockSize(oldSize)
	}
	return f[at*refSize : (at+insert)*refSize]
}

// appendToLeaf adds Refs at the end of a leaf, which may be new.
func (l large) appendToLeaf(to *link, refs leaf) {
	if to.count == 0 {
		to.first = l.keyOf(refs.at(0))
	}
	copy(l.spliceLeaf(to, to.count, 0, refs.len()), refs)
}

func (l large) keyOf(item mem.Ref) key {
	_, score := loadMember(l.env.Heap, item)
	return key{score, item}
}
