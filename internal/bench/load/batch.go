//go:build linux

package load

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	keyMark     = "{key}"
	sameMark    = "{same}"
	indexMark   = "{index}"
	numberMark  = "{number}"
	valuePrefix = "{value:"
	crlf        = "\r\n"
	// The length is prime, so that a misplaced block of a value shows.
	filler = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_.,:;+"
)

// batch is a compiled workload: a number of passes through its steps.
type batch struct {
	request []byte
	holes   []hole
	reply   []piece
	passes  int
	perPass extent
}

// extent measures a whole number of passes.
type extent struct {
	commands, keys, requestBytes, holes, pieces int
}

// hole is a place in the request for a stamp.
type hole struct {
	offset int
	spelling
}

// spelling says how a request or reply writes one of the batch's key numbers.
type spelling struct {
	key  int
	mask stamp
	skip int // leading digits that are left out
}

func (s spelling) text(stamps []stamp) (text [stampSize]byte) {
	binary.LittleEndian.PutUint64(text[:], uint64(stamps[s.key]|s.mask))
	return text
}

func compile(w Workload) (*batch, error) {
	if err := w.validate(); err != nil {
		return nil, err
	}
	pass := compiler{indexSkip: stampSize - w.indexDigits()}
	for _, step := range w.Steps {
		if err := pass.addStep(step); err != nil {
			return nil, fmt.Errorf("step %q: %w", step.Command, err)
		}
	}
	pass.endPiece(piece{})
	return pass.repeat(len(w.Steps), w.Depth/len(w.Steps)), nil
}

func (b *batch) extent(passes int) extent {
	p := b.perPass
	return extent{p.commands * passes, p.keys * passes, p.requestBytes * passes, p.holes * passes, p.pieces * passes}
}

// stampOut returns the start of the request with the given keys. It is valid
// until the next call.
func (b *batch) stampOut(size extent, stamps []stamp) []byte {
	for _, h := range b.holes[:size.holes] {
		if text := h.text(stamps); h.skip == 0 {
			*(*[stampSize]byte)(b.request[h.offset:]) = text
		} else {
			copy(b.request[h.offset:], text[h.skip:])
		}
	}
	return b.request[:size.requestBytes]
}

// compiler builds one pass.
type compiler struct {
	request   []byte
	holes     []hole
	reply     []piece
	text      []byte // expected since the last piece
	keys      int
	stepKeys  []int // the keys that the current step names, in order
	indexSkip int   // the leading zeros of every key number, if there is an {index}
}

func (c *compiler) addStep(step Step) error {
	c.stepKeys = nil
	args := strings.Fields(step.Command)
	c.request = fmt.Appendf(c.request, "*%d\r\n", len(args))
	if err := c.addWords(args, c.addArgument, c.addValueArgument); err != nil {
		return err
	}
	return c.addWords(strings.Fields(step.Reply), c.addReplyLine, c.addValueReply)
}

// addWords hands each word to plain or, if it stands for a value, to value.
func (c *compiler) addWords(words []string, plain func(string) error, value func(key, size int)) error {
	if len(words) == 0 {
		return errors.New("empty command or reply")
	}
	values := 0
	for _, word := range words {
		rest, isValue := strings.CutPrefix(word, valuePrefix)
		if !isValue {
			if err := plain(word); err != nil {
				return err
			}
			continue
		}
		size, err := strconv.Atoi(strings.TrimSuffix(rest, "}"))
		if err != nil || size < MinValueSize {
			return fmt.Errorf("%s needs a size of %d or more", word, MinValueSize)
		}
		if values == len(c.stepKeys) {
			return fmt.Errorf("%s has no key", word)
		}
		value(c.stepKeys[values], size)
		values++
	}
	return nil
}

func (c *compiler) addArgument(word string) error {
	before, mark, after := cutMark(word, keyMark, sameMark, indexMark)
	if mark == "" {
		c.request = fmt.Appendf(c.request, "$%d\r\n%s\r\n", len(word), word)
		return nil
	}
	if mark == keyMark || mark == indexMark && c.keys == 0 {
		c.keys++
	}
	number, err := c.lastDrawn(mark)
	if err != nil {
		return err
	}
	c.stepKeys = append(c.stepKeys, number.key)
	c.request = fmt.Appendf(c.request, "$%d\r\n%s", len(before)+stampSize-number.skip+len(after), before)
	c.addHole(number)
	c.request = append(c.request, after+crlf...)
	return nil
}

// cutMark cuts word around the earliest of the marks, if it has one.
func cutMark(word string, marks ...string) (before, mark, after string) {
	before = word
	for _, m := range marks {
		if i := strings.Index(before, m); i >= 0 {
			before, mark, after = word[:i], m, word[i+len(m):]
		}
	}
	return before, mark, after
}

// lastDrawn spells the latest key number as mark asks.
func (c *compiler) lastDrawn(mark string) (spelling, error) {
	switch {
	case c.keys == 0:
		return spelling{}, errors.New(mark + " comes before any " + keyMark)
	case mark == indexMark:
		return spelling{key: c.keys - 1, skip: c.indexSkip}, nil
	default:
		return spelling{key: c.keys - 1}, nil
	}
}

func (c *compiler) addValueArgument(key, size int) {
	c.request = fmt.Appendf(c.request, "$%d\r\n", size)
	c.addHole(spelling{key: key, mask: asLetters})
	c.request = appendValueTail(c.request, size)
}

func (c *compiler) addHole(number spelling) {
	c.holes = append(c.holes, hole{len(c.request), number})
	c.request = append(c.request, make([]byte, stampSize-number.skip)...)
}

func (c *compiler) addReplyLine(line string) error {
	for {
		before, mark, after := cutMark(line, numberMark, sameMark, indexMark)
		c.text, line = append(c.text, before...), after
		switch mark {
		case "":
			c.text = append(c.text, crlf...)
			return nil
		case numberMark:
			c.endPiece(piece{then: anyNumber})
		default:
			number, err := c.lastDrawn(mark)
			if err != nil {
				return err
			}
			c.endPiece(piece{then: keyStamp, spelling: number})
		}
	}
}

func (c *compiler) addValueReply(key, size int) {
	c.text = fmt.Appendf(c.text, "$%d\r\n", size)
	c.endPiece(piece{then: keyStamp, spelling: spelling{key: key, mask: asLetters}})
	c.text = appendValueTail(c.text, size)
}

func (c *compiler) endPiece(p piece) {
	p.text, c.text = c.text, nil
	c.reply = append(c.reply, p)
}

// appendValueTail appends what follows the stamp in a value of the given size.
func appendValueTail(dst []byte, size int) []byte {
	n := size - stampSize
	dst = slices.Grow(dst, n+len(crlf))
	for ; n > 0; n -= len(filler) {
		dst = append(dst, filler[:min(n, len(filler))]...)
	}
	return append(dst, crlf...)
}

// repeat lays out passes one after another. They share the text of their
// replies, which so stays in the processor's cache.
func (c *compiler) repeat(commands, passes int) *batch {
	b := &batch{
		request: bytes.Repeat(c.request, passes),
		passes:  passes,
		perPass: extent{commands, c.keys, len(c.request), len(c.holes), len(c.reply)},
	}
	for pass := range passes {
		for _, h := range c.holes {
			h.offset += pass * len(c.request)
			h.key += pass * c.keys
			b.holes = append(b.holes, h)
		}
		for _, p := range c.reply {
			p.key += pass * c.keys
			b.reply = append(b.reply, p)
		}
	}
	return b
}
