package glob

import "bytes"

// A segment is a stretch of pattern without stars, with an atom for each byte
// that it matches.
type segment struct {
	atoms   []atom
	classes []class // for the atoms that cannot say it all

	// The longest run of atoms that accept one byte each, and where it starts.
	literal   []byte
	literalAt int
}

// An atom accepts the bytes in either of two ranges. That covers a literal in
// one case or both, "?" and most classes without a branch on the kind.
type atom [2]byteRange

func (a atom) accepts(c byte) bool { return a[0].has(c) || a[1].has(c) }

// A byteRange runs from first to first+span, wrapping around after 255.
type byteRange struct{ first, span byte }

func (r byteRange) has(c byte) bool { return c-r.first <= r.span }

// A class narrows down the atom at an offset of its segment.
type class struct {
	at  int
	set byteSet
}

func (g *segment) width() int { return len(g.atoms) }

func (g *segment) isLiteral() bool { return len(g.literal) == len(g.atoms) }

// matches reports whether the segment matches the whole of s.
func (g *segment) matches(s []byte) bool {
	if g.isLiteral() {
		return len(s) == len(g.literal) && (len(s) == 0 || s[0] == g.literal[0] && bytes.Equal(s, g.literal))
	}
	return g.accepts(s)
}

// accepts is matches, an atom at a time.
func (g *segment) accepts(s []byte) bool {
	if len(s) != len(g.atoms) {
		return false
	}
	for i, a := range g.atoms {
		if !a.accepts(s[i]) {
			return false
		}
	}
	for i := range g.classes {
		if c := &g.classes[i]; !c.set.has(s[c.at]) {
			return false
		}
	}
	return true
}

// index returns the offset of the segment's first match in s, or -1.
func (g *segment) index(s []byte) int {
	if g.isLiteral() {
		return bytes.Index(s, g.literal)
	}
	last := len(s) - g.width()
	for at := 0; at <= last; at++ {
		if len(g.literal) > 0 {
			skip := bytes.Index(s[at+g.literalAt:last+g.literalAt+len(g.literal)], g.literal)
			if skip < 0 {
				break
			}
			at += skip
		}
		if g.accepts(s[at : at+g.width()]) {
			return at
		}
	}
	return -1
}

// stepsPerPlace bounds the work that index does to rule out one offset.
func (g *segment) stepsPerPlace() int {
	if g.isLiteral() {
		// bytes.Index is linear unless its rolling hash is made to collide,
		// and then it compares a vector at a time.
		return 1 + g.width()/32
	}
	return g.width() + len(g.classes) + len(g.literal)
}
