package buffer

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/mem"
)

// A Queue is a first-in, first-out run of bytes in chunks. However long it
// grows, nothing is copied twice. An empty Queue holds no chunk, except after Absorb.
type Queue struct {
	pool   *Pool
	sealed []Chunk
	tail   Chunk
	skip   int // bytes already taken from the first chunk
	before int // bytes in the sealed chunks
}

// NewQueue returns an empty queue.
func NewQueue(pool *Pool) Queue { return Queue{pool: pool} }

// Pool returns where the queue gets its chunks.
func (q *Queue) Pool() *Pool { return q.pool }

// Len returns the number of bytes queued.
func (q *Queue) Len() int { return q.before + len(q.tail.Bytes) - q.skip }

// Space returns the room in the last chunk, which may be none.
func (q *Queue) Space() []byte { return q.tail.Space() }

// Commit queues the first n bytes of Space.
func (q *Queue) Commit(n int) { q.tail.Commit(n) }

// Extend starts a new chunk, so that Space is ChunkSize.
func (q *Queue) Extend() { q.extendWith(q.pool.Get(ChunkSize)) }

// ExtendBriefly starts a new chunk, so that Space is ScrapSize.
func (q *Queue) ExtendBriefly() { q.extendWith(q.pool.reuse(&q.pool.scraps, ScrapSize)) }

func (q *Queue) extendWith(next Chunk) {
	q.seal()
	q.tail = next
}

func (q *Queue) seal() {
	if len(q.tail.Bytes) == 0 {
		q.pool.Put(&q.tail)
		return
	}
	q.sealed = append(q.sealed, q.tail)
	q.before += len(q.tail.Bytes)
	q.tail = Chunk{}
}

// Append queues a copy of b.
func (q *Queue) Append(b []byte) {
	for {
		n := copy(q.Space(), b)
		q.Commit(n)
		if b = b[n:]; len(b) == 0 {
			return
		}
		q.Extend()
	}
}

// AppendChunk queues a chunk without copying it, and takes it over.
func (q *Queue) AppendChunk(c Chunk) {
	q.seal()
	q.tail = c
	q.seal()
}

// Insert queues a copy of b before the byte at an index. It moves at most a chunk.
func (q *Queue) Insert(at int, b []byte) {
	at += q.skip
	if at >= q.before && len(b) <= len(q.Space()) {
		q.tail.Bytes = slices.Insert(q.tail.Bytes, at-q.before, b...)
		return
	}
	if at == q.before+len(q.tail.Bytes) {
		q.Append(b)
		return
	}
	q.seal()
	i, start := len(q.sealed), q.before
	for start > at {
		i--
		start -= len(q.sealed[i].Bytes)
	}
	head, moved := q.sealed[i].Bytes[:at-start], q.sealed[i].Bytes[at-start:]
	rest := q.pool.Get(len(b) + len(moved))
	rest.Bytes = append(append(rest.Bytes, b...), moved...)
	q.sealed[i].Bytes = head
	q.sealed = slices.Insert(q.sealed, i+1, rest)
	q.before += len(b)
}

// Splice moves all of other, from which nothing was taken yet, to the end of q. It copies at most a chunk.
func (q *Queue) Splice(other *Queue) {
	if len(other.sealed) == 0 && (q.Len() > 0 || other.Len() == 0) {
		q.Append(other.tail.Bytes)
		other.Truncate(0)
		return
	}
	q.seal()
	q.sealed = append(q.sealed, other.sealed...)
	q.before += other.before
	q.tail = other.tail
	*other = NewQueue(other.pool)
}

// Absorb is Splice for an other that is filled again and again. It may keep a chunk, until it is truncated.
func (q *Queue) Absorb(other *Queue) {
	if len(other.sealed) > 0 || mem.Checked {
		q.Splice(other)
		return
	}
	q.Append(other.tail.Bytes)
	other.tail.Bytes = other.tail.Bytes[:0]
}

// Front appends to parts the slices that make up the first n bytes, or all if there are fewer.
func (q *Queue) Front(parts [][]byte, n int) [][]byte {
	n = min(n, q.Len())
	for i, skip := 0, q.skip; n > 0; i, skip = i+1, 0 {
		part := q.tail.Bytes
		if i < len(q.sealed) {
			part = q.sealed[i].Bytes
		}
		part = part[skip:min(len(part), skip+n)]
		if len(part) > 0 {
			parts = append(parts, part)
			n -= len(part)
		}
	}
	return parts
}

// Discard drops the first n bytes.
func (q *Queue) Discard(n int) {
	if n == q.Len() {
		q.Truncate(0)
		return
	}
	for q.skip += n; len(q.sealed) > 0 && q.skip >= len(q.sealed[0].Bytes); q.sealed = q.sealed[1:] {
		q.skip -= len(q.sealed[0].Bytes)
		q.before -= len(q.sealed[0].Bytes)
		q.pool.Put(&q.sealed[0])
	}
}

// Truncate drops all but the first n bytes.
func (q *Queue) Truncate(n int) {
	end := q.skip + n
	if n == 0 {
		end, q.skip = 0, 0
	}
	for end <= q.before {
		q.pool.Put(&q.tail)
		last := len(q.sealed) - 1
		if last < 0 {
			return
		}
		q.tail, q.sealed = q.sealed[last], q.sealed[:last]
		q.before -= len(q.tail.Bytes)
	}
	if q.tail.Bytes = q.tail.Bytes[:end-q.before]; q.tail.lent {
		q.seal()
	}
}
