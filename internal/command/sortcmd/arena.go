package sortcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
)

// An arena hands out many slices from few objects, which it uses again after a reset.
type arena[T any] struct {
	rest   []T   // of the chunk in use
	chunks [][]T // of which so many have been begun
	begun  int
	size   int
}

// maxChunk is the length beyond which a slice gets an object of its own.
const maxChunk = 16 << 10

// take returns an empty slice, which is never nil, with a capacity of n.
func (a *arena[T]) take(n int) []T {
	if n >= len(a.rest) {
		a.rest = a.nextChunk(n + 1)
	}
	taken := a.rest[:0:n]
	a.rest = a.rest[n:]
	return taken
}

func (a *arena[T]) nextChunk(least int) []T {
	if a.begun == len(a.chunks) {
		a.chunks = append(a.chunks, nil)
	}
	chunk := &a.chunks[a.begun]
	if a.begun++; len(*chunk) < least {
		size := max(least, min(a.size+32, maxChunk))
		a.size, *chunk = a.size-len(*chunk)+size, make([]T, size)
	}
	return *chunk
}

func (a *arena[T]) reset() { a.rest, a.begun = nil, 0 }

// scratch is a sort's memory. A sort allocates none, once another of its size has run.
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

// isSmall reports whether it is within about a megabyte.
func (s *scratch) isSmall() bool {
	const perItem = 32
	return s.bytes.size+perItem*(s.texts.size+s.entries.size+s.keys.size) <= 1<<20
}

// join returns a copy of the parts, one after another. It is never nil.
func (s *scratch) join(parts ...[]byte) []byte {
	joined := s.bytes.take(command.SizeOf(parts))
	for _, part := range parts {
		joined = append(joined, part...)
	}
	return joined
}
