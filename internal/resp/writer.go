package resp

import (
	"strings"
	"unsafe"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/num"
)

// A Protocol is a version of RESP.
type Protocol int

// The versions that clients can ask for.
const (
	RESP2 Protocol = 2
	RESP3 Protocol = 3
)

// maxHeader is the longest line made of a type byte and a number.
const maxHeader = len(":-9223372036854775808\r\n")

// A Meter hears of output before it takes more memory.
type Meter interface {
	// Admit reports whether size more bytes may be queued. If not, the output is
	// no longer a valid stream, and must be dropped.
	Admit(size int) bool
}

// A Writer encodes replies into its Queue. A type that RESP2 lacks is written as Redis would write it.
type Writer struct {
	buffer.Queue
	Protocol Protocol
	Meter    Meter // may be nil
}

// NewWriter returns a writer of RESP2.
func NewWriter(pool *buffer.Pool) Writer {
	return Writer{Queue: buffer.NewQueue(pool), Protocol: RESP2}
}

// OK writes the status OK.
func (w *Writer) OK() { w.short("+OK\r\n") }

// Status writes a simple string. Line ends in it become spaces.
func (w *Writer) Status(text string) { w.line("+", text) }

// Error writes an error. Line ends in it become spaces.
func (w *Writer) Error(text string) { w.line("-", text) }

// Int writes an integer.
func (w *Writer) Int(n int64) { w.header(':', n) }

// Flag writes the integer 1 or 0.
func (w *Writer) Flag(set bool) {
	if set {
		w.short(":1\r\n")
	} else {
		w.short(":0\r\n")
	}
}

// Bool writes a truth value.
func (w *Writer) Bool(truth bool) {
	switch {
	case w.Protocol == RESP2:
		w.Flag(truth)
	case truth:
		w.short("#t\r\n")
	default:
		w.short("#f\r\n")
	}
}

// Null writes the absence of a string.
func (w *Writer) Null() {
	if w.Protocol == RESP3 {
		w.short("_\r\n")
	} else {
		w.short("$-1\r\n")
	}
}

// NullArray writes the absence of an array.
func (w *Writer) NullArray() {
	if w.Protocol == RESP3 {
		w.Null()
	} else {
		w.short("*-1\r\n")
	}
}

// Bulk writes a string of any bytes.
func (w *Writer) Bulk(b []byte) {
	space := w.Space()
	if len(space) < maxHeader+len(b)+2 {
		w.header('$', int64(len(b)))
		w.raw(b)
		w.short("\r\n")
		return
	}
	n := putHeader(space, '$', int64(len(b)))
	n += copy(space[n:], b)
	space[n], space[n+1] = '\r', '\n'
	w.Commit(n + 2)
}

// BulkChunk is Bulk for bytes that need not be copied. It takes the chunk over.
func (w *Writer) BulkChunk(c buffer.Chunk) {
	w.header('$', int64(len(c.Bytes)))
	admitted := w.admit(len(c.Bytes))
	if w.AppendChunk(c); !admitted {
		w.Truncate(0)
	}
	w.short("\r\n")
}

// BulkString is Bulk for a Go string.
func (w *Writer) BulkString(s string) { w.Bulk(bytesOf(s)) }

// BulkInt writes an integer's digits as a string.
func (w *Writer) BulkInt(n int64) {
	var digits [maxHeader]byte
	w.Bulk(num.AppendInt(digits[:0], n))
}

// Double writes a floating-point number that is already in its text form.
func (w *Writer) Double(text []byte) {
	if w.Protocol == RESP2 {
		w.Bulk(text)
		return
	}
	w.short(",")
	w.raw(text)
	w.short("\r\n")
}

// Float writes a floating-point number as Redis prints a score.
func (w *Writer) Float(f float64) {
	var text [num.MaxFloatLen]byte
	w.Double(num.AppendFloat(text[:0], f))
}

