package sortcmd

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/radix"
)

// An entry stands for an element while it is sorted. Most comparisons need only its rank.
type entry struct {
	rank  uint64
	index int
}

// A comparison puts entries in the order of their ranks, and finds no two equal.
type comparison func(a, b entry) int

// sortFirst puts the n least entries in order at the start, and may lose the rest. For a small n it
// keeps a shortlist of at most 2n, which turns most entries away with one comparison.
func (s *scratch) sortFirst(entries []entry, n int, compare comparison) {
	if n > len(entries)/32 {
		sortAll(entries, s.entries.take(len(entries)), compare)
		return
	}
	shortlist, room := entries[:n], s.entries.take(2*n)
	sortAll(shortlist, room, compare)
	for _, e := range entries[n:] {
		if compare(e, shortlist[n-1]) > 0 {
			continue
		}
		if shortlist = append(shortlist, e); len(shortlist) == 2*n {
			sortAll(shortlist, room, compare)
			shortlist = shortlist[:n]
		}
	}
	sortAll(shortlist, room, compare)
}

func sortAll(entries, room []entry, compare comparison) {
	if len(entries) < radix.MinItems {
		slices.SortFunc(entries, compare)
		return
	}
	radix.SortVia(entries, room, func(e entry) uint64 { return e.rank })
	for len(entries) > 0 {
		tied := 1
		for tied < len(entries) && entries[tied].rank == entries[0].rank {
			tied++
		}
		if tied > 1 {
			slices.SortFunc(entries[:tied], compare)
		}
		entries = entries[tied:]
	}
}
