package glob

import "math/bits"

// A byteSet has a bit for each value of a byte.
type byteSet [4]uint64

func (s *byteSet) has(c byte) bool { return s[c/64]>>(c%64)&1 != 0 }

func (s *byteSet) add(c byte) { s[c/64] |= 1 << (c % 64) }

// addRange adds lo through hi. Negative values stand for the bytes over 127.
func (s *byteSet) addRange(lo, hi int) {
	for lo <= hi {
		c := byte(lo)
		n := min(hi-lo+1, int(64-c%64))
		s[c/64] |= (1<<n - 1) << (c % 64)
		lo += n
	}
}

// mirrorLowercase makes each capital letter a member if its small one is.
func (s *byteSet) mirrorLowercase() {
	const capitals = (1<<26 - 1) << ('A' % 64)
	s[1] = s[1]&^capitals | s[1]>>('a'-'A')&capitals
}

// atom returns the atom that accepts just the members of a set that is not
// empty, if two ranges can do that.
func (s *byteSet) atom() (a atom, exact bool) {
	// An edge is a byte that differs in membership from the one before it.
	var edges [4]byte
	n := 0
	for i, w := range s {
		for diff := w ^ (w<<1 | s[(i+3)%4]>>63); diff != 0; diff &= diff - 1 {
			if n == len(edges) {
				return anyByte(), false
			}
			edges[n] = byte(i*64 + bits.TrailingZeros64(diff))
			n++
		}
	}
	if n == 0 {
		return anyByte(), true
	}
	opening := 0
	if !s.has(edges[0]) {
		opening = 1
	}
	for i := range a {
		first, end := edges[(opening+2*i)%n], edges[(opening+2*i+1)%n]
		a[i] = byteRange{first, end - first - 1}
	}
	return a, true
}
