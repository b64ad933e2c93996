package deadline

import (
	"math/rand/v2"

	"github.com/sorrel-db/sorrel/internal/mem"
)

// RandomRange returns any range that has a bound, which may be stale. Earliest must not be Never.
// Like that of EarliestRange, its bound may then be Set.
func (x *Index) RandomRange(h *mem.Heap) Range {
	n := node(1)
	for turns := rand.Uint32(); n < x.leaves(); turns /= 2 {
		if n = 2*n + node(turns%2); *x.bound(h, n) == Never {
			n ^= 1
		}
	}
	return n.hashes()
}
