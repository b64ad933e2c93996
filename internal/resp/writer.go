package resp

import (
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

// A Meter hears of output before it takes more memory.
type Meter interface {
	// Admit reports whether size more bytes may be queued. If not, the output is
	// no longer a valid stream, and must be dropped.
	Admit(size int) bool
	// Spend announces that so many bytes, which were admitted, are about to be copied.
	Spend(size int)
}

// A Writer encodes replies into its Queue. A type that RESP2 lacks is written as Redis would write it.
type Writer struct {
	buffer.Queue
	Protocol Protocol
	Meter    Meter // may be nil
	// Terse says that little is likely to be written, so that an empty Queue may start with a small chunk.
	Terse bool
	// Values, unless nil, takes the replies in place of the Queue.
	Values *Values
}

// NewWriter returns a writer of RESP2.
func NewWriter(pool *buffer.Pool) Writer {
	return Writer{Queue: buffer.NewQueue(pool), Protocol: RESP2}
}

// OK writes the status OK.
func (w *Writer) OK() { w.fixed("+OK\r\n", KindStatus, 0) }

// Status writes a simple string. Line ends in it become spaces.
func (w *Writer) Status(text string) { w.line("+", KindStatus, text) }

// Error writes an error. Line ends in it become spaces.
func (w *Writer) Error(text string) { w.line("-", KindError, text) }

// Int writes an integer.
func (w *Writer) Int(n int64) { w.counted(':', KindInt, n) }

// Flag writes the integer 1 or 0.
func (w *Writer) Flag(set bool) {
	if set {
		w.fixed(":1\r\n", KindInt, 1)
	} else {
		w.fixed(":0\r\n", KindInt, 0)
	}
}

// Bool writes a truth value.
func (w *Writer) Bool(truth bool) {
	switch {
	case w.Protocol == RESP2:
		w.Flag(truth)
	case truth:
		w.fixed("#t\r\n", KindBool, 1)
	default:
		w.fixed("#f\r\n", KindBool, 0)
	}
}

// Null writes the absence of a string.
func (w *Writer) Null() {
	if w.Protocol == RESP3 {
		w.fixed("_\r\n", KindNull, 0)
	} else {
		w.fixed("$-1\r\n", KindNull, 0)
	}
}

// NullArray writes the absence of an array.
func (w *Writer) NullArray() {
	if w.Protocol == RESP3 {
		w.Null()
	} else {
		w.fixed("*-1\r\n", KindNull, 0)
	}
}

// Bulk writes a string of any bytes.
func (w *Writer) Bulk(b []byte) {
	space := w.Space()
	if len(space) < maxHeader+len(b)+2 {
		if w.Values != nil { // then there is never any space
			w.Values.addBytes(KindBulk, b)
			return
		}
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
	if w.Values != nil {
		if !w.Values.addChunk(c) {
			w.AppendChunk(c)
			w.Truncate(0) // which gives the chunk back
		}
		return
	}
	w.header('$', int64(len(c.Bytes)))
	admitted := w.Meter == nil || w.Meter.Admit(len(c.Bytes))
	if w.AppendChunk(c); !admitted {
		w.Truncate(0)
	}
	w.ExtendBriefly()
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
	switch {
	case w.Protocol == RESP2:
		w.Bulk(text)
	case w.Values != nil:
		w.Values.addBytes(KindDouble, text)
	default:
		w.short(",")
		w.raw(text)
		w.short("\r\n")
	}
}

// BigNumber writes an integer of any size. Line ends in it become spaces.
func (w *Writer) BigNumber(digits string) {
	if w.Protocol == RESP2 {
		w.BulkString(OneLine(digits))
	} else {
		w.line("(", KindBulk, digits)
	}
}

// Float writes a floating-point number as Redis prints a score.
func (w *Writer) Float(f float64) {
	var text [num.MaxFloatLen]byte
	w.Double(num.AppendFloat(text[:0], f))
}

// PlainText is the format of Verbatim.
const PlainText = "txt"

// Verbatim writes text that is meant to be shown as it is.
func (w *Writer) Verbatim(text []byte) { w.VerbatimAs(PlainText, text) }

// VerbatimAs is Verbatim for text of any format, whose name is cut or padded to three bytes.
func (w *Writer) VerbatimAs(format string, text []byte) {
	switch {
	case w.Protocol == RESP2:
		w.Bulk(text)
	case w.Values != nil:
		w.Values.addBytes(KindVerbatim, text)
	default:
		prefix := []byte("   :")
		copy(prefix[:len(PlainText)], format)
		w.header('=', int64(len(prefix)+len(text)))
		w.raw(prefix)
		w.raw(text)
		w.short("\r\n")
	}
}

// Array starts an array of the next n replies.
func (w *Writer) Array(n int) { w.counted('*', KindArray, int64(n)) }

// Set starts a set of the next n replies.
func (w *Writer) Set(n int) {
	if w.Protocol == RESP3 {
		w.counted('~', KindSet, int64(n))
	} else {
		w.Array(n)
	}
}

// Map starts a map of the next n pairs of replies.
func (w *Writer) Map(n int) {
	if w.Protocol == RESP3 {
		w.counted('%', KindMap, int64(n))
	} else {
		w.Array(2 * n)
	}
}

// Push starts a message of the next n replies, which answers no request.
func (w *Writer) Push(n int) {
	if w.Protocol == RESP3 {
		w.counted('>', KindArray, int64(n))
	} else {
		w.Array(n)
	}
}
