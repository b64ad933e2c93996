// Package resp reads requests and writes replies in the Redis protocol,
// versions 2 and 3. Arguments are slices of the input, and replies go straight
// into the buffers that are sent, so neither direction allocates.
package resp

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/words"
)

const (
	// maxLine bounds an inline request, and the line that gives a length.
	maxLine = 64 << 10

	// What a client may send before it has authenticated.
	guestMaxArgs = 10
	guestMaxBulk = 16 << 10
)

// Limits says which requests are too large.
type Limits struct {
	MaxBulk int  // the longest argument
	Guest   bool // the client has yet to authenticate
}

func protocolError(cause string) error { return Error("ERR Protocol error: " + cause) }

// A Parser splits a stream into requests. It remembers how far an unfinished
// request was checked, so one that arrives in many pieces costs linear time.
// The zero Parser is ready for use.
type Parser struct {
	checked int // bytes of whole arguments, or of an inline request
	missing int // arguments still to come
	arrived int
	needs   int
}

// Arrived returns how many arguments of the unfinished request are whole.
func (p *Parser) Arrived() int { return p.arrived }

// Needs returns a length that the unfinished request is declared to reach.
func (p *Parser) Needs() int { return p.needs }

// Next parses the request at the start of in, appends its arguments to args,
// and returns its length. A blank request has a length and no arguments. If the
// request is unfinished the length is 0, and the next call must start at the same byte.
func (p *Parser) Next(args [][]byte, in []byte, limits Limits) ([][]byte, int, error) {
	if p.checked == 0 && !limits.Guest {
		if count, size := everyday(args[len(args):cap(args)], in); size > 0 {
			return args[:len(args)+count], size, nil
		}
	}
	switch {
	case len(in) == 0:
		return args, 0, nil
	case in[0] != '*':
		return p.inline(args, in)
	}
	return p.array(args, in, limits)
}

// everyday parses a request that is whole, well formed, within every limit and no
// longer than args. It returns 0 for any other. Having no call, it keeps all in registers.
func everyday(args [][]byte, in []byte) (count, size int) {
	length, at := shortHeader(in, 0, '*')
	if at == 0 || length > uint(len(args)) {
		return 0, 0
	}
	args = args[:length]
	for i := range args {
		length, at = shortHeader(in, at, '$')
		end := at + length
		if at == 0 || end+2 > uint(len(in)) {
			return 0, 0
		}
		args[i], at = in[at:end:end], end+2
	}
	return len(args), int(at)
}

// shortHeader reads a line with a length of one or two digits, and returns the offset after it, or 0 for any other line.
func shortHeader(in []byte, at uint, kind byte) (length, next uint) {
	if at+5 > uint(len(in)) {
		return 0, 0
	}
	// Digits become their values, and the kind becomes zero.
	line := uint(binary.LittleEndian.Uint32(in[at:at+4]) ^ 0x303000 ^ uint32(kind))
	first, second := line>>8&0xFF, line>>16&0xFF
	if line&0xFF00FF == ('\r'^'0')<<16 && first <= 9 {
		return first, at + 4
	}
	if line&0xFF0000FF == '\r'<<24 && first-1 <= 8 && second <= 9 {
		return 10*first + second, at + 5
	}
	return 0, 0
}

func (p *Parser) array(args [][]byte, in []byte, limits Limits) ([][]byte, int, error) {
	if whole, err := p.Resume(in, limits); !whole {
		return args, 0, err
	}
	count, at, err := arrayHeader(in, limits)
	if at == 0 {
		return args, 0, err
	}
	// Having checked every argument, it knows that they are there.
	args = slices.Grow(args, p.arrived)
	before := len(args)
	for i := range count {
		length, next := shortHeader(in, uint(at), '$')
		start, end := int(next), int(next+length)
		if start == 0 {
			start, end, err = bulk(in, at, limits)
		}
		if start == 0 || end+2 > len(in) {
			*p = Parser{checked: at, missing: count - i, arrived: i, needs: end + 2}
			return args[:before], 0, err
		}
		args = append(args, in[start:end:end])
		at = end + 2
	}
	*p = Parser{}
	return args, at, nil
}

// Resume checks the new part of an unfinished request, in time proportional to
// that part, and reports whether it is worth calling Next.
func (p *Parser) Resume(in []byte, limits Limits) (bool, error) {
	for ; p.missing > 0; p.missing-- {
		start, end, err := bulk(in, p.checked, limits)
		if p.needs = end + 2; start == 0 || p.needs > len(in) {
			return false, err
		}
		p.checked = p.needs
		p.arrived++
	}
	return true, nil
}

// headerLine returns the line at an offset, less its type byte, and the offset
// of the next one, or 0 if it is unfinished. As in Redis, any byte may follow the CR.
func headerLine(in []byte, at int, tooLong string) (line []byte, next int, err error) {
	rest := in[at:]
	end := bytes.IndexByte(rest, '\r')
	switch {
	case end < 0 && len(rest) > maxLine:
		return nil, 0, protocolError(tooLong)
	case end < 0 || end+2 > len(rest):
		return nil, 0, nil
	}
	return rest[min(1, end):end], at + end + 2, nil
}

func arrayHeader(in []byte, limits Limits) (count, next int, err error) {
	line, next, err := headerLine(in, 0, "too big mbulk count string")
	if next == 0 {
		return 0, 0, err
	}
	n, ok := num.ParseInt(line)
	switch {
	case !ok || n > math.MaxInt32:
		return 0, 0, protocolError("invalid multibulk length")
	case n > guestMaxArgs && limits.Guest:
		return 0, 0, protocolError("unauthenticated multibulk length")
	}
	return int(max(n, 0)), next, nil
}

// bulk returns the bounds of the argument whose header is at an offset, or zeros if the header is unfinished.
func bulk(in []byte, at int, limits Limits) (start, end int, err error) {
	line, start, err := headerLine(in, at, "too big bulk count string")
	if start == 0 {
		return 0, 0, err
	}
	n, ok := num.ParseInt(line)
	switch {
	case in[at] != '$':
		return 0, 0, protocolError("expected '$', got '" + string(in[at:at+1]) + "'")
	case !ok || n < 0 || n > int64(limits.MaxBulk):
		return 0, 0, protocolError("invalid bulk length")
	case n > guestMaxBulk && limits.Guest:
		return 0, 0, protocolError("unauthenticated bulk length")
	}
	return start, start + int(n), nil
}

func (p *Parser) inline(args [][]byte, in []byte) ([][]byte, int, error) {
	end := bytes.IndexByte(in[p.checked:], '\n')
	if end < 0 {
		if len(in) > maxLine {
			return args, 0, protocolError("too big inline request")
		}
		p.checked = len(in)
		return args, 0, nil
	}
	end += p.checked
	*p = Parser{}
	request, err := words.Split(bytes.TrimSuffix(in[:end], []byte{'\r'}))
	if err != nil {
		return args, 0, protocolError("unbalanced quotes in request")
	}
	return append(args, request...), end + 1, nil
}
