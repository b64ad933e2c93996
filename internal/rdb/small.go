package rdb

import (
	"math"
	"slices"
)

// The bounds on a [Small], which cover what Redis packs by default, but for the longest.
const maxSmallBytes, maxSmallElements = 16 << 10, 1024

// A Small is all the elements of a collection that is one short listpack or intset. Most are, and
// taking them together saves several calls for each. It keeps its memory from one to the next.
type Small struct {
	Texts  [][]byte  // the elements or members, or names and values by turns
	Scores []float64 // those of a sorted set's Texts; none is NaN
	Ints   []int64   // an intset's members, ascending

	ahead Decoder
}

// Peek fills s from the value that comes next, and reports whether that is small, sound, not
// empty and has all arrived. It reads nothing, so the methods for any collection can take over, and name a flaw.
func (d *Decoder) Peek(t Type, s *Small) bool {
	ahead := &s.ahead
	ahead.Meter, s.Texts, s.Scores, s.Ints = d.Meter, s.Texts[:0], s.Scores[:0], s.Ints[:0]
	ahead.Reset(d.buf[d.at:], d.version, 0)
	switch t {
	case TypeSetIntset:
		s.readInts()
	case TypeSetListpack, TypeHashListpack, TypeZSetListpack:
		s.readListpack(t)
	case TypeListQuicklist2:
		if nodes := ahead.Length(); nodes == 1 && ahead.Length() == NodePacked {
			s.readListpack(t)
		}
	default:
	}
	return ahead.OK() && len(s.Texts)+len(s.Ints) > 0
}

// Skip reads the value that Peek has just accepted.
func (d *Decoder) Skip(s *Small) { d.at += s.ahead.at }

func (s *Small) readInts() {
	p, width := s.ahead.openIntset(s.ahead.stringUpTo(maxSmallBytes))
	for b := p.b[p.at:]; len(b) > 0; b = b[width:] {
		n := signed(b[:width])
		if last := len(s.Ints) - 1; last >= 0 && n <= s.Ints[last] {
			s.Ints = s.Ints[:0]
			return
		}
		s.Ints = append(s.Ints, n)
	}
}

func (s *Small) readListpack(t Type) {
	p := s.ahead.openPack(s.ahead.stringUpTo(maxSmallBytes), false)
	count := p.left
	if paired := t == TypeHashListpack || t == TypeZSetListpack; count < 0 || count > maxSmallElements || paired && count%2 != 0 {
		return
	}
	texts := slices.Grow(s.Texts, count)[:count]
	if t == TypeZSetListpack {
		texts = texts[:count/2]
		for i := range texts {
			p.texts(texts[i : i+1])
			s.Scores = append(s.Scores, p.score())
		}
	} else {
		p.texts(texts)
	}
	if p.rest() == 0 && !slices.ContainsFunc(s.Scores, math.IsNaN) {
		s.Texts = texts
	}
}

// texts reads so many of a listpack's elements, and short strings without a call.
func (p *pack) texts(into [][]byte) {
	b, at := p.b, p.at
	for i := range into {
		if at < len(b) {
			if size := int(b[at] - tagString6); size < tagInt13-tagString6 && at+size+2 <= len(b) {
				into[i], at = b[at+1:at+1+size], at+size+2
				p.left--
				continue
			}
		}
		p.at = at
		into[i] = p.text()
		at = p.at
	}
	p.at = at
}
