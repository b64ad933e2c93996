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

	maxIdleChunks = 32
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
	heap *mem.Heap
	mu   sync.Mutex
	idle []Chunk
}

// NewPool returns a pool that draws on a heap.
func NewPool(heap *mem.Heap) *Pool { return &Pool{heap: heap} }

// Get returns an empty chunk with room for at least size bytes.
func (p *Pool) Get(size int) Chunk {
	if size <= ChunkSize {
		p.mu.Lock()
		if last := len(p.idle) - 1; last >= 0 {
			chunk := p.idle[last]
			p.idle = p.idle[:last]
			p.mu.Unlock()
			return chunk
		}
		p.mu.Unlock()
	}
	size = mem.BlockSize(max(size, ChunkSize))
	ref := p.heap.AllocPages(size)
	return Chunk{Bytes: p.heap.Bytes(ref, size)[:0], ref: ref}
}

// Put takes back a chunk and leaves the zero Chunk, which it ignores, in its place.
func (p *Pool) Put(c *Chunk) {
	chunk := Chunk{c.Bytes[:0], c.ref, c.lent}
	*c = Chunk{}
	if chunk.lent {
		p.heap.Return(chunk.ref)
		return
	}
	// A checked build frees every chunk, so that a stale slice reads poison.
	if cap(chunk.Bytes) == ChunkSize && !mem.Checked {
		p.mu.Lock()
		if len(p.idle) < maxIdleChunks {
			p.idle = append(p.idle, chunk)
			p.mu.Unlock()
			return
		}
		p.mu.Unlock()
	}
	if chunk.ref != 0 {
		p.heap.FreePages(chunk.ref, cap(chunk.Bytes))
	}
}

// Drain frees the chunks that the pool holds ready.
func (p *Pool) Drain() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, chunk := range p.idle {
		p.heap.FreePages(chunk.ref, ChunkSize)
	}
	p.idle = p.idle[:0]
}
