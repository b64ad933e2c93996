package stream

import (
	"encoding/binary"

	"github.com/sorrel-db/sorrel/internal/mem"
)

// A label is the first field of a struct whose block ends with a name.
type label struct{ at, len uint32 }

func (l label) blockSize() int { return (int(l.at) + int(l.len) + wordSize - 1) &^ (wordSize - 1) }

func (s Stream) nameOf(ref mem.Ref) []byte {
	ref = s.cell.Locate(ref)
	l := mem.At[label](s.cell.Heap, ref)
	return s.cell.Heap.Bytes(ref, int(l.at)+int(l.len))[l.at:]
}

// stateOf returns the T that starts a named block.
func stateOf[T any](s Stream, ref mem.Ref) *T {
	if c := s.cell; c.Image != nil {
		ref = c.Reach(ref, mem.At[label](c.Heap, c.Locate(ref)).blockSize())
	}
	return mem.At[T](s.cell.Heap, ref)
}

// names is a tree of Ts in the order of their names. A T starts with a label.
type names[T any] struct{ tree tree }

func nameKey(name *[]byte, ref mem.Ref) key {
	var start [wordSize]byte
	copy(start[:], *name)
	return key{ID{binary.BigEndian.Uint64(start[:]), uint64(ref)}, name}
}

// named returns the block that a record of names stands for, or 0 if there is no record.
func named(r record) mem.Ref {
	if r == nil {
		return 0
	}
	return mem.Ref(r[1])
}

func (n *names[T]) len() int { return n.tree.len }

func (n *names[T]) find(s Stream, name []byte) mem.Ref {
	return named(n.tree.get(s, nameKey(&name, 0)))
}

// add returns a zero T under a name that is not there.
func (n *names[T]) add(s Stream, name []byte) (mem.Ref, *T) {
	l := label{at: uint32(mem.SizeOf[T]()), len: uint32(len(name))}
	ref := s.alloc(l.blockSize())
	block := s.cell.Heap.Bytes(ref, l.blockSize())
	clear(block[:l.at])
	copy(block[l.at:], name)
	*mem.At[label](s.cell.Heap, ref) = l
	n.tree.width = keyWords
	n.tree.insert(s, nameKey(&name, ref))
	return ref, mem.At[T](s.cell.Heap, ref)
}

func (n *names[T]) remove(s Stream, ref mem.Ref) {
	name := s.nameOf(ref)
	n.tree.remove(s, nameKey(&name, ref))
	s.freeNamed(ref)
}

func (s Stream) freeNamed(ref mem.Ref) { s.free(ref, mem.At[label](s.cell.Heap, ref).blockSize()) }

func (n *names[T]) each(s Stream, visit func(mem.Ref, *T)) {
	n.tree.each(s, func(r record) { visit(named(r), stateOf[T](s, named(r))) })
}

// clear frees every T, once release has freed what it owns.
func (n *names[T]) clear(s Stream, release func(*T)) {
	n.each(s, func(ref mem.Ref, item *T) {
		release(item)
		s.freeNamed(ref)
	})
	n.tree.clear(s)
}
