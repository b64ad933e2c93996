package glob

import "bytes"

// maxStars is how many runs of stars a pattern may have before its last atom.
// As in Redis, a pattern with more matches nothing.
const maxStars = 1000

// Compile compiles a pattern, and keeps no reference to it. Every string is a
// valid pattern:
//
//   - "*" matches any bytes, and "?" any one byte.
//   - "[...]" matches one byte of a class, and "[^...]" one outside it. The
//     first "]" that is neither escaped nor the end of a range closes the class,
//     as does the end of the pattern. A range may run in either direction, and
//     bytes over 127 sort before the others.
//   - "\" makes the next byte literal, or is literal itself at the end.
//   - The empty string matches only "" and "*", not "**".
func Compile(pattern []byte) *Pattern { return compile(pattern, false) }

// CompileFold is like [Compile], but the pattern ignores the case of ASCII
// letters, other than those escaped inside a class.
func CompileFold(pattern []byte) *Pattern { return compile(pattern, true) }

func compile(pattern []byte, fold bool) *Pattern {
	c := compiler{
		rest:  pattern,
		fold:  fold,
		atoms: make([]atom, 0, len(pattern)),
	}
	p := &Pattern{head: c.segment()}
	for stars := 1; len(c.rest) > 0; stars++ {
		p.starred = true
		c.rest = bytes.TrimLeft(c.rest, "*")
		if stars > maxStars && len(c.rest) > 0 {
			return &Pattern{minLen: unmatchable}
		}
		if seg := c.segment(); len(c.rest) == 0 {
			p.tail = seg
		} else {
			p.inner = append(p.inner, seg)
			p.stepsPerPlace = max(p.stepsPerPlace, seg.stepsPerPlace())
		}
	}
	switch {
	case c.sawEmptyClass:
		return &Pattern{minLen: unmatchable}
	case len(c.atoms) == 0 && len(pattern) > 1:
		p.minLen = 1
	default:
		p.minLen = len(c.atoms)
	}
	return p
}

type compiler struct {
	rest          []byte // the source not yet read
	fold          bool
	atoms         []atom  // of all segments so far
	classes       []class // likewise
	sawEmptyClass bool
}

// segment reads up to the next star or the end.
func (c *compiler) segment() segment {
	start, firstClass := len(c.atoms), len(c.classes)
	for len(c.rest) > 0 && c.rest[0] != '*' {
		var a atom
		switch b := c.next(); {
		case b == '?':
			a = anyByte()
		case b == '[':
			a = c.classAtom(len(c.atoms) - start)
		case b == '\\' && len(c.rest) > 0:
			a = c.literal(c.next())
		default:
			a = c.literal(b)
		}
		c.atoms = append(c.atoms, a)
	}
	seg := segment{atoms: c.atoms[start:], classes: c.classes[firstClass:]}
	seg.literal, seg.literalAt = longestLiteral(seg.atoms)
	return seg
}

// classAtom reads a class, at the given offset of its segment.
func (c *compiler) classAtom(at int) atom {
	set := c.class()
	if set == (byteSet{}) {
		c.sawEmptyClass = true
		return atom{}
	}
	a, exact := set.atom()
	if !exact {
		c.addClass(class{at, set})
	}
	return a
}

// addClass makes room, the first time, for all the classes that may follow:
// growing by steps would allocate five times as much.
func (c *compiler) addClass(cl class) {
	if c.classes == nil {
		const shortest = len("[ac]") // four ranges, if case is ignored
		c.classes = make([]class, 0, 1+min(bytes.Count(c.rest, []byte("[")), len(c.rest)/shortest+1))
	}
	c.classes = append(c.classes, cl)
}

func (c *compiler) next() byte {
	b := c.rest[0]
	c.rest = c.rest[1:]
	return b
}

func (c *compiler) literal(b byte) atom {
	if small := lower(b); c.fold && 'a' <= small && small <= 'z' {
		return atom{{first: small}, {first: small - ('a' - 'A')}}
	}
	return oneByte(b)
}

// class reads what follows a "[".
func (c *compiler) class() byteSet {
	var negated bool
	c.rest, negated = bytes.CutPrefix(c.rest, []byte("^"))
	var set, escaped byteSet
	for len(c.rest) > 0 {
		b := c.next()
		if b == ']' {
			break
		}
		switch {
		case b == '\\' && len(c.rest) > 0:
			escaped.add(c.next())
		case len(c.rest) >= 2 && c.rest[0] == '-':
			c.next()
			from, to := int8(b), int8(c.next())
			set.addRange(c.rank(min(from, to)), c.rank(max(from, to)))
		default:
			set.add(byte(c.rank(int8(b))))
		}
	}
	if c.fold {
		set.mirrorLowercase()
	}
	for i := range set {
		set[i] |= escaped[i]
		if negated {
			set[i] = ^set[i]
		}
	}
	return set
}

// rank places a byte in the order that ranges follow. When Redis ignores case,
// only 255 sorts before the ASCII bytes.
func (c *compiler) rank(b int8) int {
	if c.fold && b != -1 {
		return int(lower(byte(b)))
	}
	return int(b)
}

func lower(b byte) byte {
	if 'A' <= b && b <= 'Z' {
		return b + ('a' - 'A')
	}
	return b
}

func oneByte(b byte) atom { return atom{{first: b}, {first: b}} }

func anyByte() atom { return atom{{span: 255}, {span: 255}} }

// longestLiteral returns the longest run of atoms that accept one byte each.
func longestLiteral(atoms []atom) (literal []byte, at int) {
	longest, run := 0, 0
	for i, a := range atoms {
		if a != oneByte(a[0].first) {
			run = 0
		} else if run++; run > longest {
			longest, at = run, i+1-run
		}
	}
	literal = make([]byte, longest)
	for i := range literal {
		literal[i] = atoms[at+i][0].first
	}
	return literal, at
}
