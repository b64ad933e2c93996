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
		w.Bulk(c.Bytes)
		w.AppendChunk(c)
		w.Truncate(0) // which gives the chunk back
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

// room returns space for at least maxHeader bytes.
func (w *Writer) room() []byte {
	if len(w.Space()) < maxHeader {
		w.extend()
	}
	return w.Space()
}

func (w *Writer) extend() {
	if w.Terse && w.Len() == 0 {
		w.ExtendBriefly()
		return
	}
	if w.Len() > 0 && !w.admit(buffer.ChunkSize) {
		w.Truncate(0)
	}
	w.Extend()
}

func (w *Writer) admit(size int) bool {
	if w.Meter == nil {
		return true
	}
	admitted := w.Meter.Admit(size)
	if admitted {
		w.Meter.Spend(size)
	}
	return admitted
}

func (w *Writer) short(s string) { w.Commit(copy(w.room(), s)) }

func (w *Writer) header(kind byte, n int64) { w.Commit(putHeader(w.room(), kind, n)) }

func (w *Writer) raw(b []byte) {
	if len(b) <= len(w.Space()) || w.admit(len(b)) {
		w.Append(b)
	}
}

// fixed writes a reply that is always the same. Like counted and Bulk, it asks about
// Values only once it has found no space, which keeps the question off the usual path.
func (w *Writer) fixed(encoded string, kind Kind, n int64) {
	switch space := w.Space(); {
	case len(space) >= maxHeader:
		w.Commit(copy(space, encoded))
	case w.Values == nil:
		w.short(encoded)
	case kind == KindStatus:
		w.Values.add(Value{Kind: kind, Text: encoded[1 : len(encoded)-2]})
	default:
		w.Values.add(Value{Kind: kind, N: n})
	}
}

// counted writes a reply, or the start of one, that is only a number.
func (w *Writer) counted(prefix byte, kind Kind, n int64) {
	switch space := w.Space(); {
	case len(space) >= maxHeader:
		w.Commit(putHeader(space, prefix, n))
	case w.Values == nil:
		w.header(prefix, n)
	default:
		w.Values.add(Value{Kind: kind, N: n})
	}
}

func (w *Writer) line(prefix string, kind Kind, text string) {
	if w.Values != nil {
		w.Values.addBytes(kind, bytesOf(OneLine(text)))
		return
	}
	w.short(prefix)
	w.raw(bytesOf(OneLine(text)))
	w.short("\r\n")
}

// OneLine turns the line ends in a text into spaces, so that it stays within a line of a reply.
func OneLine(text string) string {
	for i := range len(text) {
		if text[i] == '\r' || text[i] == '\n' {
			return strings.NewReplacer("\r", " ", "\n", " ").Replace(text)
		}
	}
	return text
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
