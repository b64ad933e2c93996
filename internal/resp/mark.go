package resp

import "strconv"

// A Mark is a place in the output, for a reply that is known only after those
// that follow it. Filling one moves the later marks, so fill those first.
type Mark int

// Mark returns the end of the output.
func (w *Writer) Mark() Mark {
	if w.Values != nil {
		return Mark(len(w.Values.List))
	}
	return Mark(w.Len())
}

// ArrayAt is Array for n replies that were written since a mark.
func (w *Writer) ArrayAt(at Mark, n int) { w.countedAt(at, '*', KindArray, n) }

// MapAt is Map for n pairs that were written since a mark.
func (w *Writer) MapAt(at Mark, n int) {
	if w.Protocol == RESP3 {
		w.countedAt(at, '%', KindMap, n)
	} else {
		w.ArrayAt(at, 2*n)
	}
}

// BulkIntAt is BulkInt at a mark.
func (w *Writer) BulkIntAt(at Mark, n int64) {
	if w.Values != nil {
		w.Values.insert(at, Value{Kind: KindBulk, Text: strconv.FormatInt(n, 10)})
		return
	}
	var line, reply [2 * maxHeader]byte
	digits := line[1:putHeader(line[:], ':', n)]
	w.insert(at, append(reply[:putHeader(reply[:], '$', int64(len(digits)-2))], digits...))
}

// Piece writes some of a string that BulkAt is to close. It is not for a Writer that has Values.
func (w *Writer) Piece(b []byte) { w.raw(b) }

// BulkAt is Bulk for the pieces that were written since a mark.
func (w *Writer) BulkAt(at Mark) {
	var header [maxHeader]byte
	w.insert(at, header[:putHeader(header[:], '$', int64(max(0, w.Len()-int(at))))])
	w.short("\r\n")
}

func (w *Writer) countedAt(at Mark, prefix byte, kind Kind, n int) {
	if w.Values != nil {
		w.Values.insert(at, Value{Kind: kind, N: int64(n)})
		return
	}
	var header [maxHeader]byte
	w.insert(at, header[:putHeader(header[:], prefix, int64(n))])
}

// insert allows for output that was dropped at the meter's word.
func (w *Writer) insert(at Mark, b []byte) { w.Insert(min(int(at), w.Len()), b) }
