package migration

import (
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/pace"
)

// A stash keeps the pieces of one value off the Go heap, each with a number.
type stash struct {
	cache  *mem.Cache
	pieces []stashed
	pacer  pace.Pacer
}

type stashed struct {
	ref          mem.Ref
	size, number int
}

func newStash(heap *mem.Heap) stash {
	return stash{cache: heap.NewCache(), pacer: pace.Pacer{Urgent: true}}
}

func (s *stash) put(piece []byte, number int) {
	ref := s.cache.Alloc(len(piece))
	copy(s.cache.Heap().Bytes(ref, len(piece)), piece)
	s.pieces = append(s.pieces, stashed{ref, len(piece), number})
	s.pacer.Yield()
}

// take lends each piece in turn, and frees it.
func (s *stash) take(yield func(piece []byte, number int) bool) {
	for more := true; more && len(s.pieces) > 0; s.pieces = s.pieces[1:] {
		p := s.pieces[0]
		more = yield(s.cache.Heap().Bytes(p.ref, p.size), p.number)
		s.cache.Free(p.ref, p.size)
	}
}

func (s *stash) close() {
	s.take(func([]byte, int) bool { return true })
	s.cache.Drain()
}
