package replication

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/buffer"
)

// A backlog is the end of a stream: some bytes for those who may come back, and all that any cursor has yet to pass.
// It is a [journal.Follower]. One goroutine at a time appends.
type backlog struct {
	pool *buffer.Pool
	end  atomic.Int64

	mu      sync.Mutex
	chunks  []buffer.Chunk // all but the last are full
	start   int64          // the offset of the first
	keep    int64
	cursors []*cursor
}

func newBacklog(pool *buffer.Pool, offset, keep int64) *backlog {
	b := &backlog{pool: pool, start: offset, keep: keep}
	b.end.Store(offset)
	return b
}

// Append holds the lock for a chunk at a time.
func (b *backlog) Append(data []byte) {
	for len(data) > 0 {
		b.mu.Lock()
		if b.end.Load() == b.start+int64(len(b.chunks))*buffer.ChunkSize {
			b.trim()
			b.chunks = append(b.chunks, b.pool.Get(buffer.ChunkSize))
		}
		last := &b.chunks[len(b.chunks)-1]
		n := copy(last.Space(), data)
		last.Commit(n)
		b.end.Add(int64(n))
		b.mu.Unlock()
		data = data[n:]
	}
}

// Appended tells the cursors' owners how far behind they are.
func (b *backlog) Appended() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, c := range b.cursors {
		c.grown(c.lag())
	}
}

// resize sets how much is kept. With 0, all memory goes back as soon as the cursors have gone.
func (b *backlog) resize(keep int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.keep = keep
	b.trim()
}

func (b *backlog) trim() {
	needed := b.end.Load() - b.keep
	for _, c := range b.cursors {
		needed = min(needed, c.at.Load())
	}
	unwanted := b.keep == 0 && len(b.cursors) == 0
	for len(b.chunks) > 0 && (unwanted || b.start+buffer.ChunkSize <= needed) {
		b.start += int64(len(b.chunks[0].Bytes))
		b.pool.Put(&b.chunks[0])
		b.chunks = b.chunks[1:]
	}
}

// first returns the lowest offset that can be resumed from.
func (b *backlog) first() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.start
}

// A cursor keeps the bytes from its offset on, which may be beyond the end. One goroutine at a time moves it.
type cursor struct {
	backlog *backlog
	at      atomic.Int64
	grown   func(lag int64) // it must not block
}

// open returns nil if the offset has been dropped.
func (b *backlog) open(offset int64, grown func(lag int64)) *cursor {
	b.mu.Lock()
	defer b.mu.Unlock()
	if offset < b.start {
		return nil
	}
	c := &cursor{backlog: b, grown: grown}
	c.at.Store(offset)
	b.cursors = append(b.cursors, c)
	return c
}

func (c *cursor) lag() int64 { return max(0, c.backlog.end.Load()-c.at.Load()) }

// front appends up to limit of the next bytes, which stay valid until the cursor passes them.
func (c *cursor) front(parts [][]byte, limit int) [][]byte {
	b := c.backlog
	b.mu.Lock()
	defer b.mu.Unlock()
	from := c.at.Load() - b.start
	for to := from + min(int64(limit), c.lag()); from < to; {
		part := b.chunks[from/buffer.ChunkSize].Bytes[from%buffer.ChunkSize:]
		part = part[:min(int64(len(part)), to-from)]
		parts, from = append(parts, part), from+int64(len(part))
	}
	return parts
}

func (c *cursor) advance(n int) { c.at.Add(int64(n)) }

func (c *cursor) close() {
	b := c.backlog
	b.mu.Lock()
	defer b.mu.Unlock()
	b.cursors = slices.DeleteFunc(b.cursors, func(other *cursor) bool { return other == c })
	b.trim()
}
