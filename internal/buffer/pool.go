// Package buffer holds bytes in transit: requests, replies and journal records.
//
// They live in a [mem.Heap], like stored data, so that they are counted and go
// back to the system soon after a burst. An idle connection holds none.
package buffer

import (
	"sync"

	"github.com/sorrel-db/sorrel/internal/mem"
)

const (
	// ChunkSize is the capacity of an ordinary chunk.
	ChunkSize = 64 << 10
	// ScrapSize is that of a chunk for a few bytes, such as those between two that are borrowed.
	ScrapSize = mem.PageSize

	maxIdleChunks = 32
	maxIdleScraps = 256
)

// A Chunk is a buffer that goes back to a Pool. Bytes is the filled part; do not let append outgrow it.
type Chunk struct {
	Bytes []byte
	ref   mem.Ref
	lent  bool // it is somebody else's block, and has no Space
}

// Borrow returns a chunk of the first size bytes of a block that its owner is lending.
func Borrow(heap *mem.Heap, ref mem.Ref, size int) Chunk {
	heap.Lend(ref)
	return Chunk{heap.Bytes(ref, size), ref, true}
}

// Space returns the unfilled part.
func (c *Chunk) Space() []byte { return c.Bytes[len(c.Bytes):cap(c.Bytes)] }

// Commit counts the first n bytes of Space as filled.
func (c *Chunk) Commit(n int) { c.Bytes = c.Bytes[:len(c.Bytes)+n] }

// A Pool lends chunks, the most recently used first, while they are still in
// the processor's cache. It is safe for concurrent use, and takes back the
// chunks of any pool on the same heap.
type Pool struct {
	heap           *mem.Heap
	chunks, scraps shelf
}

// NewPool returns a pool that draws on a heap.
func NewPool(heap *mem.Heap) *Pool { return &Pool{heap: heap} }

// Get returns an empty chunk with room for at least size bytes.
func (p *Pool) Get(size int) Chunk {
	if size > ChunkSize {
		return p.alloc(mem.BlockSize(size))
	}
	return p.reuse(&p.chunks, ChunkSize)
}

func (p *Pool) reuse(s *shelf, size int) Chunk {
	if ref := s.take(); ref != 0 {
		return p.chunkOf(ref, size)
	}
	return p.alloc(size)
}

func (p *Pool) alloc(size int) Chunk { return p.chunkOf(p.heap.AllocPages(size), size) }

func (p *Pool) chunkOf(ref mem.Ref, size int) Chunk {
	return Chunk{Bytes: p.heap.Bytes(ref, size)[:0], ref: ref}
}

// Put takes back a chunk and leaves the zero Chunk, which it ignores, in its place.
func (p *Pool) Put(c *Chunk) {
	if c.ref == 0 {
		return
	}
	ref, size, lent := c.ref, cap(c.Bytes), c.lent
	*c = Chunk{}
	switch {
	case lent:
		p.heap.Return(ref)
	case size == ChunkSize && p.chunks.keep(ref, maxIdleChunks):
	case size == ScrapSize && p.scraps.keep(ref, maxIdleScraps):
	default:
		p.heap.FreePages(ref, size)
	}
}

// Drain frees the chunks that the pool holds ready.
func (p *Pool) Drain() {
	p.chunks.drain(p.heap, ChunkSize)
	p.scraps.drain(p.heap, ScrapSize)
}

// A shelf is a stack of idle blocks of one size.
type shelf struct {
	mu   sync.Mutex
	idle []mem.Ref
}

func (s *shelf) take() (ref mem.Ref) {
	s.mu.Lock()
	if last := len(s.idle) - 1; last >= 0 {
		ref, s.idle = s.idle[last], s.idle[:last]
	}
	s.mu.Unlock()
	return ref
}

// keep refuses every block in a checked build, so that a stale slice reads poison.
func (s *shelf) keep(ref mem.Ref, limit int) bool {
	s.mu.Lock()
	kept := len(s.idle) < limit && !mem.Checked
	if kept {
		s.idle = append(s.idle, ref)
	}
	s.mu.Unlock()
	return kept
}

func (s *shelf) drain(heap *mem.Heap, size int) {
	for ref := s.take(); ref != 0; ref = s.take() {
		heap.FreePages(ref, size)
	}
}
