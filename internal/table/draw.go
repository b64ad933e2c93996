package table

import (
	"math/rand/v2"

	"github.com/sorrel-db/sorrel/internal/mem"
)

// Draw fills the start of dst with at least one item, each picked as by Random, and returns that part.
// No pick waits for the one before, so their cache misses overlap.
func (t *Table) Draw(h *mem.Heap, dst []Slot) []Slot {
	dir, n := t.directory(), 0
	for range dst {
		random := rand.Uint64()
		slots := dir.segmentOf(h, Slot(random).Hash()).slots(h)
		slot := slots[uint64(uint32(random))*uint64(len(slots))>>32]
		dst[n] = slot
		n += int((slot | -slot) >> 63)
	}
	if n == 0 {
		dst[0], n = t.Random(h), 1
	}
	return dst[:n]
}
