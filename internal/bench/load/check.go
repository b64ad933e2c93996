//go:build linux

package load

import (
	"bytes"
	"fmt"
)

// piece is a stretch of expected reply: fixed text, then a part that varies.
type piece struct {
	text     []byte
	then     varying
	spelling // for keyStamp
}

type varying uint8

const (
	nothing varying = iota
	keyStamp
	anyNumber
)

// checker follows the replies to one batch, however reads split them.
type checker struct {
	pieces []piece // those not yet complete
	stamps []stamp
	seen   int // bytes of pieces[0] that have arrived
}

func (c *checker) done() bool { return len(c.pieces) == 0 }

// check takes the next bytes from the server, and fails at the first wrong one.
func (c *checker) check(data []byte) error {
	pieces, seen := c.pieces, c.seen
	for len(data) > 0 {
		if len(pieces) == 0 {
			return fmt.Errorf("got %q after the last reply", excerpt(data))
		}
		p := &pieces[0]
		if seen < len(p.text) {
			want := p.text[seen:]
			n := min(len(want), len(data))
			if !bytes.Equal(data[:n], want[:n]) {
				return mismatch(data, want)
			}
			data, seen = data[n:], seen+n
			if n < len(want) {
				break
			}
		}
		n, complete, err := c.checkVarying(p, seen-len(p.text), data)
		if err != nil {
			return err
		}
		data, seen = data[n:], seen+n
		if complete {
			pieces, seen = pieces[1:], 0
		}
	}
	c.pieces, c.seen = pieces, seen
	return nil
}

// checkVarying continues p's varying part, of which seen bytes have arrived. It
// returns how much of data belongs to that part.
func (c *checker) checkVarying(p *piece, seen int, data []byte) (n int, complete bool, err error) {
	switch p.then {
	case keyStamp:
		text := p.spelling.text(c.stamps)
		if seen+p.skip == 0 && len(data) >= stampSize && [stampSize]byte(data) == text {
			return stampSize, true, nil
		}
		want := text[p.skip+seen:]
		n = min(len(want), len(data))
		if !bytes.Equal(data[:n], want[:n]) {
			return 0, false, fmt.Errorf("another key's value: %w", mismatch(data, want))
		}
		return n, n == len(want), nil
	case anyNumber:
		for n < len(data) && data[n]-'0' <= 9 {
			n++
		}
		complete = n < len(data)
		if complete && seen+n == 0 {
			return 0, false, fmt.Errorf("got %q, want a number", excerpt(data))
		}
		return n, complete, nil
	default:
		return 0, true, nil
	}
}

// mismatch shows got and want from shortly before they differ.
func mismatch(got, want []byte) error {
	const lead = 16
	same := 0
	for got[same] == want[same] {
		same++
	}
	from := max(same-lead, 0)
	return fmt.Errorf("got %q, want %q", excerpt(got[from:]), excerpt(want[from:]))
}

func excerpt(data []byte) string {
	const limit = 100
	return string(data[:min(len(data), limit)])
}
