// Package pattern compiles and matches Lua 5.1's string patterns.
//
// A pattern has no alternatives and cannot repeat a group, so it compiles to a
// straight list of items that every match passes through once, in order. Three
// things follow. Captures are numbered and paired by the compiler, and need no
// undoing. The backtracking stack holds at most one entry for each item. And a
// malformed pattern, which Lua reports only if a match gets as far as the flaw,
// is a list that ends in an item that fails with the message.
package pattern

import (
	"strings"
	"unsafe"
)

// The limits of a pattern.
const (
	MaxCaptures = 32
	MaxItems    = 10_000 // a run of plain text is one item
)

// Meter is told of work as it is done. It may panic to stop that work.
type Meter interface{ Step(n int) }

type itemKind uint8

const (
	literal       itemKind = iota // text
	one                           // a byte of set
	optional                      // set?
	greedy                        // set*; set+ is one and then this
	lazy                          // set-
	captureStart                  // of capture
	captureEnd                    // of capture
	backReference                 // the text of capture
	balanced                      // from text[0] to the text[1] that pairs with it
	frontier                      // the place before a byte of set that follows none
	subjectEnd
	flaw // text is the error
)

type item struct {
	kind    itemKind
	capture uint8
	text    string
	set     byteSet
}

// CaptureKind says what a capture yields.
type CaptureKind uint8

// The kinds of capture.
const (
	Unclosed CaptureKind = iota // nothing: asking for it is an error
	Text
	Position
)

// Program is a compiled pattern. It never changes.
type Program struct {
	items    []item
	captures []CaptureKind
	barren   byteSet // no match starts with one of these
}

// NumCaptures returns the number of captures.
func (p *Program) NumCaptures() int { return len(p.captures) }

// Size returns the bytes that p occupies, apart from the pattern's text.
func (p *Program) Size() int {
	return int(unsafe.Sizeof(*p)) + cap(p.items)*int(unsafe.Sizeof(item{}))
}

type compiler struct {
	*Program
	meter    Meter
	rest     string  // of the pattern
	unclosed []uint8 // captures, the innermost last
}

func compile(source string, meter Meter) *Program {
	c := compiler{Program: &Program{}, meter: meter, rest: source}
	for c.rest != "" {
		meter.Step(1)
		c.element()
	}
	for _, first := range c.items {
		switch first.kind {
		case captureStart:
			continue
		case literal, balanced:
			c.barren = setOf(first.text[0]).complement()
		case one:
			c.barren = first.set.complement()
		default:
		}
		break
	}
	return c.Program
}

func (c *compiler) emit(it item) { c.items = append(c.items, it) }

// reject ends the program with an error.
func (c *compiler) reject(message string) {
	c.emit(item{kind: flaw, text: message})
	c.rest = ""
}

// take consumes a prefix, if it is there.
func (c *compiler) take(prefix string) (found bool) {
	c.rest, found = strings.CutPrefix(c.rest, prefix)
	return found
}

func (c *compiler) element() {
	switch {
	case len(c.items) >= MaxItems:
		c.reject("pattern too complex")
	case c.rest == "$":
		c.take("$")
		c.emit(item{kind: subjectEnd})
	case c.rest == "%":
		c.reject("malformed pattern (ends with '%')")
	case c.take("()"):
		c.startCapture(Position)
	case c.take("("):
		c.startCapture(Unclosed)
	case c.take(")"):
		c.endCapture()
	case c.take("."):
		c.quantify(byteSet{}.complement())
	case c.take("["):
		if set, ok := c.bracketed(); ok {
			c.quantify(set)
		}
	case c.take("%"):
		c.escape()
	default:
		c.plainText()
	}
}

