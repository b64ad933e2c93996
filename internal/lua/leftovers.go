package lua

import "math/bits"

// leftovers keeps one outgrown slice of each small power-of-two size. A table
// filled key by key passes through every size, since the order of pairs depends
// on it; this way it allocates only the last.
type leftovers[T any] [7][]T

func (l *leftovers[T]) shelf(size int) *[]T {
	if class := bits.TrailingZeros(uint(size)); class < len(l) && size == 1<<class {
		return &l[class]
	}
	return nil
}

// take returns size zero items.
func (l *leftovers[T]) take(size int) (items []T) {
	if shelf := l.shelf(size); shelf != nil && *shelf != nil {
		items, *shelf = *shelf, nil
	} else if size > 0 {
		items = make([]T, size)
	}
	return items
}

// give takes back items that nothing else refers to.
func (l *leftovers[T]) give(items []T) {
	if shelf := l.shelf(cap(items)); shelf != nil && *shelf == nil {
		clear(items)
		*shelf = items[:cap(items)]
	}
}
