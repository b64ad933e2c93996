package pattern

// byteSet has a bit for each byte.
type byteSet [4]uint64

func setOf(b byte) byteSet { return setBetween(b, b) }

// setBetween returns the bytes from low to high, both included.
func setBetween(low, high byte) (s byteSet) {
	for b := int(low); b <= int(high); b++ {
		s[b/64] |= 1 << (b % 64)
	}
	return s
}

func (s byteSet) union(t byteSet) byteSet {
	return byteSet{s[0] | t[0], s[1] | t[1], s[2] | t[2], s[3] | t[3]}
}

func (s byteSet) complement() byteSet { return byteSet{^s[0], ^s[1], ^s[2], ^s[3]} }

func (s *byteSet) has(b byte) bool { return s[b/64]>>(b%64)&1 != 0 }

// hasAt reports whether text has a byte at i that is in s.
func (s *byteSet) hasAt(text string, i int) bool { return i < len(text) && s.has(text[i]) }

// classRanges returns the first and last byte of each range in the class that a
// letter of either case names, or "" if it names none.
func classRanges(letter byte) string {
	switch letter | 0x20 {
	case 'a':
		return "AZaz"
	case 'c':
		return "\x00\x1f\x7f\x7f"
	case 'd':
		return "09"
	case 'l':
		return "az"
	case 'p':
		return "!/:@[`{~"
	case 's':
		return "\t\r  "
	case 'u':
		return "AZ"
	case 'w':
		return "09AZaz"
	case 'x':
		return "09AFaf"
	case 'z':
		return "\x00\x00"
	}
	return ""
}

// escapedSet returns what b stands for after a '%': a class, the complement of
// one if b is a capital, or else itself.
func escapedSet(b byte) (s byteSet) {
	ranges := classRanges(b)
	if ranges == "" {
		return setOf(b)
	}
	for ; ranges != ""; ranges = ranges[2:] {
		s = s.union(setBetween(ranges[0], ranges[1]))
	}
	if b < 'a' {
		return s.complement()
	}
	return s
}
