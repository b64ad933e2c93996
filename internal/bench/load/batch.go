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
	offset, key int
	mask        stamp
}

func compile(w Workload) (*batch, error) {
	if err := w.validate(); err != nil {
		return nil, err
	}
	var pass compiler
	for _, step := range w.Steps {
		if err := pass.addStep(step); err != nil {
			return nil, fmt.Errorf("step %q: %w", step.Command, err)
		}
	}
	if pass.keys == 0 {
		return nil, errors.New("no step has a " + keyMark)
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
		binary.LittleEndian.PutUint64(b.request[h.offset:], uint64(stamps[h.key]|h.mask))
	}
	return b.request[:size.requestBytes]
}

// compiler builds one pass.
type compiler struct {
	request  []byte
	holes    []hole
	reply    []piece
	text     []byte // expected since the last piece
	keys     int
	stepKeys []int // the keys that the current step names, in order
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
	before, after, isKey := strings.Cut(word, keyMark)
	if isKey {
		c.keys++
	} else if before, after, isKey = strings.Cut(word, sameMark); !isKey {
		c.request = fmt.Appendf(c.request, "$%d\r\n%s\r\n", len(word), word)
		return nil
	}
	if c.keys == 0 {
		return errors.New(sameMark + " comes before any " + keyMark)
	}
	c.stepKeys = append(c.stepKeys, c.keys-1)
	c.request = fmt.Appendf(c.request, "$%d\r\n%s", len(before)+stampSize+len(after), before)
	c.addHole(c.keys-1, 0)
	c.request = append(c.request, after+crlf...)
	return nil
}

func (c *compiler) addValueArgument(key, size int) {
	c.request = fmt.Appendf(c.request, "$%d\r\n", size)
	c.addHole(key, asLetters)
	c.request = appendValueTail(c.request, size)
}

func (c *compiler) addHole(key int, mask stamp) {
	c.holes = append(c.holes, hole{offset: len(c.request), key: key, mask: mask})
	c.request = append(c.request, make([]byte, stampSize)...)
}

func (c *compiler) addReplyLine(line string) error {
	if before, after, found := strings.Cut(line, numberMark); found {
		c.text = append(c.text, before...)
		c.endPiece(piece{then: anyNumber})
		line = after
	}
	c.text = append(c.text, line+crlf...)
	return nil
}

func (c *compiler) addValueReply(key, size int) {
	c.text = fmt.Appendf(c.text, "$%d\r\n", size)
	c.endPiece(piece{then: valueStamp, key: key})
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