// Verbatim writes text that is meant to be shown as it is.
func (w *Writer) Verbatim(text []byte) {
	if w.Protocol == RESP2 {
		w.Bulk(text)
		return
	}
	const format = "txt:"
	w.header('=', int64(len(format)+len(text)))
	w.short(format)
	w.raw(text)
	w.short("\r\n")
}

// Array starts an array of the next n replies.
func (w *Writer) Array(n int) { w.header('*', int64(n)) }

// Set starts a set of the next n replies.
func (w *Writer) Set(n int) {
	if w.Protocol == RESP3 {
		w.header('~', int64(n))
	} else {
		w.Array(n)
	}
}

// Map starts a map of the next n pairs of replies.
func (w *Writer) Map(n int) {
	if w.Protocol == RESP3 {
		w.header('%', int64(n))
	} else {
		w.Array(2 * n)
	}
}

// Push starts a message of the next n replies, which answers no request.
func (w *Writer) Push(n int) {
	if w.Protocol == RESP3 {
		w.header('>', int64(n))
	} else {
		w.Array(n)
	}
}

// A Mark is a place in the output, for a reply that is known only after those
// that follow it. Filling one moves the later marks, so fill those first.
type Mark int

// Mark returns the end of the output.
func (w *Writer) Mark() Mark { return Mark(w.Len()) }

// ArrayAt is Array for n replies that were written since a mark.
func (w *Writer) ArrayAt(at Mark, n int) {
	var header [maxHeader]byte
	w.insert(at, header[:putHeader(header[:], '*', int64(n))])
}

// MapAt is Map for n pairs that were written since a mark.
func (w *Writer) MapAt(at Mark, n int) {
	if w.Protocol != RESP3 {
		w.ArrayAt(at, 2*n)
		return
	}
	var header [maxHeader]byte
	w.insert(at, header[:putHeader(header[:], '%', int64(n))])
}

// BulkIntAt is BulkInt at a mark.
func (w *Writer) BulkIntAt(at Mark, n int64) {
	var line, reply [2 * maxHeader]byte
	digits := line[1:putHeader(line[:], ':', n)]
	w.insert(at, append(reply[:putHeader(reply[:], '$', int64(len(digits)-2))], digits...))
}

// insert allows for output that was dropped at the meter's word.
func (w *Writer) insert(at Mark, b []byte) { w.Insert(min(int(at), w.Len()), b) }

// room returns space for at least maxHeader bytes.
func (w *Writer) room() []byte {
	if len(w.Space()) < maxHeader {
		w.extend()
	}
	return w.Space()
}

func (w *Writer) extend() {
	if w.Len() > 0 && !w.admit(buffer.ChunkSize) {
		w.Truncate(0)
	}
	w.Extend()
}

func (w *Writer) admit(size int) bool { return w.Meter == nil || w.Meter.Admit(size) }

func (w *Writer) short(s string) { w.Commit(copy(w.room(), s)) }

func (w *Writer) header(kind byte, n int64) { w.Commit(putHeader(w.room(), kind, n)) }

func (w *Writer) raw(b []byte) {
	if len(b) <= len(w.Space()) || w.admit(len(b)) {
		w.Append(b)
	}
}

func (w *Writer) line(kind, text string) {
	w.short(kind)
	w.raw(bytesOf(strings.ReplaceAll(strings.ReplaceAll(text, "\r", " "), "\n", " ")))
	w.short("\r\n")
}

func putHeader(space []byte, kind byte, n int64) int {
	b := (*[maxHeader]byte)(space)
	b[0] = kind
	switch {
	case uint64(n) < 10:
		b[1], b[2], b[3] = '0'+byte(n), '\r', '\n'
		return 4
	case uint64(n) < 100:
		b[1], b[2], b[3], b[4] = '0'+byte(n)/10, '0'+byte(n)%10, '\r', '\n'
		return 5
	}
	end := len(num.AppendInt(b[:1], n))
	b[end], b[end+1] = '\r', '\n'
	return end + 2
}

// bytesOf views a string as bytes, which must not be changed.
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
