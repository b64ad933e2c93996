package value

import "github.com/sorrel-db/sorrel/internal/mem"

// The work of a [Mover], in bytes copied. Most of it is cache misses.
const (
	moverStep = 128 << 10
	offerWork = 256
	copyWork  = 512
)

// A Mover offers blocks to an evacuation of the heap, in short steps.
//
// A walk of a value is written as nested loops, with Span, Each and InTurn. When a
// step has done enough the loops all end, and the next step re-enters each where it
// was. Their counters are all that is kept, so the value may change meanwhile, or be
// another: a block is then at worst missed or offered twice. A turn of a loop may
// run only one inner loop, and what it does before that one may be repeated.
type Mover struct {
	*Env
	work     int
	counters []int // of the loops, from the outermost
	depth    int
	paused   bool
}

// BeginStep allows another step's work.
func (m *Mover) BeginStep() { m.work = 0 }

// Charge counts work besides that of offering blocks.
func (m *Mover) Charge(work int) { m.work += work }

// IsSpent reports whether the step has done enough.
func (m *Mover) IsSpent() bool { return m.work >= moverStep }

// Offer returns where a block is now. The caller must replace every copy of its Ref.
func (m *Mover) Offer(ref mem.Ref, size int) mem.Ref {
	moved := m.Mem.Relocate(ref, size)
	if m.work += offerWork; moved != ref {
		m.work += copyWork + size
	}
	return moved
}

// Walk goes on through a large value, whose Root may change, and reports whether it got to the end.
func (m *Mover) Walk(t *Type, c *Cell) (done bool) {
	m.paused = false
	t.Relocate(c, m)
	return !m.paused
}

// Rewind makes the next Walk start at the beginning.
func (m *Mover) Rewind() { m.counters = m.counters[:0] }

// Span loops from 0 up to end. Each turn returns where the next starts.
func (m *Mover) Span(end int, turn func(at int) (next int)) {
	depth := m.depth
	if depth == len(m.counters) {
		m.counters = append(m.counters, 0)
	}
	m.depth++
	for m.counters[depth] < end && !m.paused {
		// Pausing only after a whole turn makes every step advance.
		if next := turn(m.counters[depth]); !m.paused {
			m.counters, m.paused = append(m.counters[:depth], next), m.IsSpent()
		}
	}
	m.depth--
}

// Each loops over the indexes below n.
func (m *Mover) Each(n int, turn func(i int)) {
	m.Span(n, func(i int) int {
		turn(i)
		return i + 1
	})
}

// InTurn loops over the parts of a value.
func (m *Mover) InTurn(parts ...func()) { m.Each(len(parts), func(i int) { parts[i]() }) }
