package stream

import (
	"math/bits"

	"github.com/sorrel-db/sorrel/internal/num"
)

// Redis ends a node by the size of its listpack. These functions work out that size without making one.

// listpackStart returns the bytes of a node with the field names among pairs, before its first entry.
func listpackStart(pairs [][]byte) int {
	const frame = 7
	size := frame + listpackInt(int64(len(pairs)/2)) + listpackInt(0)
	for i := 0; i < len(pairs); i += 2 {
		size += listpackString(pairs[i])
	}
	return size
}

// listpackEntry returns the bytes of an entry: flags, ID, strings, and a count of those elements.
func listpackEntry(base, id ID, pairs [][]byte, ownNames bool) int {
	size := listpackInt(0) + listpackInt(int64(id.Ms-base.Ms)) + listpackInt(int64(id.Seq-base.Seq))
	fields := int64(len(pairs) / 2)
	elements, first, step := 3+fields, 1, 2
	if ownNames {
		size += listpackInt(fields)
		elements, first, step = elements+1+fields, 0, 1
	}
	for i := first; i < len(pairs); i += step {
		size += listpackString(pairs[i])
	}
	return size + listpackInt(elements)
}

func (p *page) listpackBytes() int { return int(p.listpack) + p.counterBytes() }

func (p *page) counterBytes() int {
	return listpackInt(int64(p.live)) + listpackInt(int64(p.count-p.live))
}

func listpackInt(n int64) int {
	if uint64(n) < 1<<7 {
		return 2
	}
	switch width := 1 + bits.Len64(uint64(n^n>>63)); {
	case width <= 13:
		return 3
	case width <= 32:
		return 2 + (width+7)/8
	}
	return 10
}

func listpackString(s []byte) int {
	if n, ok := num.ParseInt(s); ok {
		return listpackInt(n)
	}
	size := 5 + len(s)
	switch {
	case len(s) < 1<<6:
		return 2 + len(s)
	case len(s) < 1<<12:
		size = 2 + len(s)
	}
	// The length is repeated backwards, seven bits to a byte.
	return size + (bits.Len(uint(size))+6)/7
}
