package sortcmd

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const errNotNumber = resp.Error("ERR One or more scores can't be converted into double")

// compareCost is what one comparison costs, in bytes copied, beyond the text that it reads.
const compareCost = 16

// order returns the elements that LIMIT leaves, in the order of their weights. Equal
// numbers go by their elements, and whatever is still equal stays as it was.
func (s *sorter) order(elements, weights [][]byte) ([][]byte, error) {
	tieBreakers := elements
	if s.alpha {
		tieBreakers = weights
	}
	s.tx.Spend((len(weights)*compareCost + command.SizeOf(weights)) * bits.Len(uint(len(weights))))
	entries, err := s.rankAll(weights)
	if err != nil {
		return nil, err
	}
	start, end := s.window(len(entries))
	if start == end {
		return nil, nil
	}
	s.sortFirst(entries, end, func(a, b entry) int {
		if a.rank != b.rank {
			return cmp.Compare(a.rank, b.rank)
		}
		return cmp.Or(s.compareText(tieBreakers[a.index], tieBreakers[b.index]), a.index-b.index)
	})
	sorted := s.texts.take(end - start)
	for _, e := range entries[start:end] {
		sorted = append(sorted, elements[e.index])
	}
	return sorted, nil
}

func (s *sorter) rankAll(weights [][]byte) ([]entry, error) {
	entries, shared := s.entries.take(len(weights)), 0
	if s.alpha {
		shared = s.sharedPrefix(weights)
	}
	for i, weight := range weights {
		var rank uint64
		switch {
		case s.alpha && weight != nil:
			var first [8]byte
			copy(first[:], s.collated(weight)[shared:])
			rank = binary.BigEndian.Uint64(first[:])
		case s.alpha:
		case weight == nil:
			rank = num.OrderedBits(0)
		default:
			f, ok := num.ParseFloat(weight)
			if !ok && s.tx.Replays {
				f, ok = parseOlderWeight(weight)
			}
			if !ok {
				return nil, errNotNumber
			}
			rank = num.OrderedBits(f)
		}
		if s.descending {
			rank = math.MaxUint64 - rank
		}
		entries = append(entries, entry{rank, i})
	}
	return entries, nil
}

// sharedPrefix returns how many bytes all the weights start with, which could not tell their ranks apart.
func (s *sorter) sharedPrefix(weights [][]byte) int {
	var prefix []byte
	for _, weight := range weights {
		switch {
		case weight == nil:
		case prefix == nil:
			prefix = s.collated(weight)
		default:
			n := 0
			for n < min(len(prefix), len(weight)) && prefix[n] == weight[n] {
				n++
			}
			prefix = prefix[:n]
		}
	}
	return len(prefix)
}

// collated returns the part of a text that decides its place. For a reply Redis collates C strings.
func (s *sorter) collated(text []byte) []byte {
	if s.alpha && !s.stores {
		return command.UntilNUL(text)
	}
	return text
}

// compareText puts what is missing before any text.
func (s *sorter) compareText(a, b []byte) int {
	if s.descending {
		a, b = b, a
	}
	switch {
	case a == nil && b != nil:
		return -1
	case a != nil && b == nil:
		return 1
	}
	return bytes.Compare(s.collated(a), s.collated(b))
}

// parseOlderWeight reads a number as Redis 7.2 does: up to any NUL, after any space, and as 0 if that is nothing.
func parseOlderWeight(weight []byte) (float64, bool) {
	if weight = command.UntilNUL(weight); len(weight) == 0 {
		return 0, true
	}
	return num.ParseFloat(bytes.TrimLeft(weight, " \t\n\v\f\r"))
}
