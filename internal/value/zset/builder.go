package zset

import (
	"bytes"
	"iter"
	"slices"

	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/value"
)

// A Builder gathers the members of a result, in any order, to be stored or replied with. Its zero
// value is empty. It is on the Go heap, in a few large objects that the collector need not scan.
type Builder struct {
	records []record
	chunks  [][]byte // of names

	longest, nameBytes int
}

// maxKept is the most members, or inputs, whose memory is kept for good.
const maxKept = 1024

// A record is a member in a Builder.
type record struct {
	score           float64
	chunk, at, size uint32
	hash            uint32 // only in a union
}

// Len returns the number of members.
func (b *Builder) Len() int { return len(b.records) }

// Grow makes room for n more members.
func (b *Builder) Grow(n int) { b.records = slices.Grow(b.records, n) }

// Add adds a member, whose name it copies and must not have already.
func (b *Builder) Add(name []byte, score float64) {
	const minChunk, maxChunk = 256, 1 << 20
	last := len(b.chunks) - 1
	if last < 0 || len(b.chunks[last])+len(name) > cap(b.chunks[last]) {
		b.chunks = append(b.chunks, make([]byte, 0, max(len(name), minChunk, min(2*b.nameBytes, maxChunk))))
		last++
	}
	if b.Len() == cap(b.records) {
		b.Grow(max(b.Len(), 8)) // append alone would copy a long result five times over
	}
	b.records = append(b.records, record{score: score, chunk: uint32(last), at: uint32(len(b.chunks[last])), size: uint32(len(name))})
	b.chunks[last] = append(b.chunks[last], name...)
	b.longest, b.nameBytes = max(b.longest, len(name)), b.nameBytes+len(name)
}

func (b *Builder) name(r *record) []byte { return b.chunks[r.chunk][r.at:][:r.size] }

// Sorted yields the names and scores in order, and charges for the work.
func (b *Builder) Sorted(env *value.Env) iter.Seq2[[]byte, float64] {
	return func(yield func([]byte, float64) bool) {
		b.sort(env)
		for i := range b.records {
			if r := &b.records[i]; !yield(b.name(r), r.score) {
				return
			}
		}
	}
}

// reset empties the builder, and keeps its records and its last chunk.
func (b *Builder) reset() {
	if last := len(b.chunks) - 1; last >= 0 {
		b.chunks[0] = b.chunks[last][:0]
		clear(b.chunks[1:])
		*b = Builder{records: b.records[:0], chunks: b.chunks[:1]}
	}
}

// isLarge reports whether a builder that was reset holds more memory than is worth keeping for good.
func (b *Builder) isLarge() bool {
	return cap(b.records) > maxKept || len(b.chunks) > 0 && cap(b.chunks[0]) > 2*maxKept*value.ElementCost
}

// Store fills an empty cell with the members, and charges for the work.
func (b *Builder) Store(c *value.Cell) {
	const maxNameHeader = 5
	switch n := b.Len(); {
	case n == 0:
	case fitsPacked(c.Limits, n, b.longest, b.nameBytes+n*maxNameHeader):
		s := small{c}
		s.Splice(0, 0, countSize)
		s.setLen(n)
		for name, score := range b.Sorted(c.Env) {
			s.insert(len(s.Packed), name, score)
		}
	default:
		c.Root, c.Changed = b.buildLarge(c.Env), true
	}
}

func (b *Builder) buildLarge(env *value.Env) mem.Ref {
	to := newLoader(env)
	for name, score := range b.Sorted(env) {
		to.add(name, score)
	}
	return to.finish()
}

func (b *Builder) sort(env *value.Env) {
	env.Spend(b.nameBytes + 4*b.Len()*value.ElementCost)
	if !slices.IsSortedFunc(b.records, b.compare) {
		b.radixSort(b.records)
	}
}

func (b *Builder) compare(x, y record) int {
	switch {
	case x.score < y.score:
		return -1
	case x.score > y.score:
		return 1
	}
	return bytes.Compare(b.name(&x), b.name(&y))
}
