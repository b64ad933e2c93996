package lcs

import "math/bits"

// stackWords is the scratch space that a job has without allocating.
const stackWords = 512

// A table works out rows, which have a bit for each byte of b. Bit j is set
// where the row is flat: where b[:j+1] gives no longer an answer than b[:j].
type table struct {
	words  int         // in a row or mask
	masks  []uint64    // where each shared byte value occurs in b; mask 0 is empty
	maskOf [256]uint16 // the number of each byte value's mask
}

// newTable returns the table for two strings, and room for n rows of which the
// first is the row for none of a. It uses zeroed scratch space if that is enough.
func newTable(a, b []byte, n int, scratch []uint64) (t table, rows []uint64) {
	var inA [256]bool
	for _, c := range a {
		inA[c] = true
	}
	masks := 1
	for _, c := range b {
		if inA[c] && t.maskOf[c] == 0 {
			t.maskOf[c] = uint16(masks)
			masks++
		}
	}
	t.words = (len(b) + 63) / 64
	if need := (masks + n) * t.words; need > len(scratch) {
		scratch = make([]uint64, need)
	}
	t.masks, rows = scratch[:masks*t.words], scratch[masks*t.words:][:n*t.words]
	for j, c := range b {
		t.masks[int(t.maskOf[c])*t.words+j/64] |= 1 << (j % 64)
	}
	clear(t.masks[:t.words])
	for i := range t.words {
		rows[i] = ^uint64(0)
	}
	return t, rows
}

// advance fills next, which may be above itself, with the start of the row that
// follows above when c is the next byte of a.
//
// In each flat stretch, the first match becomes a rise and the rise that ended
// the stretch is flattened: just what a carry does on its way through set bits.
func (t *table) advance(next, above []uint64, c byte) {
	mask := t.masks[int(t.maskOf[c])*t.words:][:len(next)]
	var sum, carry uint64
	for i, flat := range above[:len(next)] {
		sum, carry = bits.Add64(flat, flat&mask[i], carry)
		next[i] = sum | flat&^mask[i]
	}
}
