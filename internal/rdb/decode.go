package rdb

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/rdb/lzf"
)

// An Error says where reading stopped, and why. Input that ends too soon gives [io.ErrUnexpectedEOF].
type Error struct {
	Offset int64
	Err    error
}

func (e *Error) Error() string { return fmt.Sprintf("offset %d: %v", e.Offset, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// ErrUnsupported is behind every refusal of data that may be sound, but that Sorrel has no place for.
var ErrUnsupported = errors.New("not supported")

// A Decoder reads the parts that records and values are made of. Its first error
// sticks: from then on every read gives zero, and every loop over a count must end.
// The strings that it returns are valid until Release.
type Decoder struct {
	// Meter, if set, hears of decompression before it is done.
	Meter interface{ Spend(bytes int) }

	buf     []byte
	at      int
	base    int64 // the offset of buf
	version Version
	err     *Error
	text    []byte   // holds the strings that are not in buf as text
	run     [][]byte // room for a list's elements
	source  *source  // nil if buf is all there is
}

// Reset makes the decoder read bytes of a version, which its errors place at an offset.
func (d *Decoder) Reset(data []byte, v Version, offset int64) {
	d.buf, d.at, d.base, d.version, d.err = data, 0, offset, v, nil
	d.Release()
}

// Release lets the decoder reuse the memory of the strings that it has returned.
func (d *Decoder) Release() { d.text = d.text[:0] }

// Room returns the size of that memory.
func (d *Decoder) Room() int { return cap(d.text) }

// Version returns that of the format.
func (d *Decoder) Version() Version { return d.version }

// Offset returns that of the next byte.
func (d *Decoder) Offset() int64 { return d.base + int64(d.at) }

// More reports whether some of the bytes given to Reset are left to read.
func (d *Decoder) More() bool { return d.OK() && d.at < len(d.buf) }

// OK reports whether there has been no error.
func (d *Decoder) OK() bool { return d.err == nil }

// Err returns the first error, which is an [*Error].
func (d *Decoder) Err() error {
	if d.OK() {
		return nil
	}
	return d.err
}

// Fail stops the decoder at its offset, unless it has stopped already or err is nil.
func (d *Decoder) Fail(err error) {
	if d.OK() && err != nil {
		d.err = &Error{d.Offset(), err}
		d.at = len(d.buf)
	}
}

// Failf is Fail for a formatted error.
func (d *Decoder) Failf(format string, args ...any) { d.Fail(fmt.Errorf(format, args...)) }

// Blame adds to the error, if there is one, the name of the key that was being read.
func (d *Decoder) Blame(key []byte) {
	if !d.OK() {
		d.err.Err = fmt.Errorf("key %.200q: %w", key, d.err.Err)
	}
}

// take returns the next n bytes, or nil.
func (d *Decoder) take(n int) []byte {
	if n > len(d.buf)-d.at && !d.fill(n) {
		return nil
	}
	d.at += n
	return d.buf[d.at-n : d.at : d.at]
}

// fill makes n bytes ready, or fails.
func (d *Decoder) fill(n int) bool {
	if d.source == nil {
		d.Fail(io.ErrUnexpectedEOF)
	} else if d.OK() {
		d.Fail(d.source.fill(d, n))
	}
	return d.OK()
}

// Byte reads a type or an opcode.
func (d *Decoder) Byte() byte {
	if d.at == len(d.buf) && !d.fill(1) {
		return 0
	}
	d.at++
	return d.buf[d.at-1]
}

// littleEndian reads an unsigned number of up to eight bytes.
func (d *Decoder) littleEndian(size int) uint64 { return unsigned(d.take(size)) }

func unsigned(b []byte) (n uint64) {
	switch len(b) {
	case 4:
		return uint64(binary.LittleEndian.Uint32(b))
	case 8:
		return binary.LittleEndian.Uint64(b)
	}
	for i, digit := range b {
		n |= uint64(digit) << (8 * i)
	}
	return n
}

func signed(b []byte) int64 {
	unused := 64 - 8*len(b)
	return int64(unsigned(b)) << unused >> unused
}

func (d *Decoder) bigEndian(size int) (n uint64) {
	for _, digit := range d.take(size) {
		n = n<<8 | uint64(digit)
	}
	return n
}

// Length reads a length, a count or any other unsigned number.
func (d *Decoder) Length() uint64 { return d.lengthFrom(d.Byte()) }

func (d *Decoder) lengthFrom(first byte) uint64 {
	if first < length14 {
		return uint64(first)
	}
	return d.longLength(first)
}

func (d *Decoder) longLength(first byte) uint64 {
	switch {
	case first < length32:
		return uint64(first-length14)<<8 | uint64(d.Byte())
	case first == length32:
		return d.bigEndian(4)
	case first == length64:
		return d.bigEndian(8)
	}
	d.Failf("no length starts with the byte %#x", first)
	return 0
}

// Count reads a count, and yields that many times or until there is an error.
func (d *Decoder) Count(yield func() bool) {
	for n := d.Length(); n > 0 && d.OK(); n-- {
		if !yield() {
			return
		}
	}
}

// Millis reads a Unix time in milliseconds.
func (d *Decoder) Millis() int64 { return int64(d.littleEndian(8)) }

// Double reads a number in binary.
func (d *Decoder) Double() float64 { return math.Float64frombits(d.littleEndian(8)) }

// MaxString is the length of the longest string that is read, outside a module's value.
const MaxString = math.MaxInt32

// String reads a string in any form.
func (d *Decoder) String() []byte { return d.stringUpTo(MaxString) }

func (d *Decoder) stringUpTo(limit uint64) []byte { return d.stringFrom(d.Byte(), limit) }

func (d *Decoder) stringFrom(first byte, limit uint64) []byte {
	switch first {
	case formInt8, formInt16, formInt32:
		return d.format(signed(d.take(1 << (first - formInt8))))
	case formLZF:
		packedSize, size := d.size(d.Length(), limit), d.size(d.Length(), limit)
		return d.expand(d.take(packedSize), size)
	default:
		return d.take(d.size(d.lengthFrom(first), limit))
	}
}

// StringInPieces lends a string to a visitor at most so many bytes at a time, with its length and where in it each piece
// starts. Only a compressed one needs memory for the whole. An empty one is one empty piece.
func (d *Decoder) StringInPieces(most int, visit func(piece []byte, at, length int)) {
	d.piecesUpTo(MaxString, most, visit)
}

func (d *Decoder) piecesUpTo(limit uint64, most int, visit func(piece []byte, at, length int)) {
	var whole []byte
	var length int
	first := d.Byte()
	isRaw := first < formInt8 || first > formLZF
	if isRaw {
		length = d.size(d.lengthFrom(first), limit)
	} else {
		whole = d.stringFrom(first, limit)
		length = len(whole)
	}
	for at := 0; at < max(length, 1) && d.OK(); at += most {
		size := min(most, length-at)
		if !isRaw {
			visit(whole[at:at+size], at, length)
		} else if piece := d.take(size); d.OK() {
			visit(piece, at, length)
		}
	}
}

func (d *Decoder) size(n, limit uint64) int {
	if n > limit {
		d.Failf("a string of %d bytes is past the limit of %d", n, limit)
		return 0
	}
	return int(n)
}

func (d *Decoder) expand(stream []byte, size int) []byte {
	const costPerByte = 4 // the elements inside must be stepped through too
	if !d.OK() {
		return nil
	}
	if d.Meter != nil {
		d.Meter.Spend(costPerByte * min(size, lzf.MaxRatio*len(stream)))
	}
	text, err := lzf.Expand(d.text, stream, size)
	if err != nil {
		d.Fail(err)
		return nil
	}
	return d.keep(text)
}

func (d *Decoder) format(n int64) []byte { return d.keep(num.AppendInt(d.text, n)) }

// keep returns what was appended to the decoder's text.
func (d *Decoder) keep(text []byte) []byte {
	start := len(d.text)
	d.text = text
	return text[start:len(text):len(text)]
}

// releaseTo is Release for the strings since the text had some length.
func (d *Decoder) releaseTo(length int) { d.text = d.text[:length] }