// escape compiles what follows a '%'.
func (c *compiler) escape() {
	switch letter := c.rest[0]; {
	case c.take("f["):
		if set, ok := c.bracketed(); ok {
			c.emit(item{kind: frontier, set: set})
		}
	case letter == 'f':
		c.reject("missing '[' after '%f' in pattern")
	case letter == 'b' && len(c.rest) < len("bxy"):
		c.reject("unbalanced pattern")
	case letter == 'b':
		c.emit(item{kind: balanced, text: c.rest[1:3]})
		c.rest = c.rest[3:]
	case letter >= '0' && letter <= '9':
		c.rest = c.rest[1:]
		c.refer(int(letter) - '1')
	case classRanges(letter) != "":
		c.rest = c.rest[1:]
		c.quantify(escapedSet(letter))
	default:
		c.plainText()
	}
}

const quantifiers = "*+-?"

// plainText compiles the next byte as itself, with any ordinary ones after it.
func (c *compiler) plainText() {
	n := len(c.rest)
	if i := strings.IndexAny(c.rest[1:], quantifiers+"().[%$"); i >= 0 {
		n = 1 + i
		if strings.IndexByte(quantifiers, c.rest[n]) >= 0 {
			n-- // the quantifier takes the last byte
		}
	}
	c.meter.Step(n / bytesPerStep)
	if n == 0 {
		set := setOf(c.rest[0])
		c.rest = c.rest[1:]
		c.quantify(set)
		return
	}
	c.emit(item{kind: literal, text: c.rest[:n]})
	c.rest = c.rest[n:]
}

// quantify compiles a set with the quantifier that follows it, if any.
func (c *compiler) quantify(set byteSet) {
	kind := one
	switch {
	case c.take("+"):
		c.emit(item{kind: one, set: set})
		kind = greedy
	case c.take("*"):
		kind = greedy
	case c.take("-"):
		kind = lazy
	case c.take("?"):
		kind = optional
	}
	c.emit(item{kind: kind, set: set})
}

func (c *compiler) startCapture(kind CaptureKind) {
	if len(c.captures) == MaxCaptures {
		c.reject("too many captures")
		return
	}
	index := uint8(len(c.captures))
	c.captures = append(c.captures, kind)
	if kind == Unclosed {
		c.unclosed = append(c.unclosed, index)
	}
	c.emit(item{kind: captureStart, capture: index})
}

func (c *compiler) endCapture() {
	if len(c.unclosed) == 0 {
		c.reject("invalid pattern capture")
		return
	}
	index := c.unclosed[len(c.unclosed)-1]
	c.unclosed = c.unclosed[:len(c.unclosed)-1]
	c.captures[index] = Text
	c.emit(item{kind: captureEnd, capture: index})
}

func (c *compiler) refer(index int) {
	switch {
	case index < 0 || index >= len(c.captures) || c.captures[index] == Unclosed:
		c.reject("invalid capture index")
	case c.captures[index] == Position:
		c.emit(item{kind: one}) // it has no text, and matches nothing
	default:
		c.emit(item{kind: backReference, capture: uint8(index)})
	}
}

// bracketed reads a set whose '[' has been consumed.
func (c *compiler) bracketed() (set byteSet, ok bool) {
	negated := c.take("^")
	end, escaped := -1, false
	for i := 0; i < len(c.rest) && end < 0; i++ {
		c.meter.Step(1)
		if c.rest[i] == ']' && i > 0 && !escaped {
			end = i
		}
		escaped = c.rest[i] == '%' && !escaped
	}
	if end < 0 {
		c.reject("malformed pattern (missing ']')")
		return set, false
	}
	// members keeps the ']': a range that ends in '%' can leave a '%' to escape it.
	members := c.rest[:end+1]
	c.rest = c.rest[end+1:]
	for len(members) > 1 {
		c.meter.Step(1)
		switch {
		case members[0] == '%':
			set, members = set.union(escapedSet(members[1])), members[2:]
		case len(members) > 3 && members[1] == '-':
			set, members = set.union(setBetween(members[0], members[2])), members[3:]
		default:
			set, members = set.union(setOf(members[0])), members[1:]
		}
	}
	if negated {
		set = set.complement()
	}
	return set, true
}
