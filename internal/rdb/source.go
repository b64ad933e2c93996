package rdb

import (
	"bufio"
	"errors"
	"io"
)

// The bounds on how much room a source makes beyond what is needed.
const minAhead, maxAhead = 4 << 10, 256 << 10

// A source feeds a Decoder from a file. It only peeks, and takes bytes from its
// input once more are needed, so that whatever follows the file stays there.
type source struct {
	in     *bufio.Reader
	onRead func(offset int64) error
	err    error

	peeked int   // the last bytes of the decoder's buffer, which are still in the input
	held   int64 // the offset from which bytes must stay in the buffer, or 0
	summed int64 // the offset that sum has reached
	sum    Checksum

	spare       []byte // the buffer before the decoder's
	spareOnLoan bool   // strings in it have yet to be released
}

func (s *source) fill(d *Decoder, n int) error {
	for s.err == nil && len(d.buf)-d.at < n {
		s.consume(d, len(d.buf))
		if len(d.buf) == cap(d.buf) {
			s.renew(d, n)
		}
		if _, s.err = s.in.Peek(1); errors.Is(s.err, io.EOF) {
			s.err = io.ErrUnexpectedEOF
		} else if s.err == nil {
			ready, _ := s.in.Peek(min(s.in.Buffered(), cap(d.buf)-len(d.buf)))
			d.buf, s.peeked = append(d.buf, ready...), len(ready)
			s.err = s.onRead(d.base + int64(len(d.buf)))
		}
	}
	return s.err
}

// consume takes the buffer's bytes before an index out of the input, and into the checksum.
func (s *source) consume(d *Decoder, end int) {
	s.sum, s.summed = s.sum.Update(d.buf[s.summed-d.base:end]), d.base+int64(end)
	rest := len(d.buf) - end
	_, _ = s.in.Discard(s.peeked - rest) // they are buffered
	s.peeked = rest
}

// renew makes room in the buffer. Whatever n claims, that is no more than a few times the size of what has arrived.
func (s *source) renew(d *Decoder, n int) {
	from := d.at
	if s.held != 0 {
		from = int(s.held - d.base)
	}
	kept, needed := len(d.buf)-from, d.at-from+n
	ahead := max(d.at-from, int(min(max(s.summed, minAhead), maxAhead)))
	size, room := min(needed, 4*kept)+ahead, d.buf[:0]
	if s.held == 0 { // only while a key is being framed is no string on loan from the old buffer
		room = s.swap(room)
	}
	if cap(room) < size-ahead/2 || cap(room) > 4*size {
		room = make([]byte, 0, size)
	}
	d.buf = append(room, d.buf[from:]...)
	d.at, d.base = d.at-from, d.base+int64(from)
}

// swap sets aside a buffer that has strings on loan, and returns the one before it if that has none.
func (s *source) swap(old []byte) (free []byte) {
	if !s.spareOnLoan {
		free = s.spare
	}
	if s.spare, s.spareOnLoan = old, true; cap(old) > 2*maxAhead {
		s.spare = nil
	}
	return free
}
