package zset

import (
	"encoding/binary"

	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/packed"
)

// countSize is enough for a count, since no more than a few members take under three bytes.
const countSize = 2

// fitsPacked reports whether a set may be packed, given its count, its longest name and its size.
func fitsPacked(limits *value.Limits, count, longest, size int) bool {
	// The margin lets every score grow to its widest.
	return count <= limits.SortedSetEntries && int64(longest) <= limits.SortedSetValue &&
		size+count*maxScoreSize < value.MaxPacked
}

// small is a set in its packed form.
type small struct{ *value.Cell }

// An entry is a member of a small set, from byte at up to end. The zero entry is none.
type entry struct {
	at, end, rank int
	score         float64
}

func (s small) len() int {
	if len(s.Packed) == 0 {
		return 0
	}
	return int(binary.LittleEndian.Uint16(s.Packed))
}

func (s small) setLen(n int) { binary.LittleEndian.PutUint16(s.Packed, uint16(n)) }

// skip returns where the entry is that comes n after the one at a byte.
func (s small) skip(at, n int) int {
	for b := s.Packed; n > 0; n-- {
		at += packed.Skip(b[at:])
		at += scoreSize(b[at])
	}
	return at
}

func (s small) find(name []byte) (entry, bool) {
	var needle packed.Needle
	needle.Set(name)
	b := s.Packed
	for at, rank := countSize, 0; at < len(b); rank++ {
		scoreAt := at + packed.Skip(b[at:])
		end := scoreAt + scoreSize(b[scoreAt])
		if needle.Is(b[at:scoreAt]) {
			return entry{at, end, rank, readScore(b[scoreAt:])}, true
		}
		at = end
	}
	return entry{}, false
}

// search returns the byte and the rank at which a cut falls.
func (s small) search(c *cut) (at, rank int) {
	var buf packed.Buffer
	b := s.Packed
	for at = countSize; at < len(b); rank++ {
		scoreAt := at + packed.Skip(b[at:])
		if score := readScore(b[scoreAt:]); c.ties(score) {
			if name, _ := packed.Text(b[at:], &buf); !c.followsName(name) {
				break
			}
		} else if score > c.score {
			break
		}
		at = scoreAt + scoreSize(b[scoreAt])
	}
	return at, rank
}

// put adds a member in the place of its old entry, if it has one.
func (s small) put(old entry, name []byte, score float64) {
	count := s.len()
	switch {
	case old.end != 0:
		s.Splice(old.at, old.end-old.at, 0)
		count--
	case count == 0:
		s.Splice(0, 0, countSize)
	}
	at, _ := s.search(&cut{score: score, name: name, by: byBoth})
	s.insert(at, name, score)
	s.setLen(count + 1)
}

func (s small) insert(at int, name []byte, score float64) {
	var room [maxScoreSize]byte
	encoded := appendScore(room[:0], unsignedZero(score))
	gap := s.Splice(at, 0, packed.Size(name)+len(encoded))
	copy(gap[packed.Put(gap, name):], encoded)
}

// unsignedZero drops the sign of -0, as Redis's packed sets do.
func unsignedZero(score float64) float64 {
	if score == 0 {
		return 0
	}
	return score
}

// cut removes the n entries from one byte up to another.
func (s small) cut(at, end, n int) {
	left := s.len() - n
	if s.setLen(left); left == 0 {
		at = 0
	}
	s.Splice(at, end-at, 0)
}

func (s small) removeSpan(span Span) {
	at := s.skip(countSize, span.Start)
	s.cut(at, s.skip(at, span.Len()), span.Len())
}

// appendPlaces appends where the entries of a span are.
func (s small) appendPlaces(places []place, span Span) []place {
	at := s.skip(countSize, span.Start)
	for range span.Len() {
		places = append(places, place(at))
		at = s.skip(at, 1)
	}
	return places
}

func (s small) member(at int) (name []byte, score float64) {
	name, size := packed.Text(s.Packed[at:], &s.Text)
	return name, readScore(s.Packed[at+size:])
}
