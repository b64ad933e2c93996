package sortcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
)

// An arena hands out many slices from few objects.
type arena[T any] struct{ chunk []T }

// maxChunk is the length beyond which a slice gets an object of its own, which is not kept.
const maxChunk = 16 << 10

// take returns an empty slice, which is never nil, with a capacity of n.
func (a *arena[T]) take(n int) []T {
	if n > maxChunk {
		return make([]T, 0, n)
	}
	if n >= cap(a.chunk)-len(a.chunk) {
		a.chunk = make([]T, 0, max(n, min(2*cap(a.chunk)+32, maxChunk)))
	}
	start := len(a.chunk)
	a.chunk = a.chunk[:start+n]
	return a.chunk[start : start : start+n]
}

// reset makes the last chunk ready to be used again.
func (a *arena[T]) reset() {
	clear(a.chunk)
	a.chunk = a.chunk[:0]
}

// scratch is a sort's memory. A small sort allocates none, once another has run.
type scratch struct {
	bytes   arena[byte]
	texts   arena[[]byte]
	entries arena[entry]
	keys    arena[keyspace.Key]
}

func (s *scratch) reset() {
	s.bytes.reset()
	s.texts.reset()
	s.entries.reset()
	s.keys.reset()
}

// join returns a copy of the parts, one after another. It is never nil.
func (s *scratch) join(parts ...[]byte) []byte {
	joined := s.bytes.take(command.SizeOf(parts))
	for _, part := range parts {
		joined = append(joined, part...)
	}
	return joined
}
