package zset

import (
	"math/bits"
	"slices"

	"github.com/sorrel-db/sorrel/internal/num"
)

// radixSort sorts records in place. It deals them into buckets by the first eight bits in which
// their scores differ, and so on down to the few, or the equal, which are left to a comparison sort.
func (b *Builder) radixSort(records []record) {
	const digitBits, few = 8, 48
	var differ uint64
	for i := range records {
		differ |= num.OrderedBits(records[i].score) ^ num.OrderedBits(records[0].score)
	}
	if len(records) <= few || differ == 0 {
		slices.SortFunc(records, b.compare)
		return
	}
	shift := max(0, bits.Len64(differ)-digitBits)
	digit := func(r *record) uint8 { return uint8(num.OrderedBits(r.score) >> shift) }

	var next, end [1 << digitBits]int
	for i := range records {
		end[digit(&records[i])]++
	}
	for d := 1; d < len(end); d++ {
		next[d] = end[d-1]
		end[d] += end[d-1]
	}
	start := 0
	for d := range end {
		for next[d] < end[d] {
			r := &records[next[d]]
			home := &next[digit(r)]
			*r, records[*home] = records[*home], *r
			*home++
		}
		if end[d]-start > 1 {
			b.radixSort(records[start:end[d]])
		}
		start = end[d]
	}
}
