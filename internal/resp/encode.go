package resp

import (
	"strings"
	"unsafe"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/num"
)

// maxHeader is the longest line made of a type byte and a number.
const maxHeader = len(":-9223372036854775808\r\n")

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
