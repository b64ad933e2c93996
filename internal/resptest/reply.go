package resptest

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Kind is the type of a reply: its first byte on the wire.
type Kind byte

// The kinds of RESP2, then those that RESP3 adds.
const (
	Simple  Kind = '+'
	Error   Kind = '-'
	Integer Kind = ':'
	Bulk    Kind = '$'
	Array   Kind = '*'

	Null      Kind = '_'
	Boolean   Kind = '#'
	Double    Kind = ','
	BigNumber Kind = '('
	BulkError Kind = '!'
	Verbatim  Kind = '='
	Map       Kind = '%'
	Set       Kind = '~'
	Push      Kind = '>'
	Attribute Kind = '|'
)

// Reply is one reply, as a tree.
type Reply struct {
	Kind Kind
	// Nil is set for Null, and for RESP2's Bulk and Array of length -1.
	Nil bool
	// Text is a scalar's payload as it was sent. Numbers stay text, because
	// their spelling is part of the behaviour under test.
	Text string
	// Elems are an aggregate's children. Keys and values alternate in a Map,
	// and in an Attribute, whose last child is the reply that it annotates.
	Elems []Reply
}

// Equal reports whether the two replies were sent as the same bytes.
func (r Reply) Equal(other Reply) bool {
	return r.Kind == other.Kind && r.Nil == other.Nil && r.Text == other.Text &&
		slices.EqualFunc(r.Elems, other.Elems, Reply.Equal)
}

// Sorted returns a copy with the children in a fixed order, for comparing
// replies whose order is unspecified. They move in groups of the given size,
// so 2 keeps keys with their values. Deeper levels keep their order.
func (r Reply) Sorted(group int) Reply {
	groups := slices.SortedFunc(slices.Chunk(r.Elems, group), compareAll)
	r.Elems = slices.Concat(groups...)
	return r
}

func compareAll(a, b []Reply) int {
	return slices.CompareFunc(a, b, func(a, b Reply) int {
		switch {
		case a.Nil && !b.Nil:
			return -1
		case b.Nil && !a.Nil:
			return 1
		}
		return cmp.Or(cmp.Compare(a.Text, b.Text), cmp.Compare(a.Kind, b.Kind), compareAll(a.Elems, b.Elems))
	})
}

// These say which texts are unambiguous without quotes.
var (
	bareWord   = regexp.MustCompile(`^[A-Za-z@][\w|-]*$`)
	bareNumber = regexp.MustCompile(`^[\w.+-]+$`)
	bareError  = regexp.MustCompile(`^[A-Z][ -~]*[!-~]$`)
)

// String renders the reply as one line of ASCII. Unequal replies render differently:
//
//	OK  +"two words"  (error) ERR text  12  "bulk"  [1, 2]  (nil)  (nil array)
//	(null)  (boolean) t  (double) 1.5  (big) 12  (bulk error) "ERR text"
//	(verbatim) "txt:text"  {"key": 1}  ~[1, 2]  >[1, 2]  |{"key": 1} "annotated"
func (r Reply) String() string {
	if r.Kind == Error {
		// Only here does the end of the line mark the end of the text.
		return "(error) " + quoteUnless(bareError, "", r.Text)
	}
	return r.render()
}

func (r Reply) render() string {
	switch r.Kind {
	case Simple:
		return quoteUnless(bareWord, "+", r.Text)
	case Error:
		return "(error) " + strconv.QuoteToASCII(r.Text)
	case Integer:
		return r.Text
	case Bulk:
		if r.Nil {
			return "(nil)"
		}
		return strconv.QuoteToASCII(r.Text)
	case Array:
		if r.Nil {
			return "(nil array)"
		}
		return renderList(r.Elems)
	case Null:
		return "(null)"
	case Boolean:
		return "(boolean) " + r.Text
	case Double:
		return "(double) " + quoteUnless(bareNumber, "", r.Text)
	case BigNumber:
		return "(big) " + r.Text
	case BulkError:
		return "(bulk error) " + strconv.QuoteToASCII(r.Text)
	case Verbatim:
		return "(verbatim) " + strconv.QuoteToASCII(r.Text)
	case Map:
		return renderPairs(r.Elems)
	case Set, Push:
		return string(r.Kind) + renderList(r.Elems)
	case Attribute:
		last := len(r.Elems) - 1
		return "|" + renderPairs(r.Elems[:last]) + " " + r.Elems[last].render()
	default:
		return "(no reply)"
	}
}

func quoteUnless(bare *regexp.Regexp, quotedPrefix, text string) string {
	if bare.MatchString(text) {
		return text
	}
	return quotedPrefix + strconv.QuoteToASCII(text)
}

func renderList(elems []Reply) string {
	var parts []string
	for _, elem := range elems {
		parts = append(parts, elem.render())
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

func renderPairs(elems []Reply) string {
	var parts []string
	for pair := range slices.Chunk(elems, 2) {
		parts = append(parts, pair[0].render()+": "+pair[1].render())
	}
	return "{" + strings.Join(parts, ", ") + "}"
}
