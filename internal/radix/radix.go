// Package radix sorts by integer keys without comparing them.
//
// It makes two passes for each byte in which the keys differ, and needs room for
// a copy. For many items that is a few times faster than a comparison sort.
package radix

// MinItems is the least number of items for which counting beats comparing.
const MinItems = 200

// Sort puts items in the order of their keys. Those with equal keys keep their order.
func Sort[T any](items []T, key func(T) uint64) { SortVia(items, make([]T, len(items)), key) }

// SortVia is Sort for a caller that has room for the copy.
func SortVia[T any](items, room []T, key func(T) uint64) {
	var anyHas, anyLacks uint64
	for _, item := range items {
		k := key(item)
		anyHas, anyLacks = anyHas|k, anyLacks|^k
	}
	from, to := items, room[:len(items)]
	for shift := 0; shift < 64; shift += 8 {
		if uint8((anyHas&anyLacks)>>shift) == 0 {
			continue
		}
		var next [256]int
		for _, item := range from {
			next[uint8(key(item)>>shift)]++
		}
		start := 0
		for digit, count := range next {
			next[digit], start = start, start+count
		}
		for _, item := range from {
			digit := uint8(key(item) >> shift)
			to[next[digit]] = item
			next[digit]++
		}
		from, to = to, from
	}
	copy(items, from)
}
