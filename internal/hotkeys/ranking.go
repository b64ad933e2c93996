package hotkeys

import (
	"cmp"
	"slices"
)

const (
	// candidates is how many keys a ranking follows at once.
	candidates = 2048
	// maxName is how much of a key's name tells it apart.
	maxName = 1024
)

// A Key is a name, and how much of a metric has been counted against it.
type Key struct {
	Name   string
	Amount int64
}

// A ranking finds the heaviest keys in bounded memory, in the manner of Misra and Gries. When it is full, it takes the
// median credit from all and drops those left with none. A key with over a thousandth of the weight is never lost.
type ranking map[string]*candidate

type candidate struct{ amount, credit int64 }

func (r ranking) add(name []byte, amount int64) {
	name = name[:min(len(name), maxName)]
	c := r[string(name)]
	if c == nil {
		if len(r) == candidates {
			r.thin()
		}
		c = new(candidate)
		r[string(name)] = c
	}
	c.amount += amount
	c.credit += amount
}

func (r ranking) thin() {
	credits := make([]int64, 0, len(r))
	for _, c := range r {
		credits = append(credits, c.credit)
	}
	slices.Sort(credits)
	for name, c := range r {
		if c.credit -= credits[len(credits)/2]; c.credit <= 0 {
			delete(r, name)
		}
	}
}

// top returns up to n keys, heaviest first.
func (r ranking) top(n int) []Key {
	keys := make([]Key, 0, len(r))
	for name, c := range r {
		keys = append(keys, Key{name, c.amount})
	}
	slices.SortFunc(keys, func(a, b Key) int { return cmp.Or(cmp.Compare(b.Amount, a.Amount), cmp.Compare(a.Name, b.Name)) })
	return keys[:min(n, len(keys))]
}
