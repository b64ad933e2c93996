// Package lcs finds a longest common subsequence of two byte strings.
//
// In the textbook table, cell (i, j) is the answer's length for a[:i] and b[:j].
// Along a row it rises by at most one, so a row is kept as a bit for each cell,
// and one addition works out 64 cells of the next (the bit-vector method of
// Allison and Dix). Time is len(a) × len(b) / 64 steps.
//
// The length needs one row, along the shorter string. The subsequence needs a
// walk back through all of them; only every √len(a)-th is kept, and those
// between are worked out again as the walk reaches them. Hirschberg's method
// needs still less memory, but does not choose among equal answers as Redis does.
//
// Beside the rows there is a mask of the same size for each byte value that the
// strings share. Small jobs keep all of this on the stack.
package lcs

import (
	"math"
	"math/bits"
	"slices"
)

// Match is a stretch of the subsequence that is unbroken in both strings: Len
// bytes, from offset A in the first and offset B in the second.
type Match struct{ A, B, Len int }

// Length returns the length of a longest common subsequence.
func Length(a, b []byte) int {
	if len(b) > len(a) {
		a, b = b, a
	}
	var stack [stackWords]uint64
	t, row := newTable(a, b, 1, stack[:])
	for _, c := range a {
		t.advance(row, row, c)
	}
	length := 0
	for _, w := range row {
		length += bits.OnesCount64(^w)
	}
	return length
}

// AppendSubsequence appends the longest common subsequence that Redis chooses.
func AppendSubsequence(dst, a, b []byte) []byte {
	start := len(dst)
	walkBack(a, b, func(i, _ int) { dst = append(dst, a[i]) })
	slices.Reverse(dst[start:])
	return dst
}

// AppendMatches appends the stretches of the subsequence that
// [AppendSubsequence] gives, last first. Their lengths add up to [Length].
func AppendMatches(dst []Match, a, b []byte) []Match {
	start := len(dst)
	walkBack(a, b, func(i, j int) {
		if len(dst) > start {
			if m := &dst[len(dst)-1]; m.A == i+1 && m.B == j+1 {
				*m = Match{i, j, m.Len + 1}
				return
			}
		}
		dst = append(dst, Match{i, j, 1})
	})
	return dst
}

// walkBack visits the offsets of each byte of the subsequence, last first. It
// takes equal bytes whenever it meets them. Otherwise it drops a byte of b,
// unless that would shorten the answer.
func walkBack(a, b []byte, visit func(i, j int)) {
	if len(a) == 0 || len(b) == 0 {
		return
	}
	// The rows fall into bands. Each band's opening row is kept, and after those
	// comes room for the other rows of one band.
	height := max(int(math.Sqrt(float64(len(a)))), min(len(a), minBandHeight))
	bands := (len(a) + height - 1) / height
	var stack [stackWords]uint64
	t, rows := newTable(a, b, bands+height, stack[:])
	row := func(n int) []uint64 { return rows[n*t.words:][:t.words] }

	for band := 1; band < bands; band++ {
		above, opening := row(band-1), row(band)
		for _, c := range a[(band-1)*height : band*height] {
			t.advance(opening, above, c)
			above = opening
		}
	}

	i, j := len(a)-1, len(b)-1
	for band := bands - 1; band >= 0 && j >= 0; band-- {
		top, above := band*height, row(band)
		for n, c := range a[top : i+1] {
			next := row(bands + n)[:j/64+1] // the walk never turns right
			t.advance(next, above, c)
			above = next
		}
		for ; i >= top && j >= 0; i-- {
			flat := row(bands + i - top)
			for j >= 0 && a[i] != b[j] && flat[j/64]>>(j%64)&1 != 0 {
				j--
			}
			if j >= 0 && a[i] == b[j] {
				visit(i, j)
				j--
			}
		}
	}
}

// minBandHeight spares short strings the second pass.
const minBandHeight = 64
