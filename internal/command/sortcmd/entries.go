package sortcmd

import "slices"

// An entry stands for an element while it is sorted. Most comparisons need only its rank.
type entry struct {
	rank  uint64
	index int
}

// A comparison puts entries in the order of their ranks, and finds no two equal.
type comparison func(a, b entry) int

// minRadix is the least number of entries for which counting beats comparing.
const minRadix = 200

// sortFirst puts the n least entries in order at the start, and may lose the rest. For a small n it
// keeps a shortlist of at most 2n, which turns most entries away with one comparison.
func sortFirst(entries []entry, n int, compare comparison) {
	if n > len(entries)/32 {
		sortAll(entries, compare)
		return
	}
	shortlist := entries[:n]
	sortAll(shortlist, compare)
	for _, e := range entries[n:] {
		if compare(e, shortlist[n-1]) > 0 {
			continue
		}
		if shortlist = append(shortlist, e); len(shortlist) == 2*n {
			sortAll(shortlist, compare)
			shortlist = shortlist[:n]
		}
	}
	sortAll(shortlist, compare)
}

func sortAll(entries []entry, compare comparison) {
	if len(entries) < minRadix {
		slices.SortFunc(entries, compare)
		return
	}
	sortByRank(entries)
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

// sortByRank deals the entries out by each byte in which their ranks differ, the lowest first.
func sortByRank(entries []entry) {
	var differing uint64
	for _, e := range entries {
		differing |= e.rank ^ entries[0].rank
	}
	from, to := entries, make([]entry, len(entries))
	for shift := 0; shift < 64; shift += 8 {
		if uint8(differing>>shift) == 0 {
			continue
		}
		var next [256]int
		for _, e := range from {
			next[uint8(e.rank>>shift)]++
		}
		start := 0
		for digit, count := range next {
			next[digit], start = start, start+count
		}
		for _, e := range from {
			digit := uint8(e.rank >> shift)
			to[next[digit]] = e
			next[digit]++
		}
		from, to = to, from
	}
	copy(entries, from)
}
