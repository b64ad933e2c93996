package bitmap

import (
	"encoding/binary"
	"math/bits"
)

// chunkSize is some microseconds of work, and the most that assembly does at once, since it cannot be preempted.
const chunkSize = 256 << 10

// A gate is a bitwise function of two inputs.
type gate uint8

const (
	gateAnd gate = iota
	gateOr
	gateXor
	gateAndNot // a &^ b
	gateNand
)

func (g gate) apply(a, b uint64) uint64 {
	switch g {
	case gateAnd:
		return a & b
	case gateOr:
		return a | b
	case gateXor:
		return a ^ b
	case gateAndNot:
		return a &^ b
	default:
		return ^(a & b)
	}
}

// countOnes returns how many bits of b are set.
func countOnes(b []byte) uint64 {
	ones, done := countOnesVector(b)
	return ones + countOnesPortable(b[done:])
}

// runLength returns how many bytes at the start of b equal c.
func runLength(b []byte, c byte) int {
	done := runLengthVector(b, c)
	return done + runLengthPortable(b[done:], c)
}

// merge passes a and b through a gate into dst, which may be either of them. All
// three have the same length, of at most chunkSize.
func merge(g gate, dst, a, b []byte) {
	done := mergeVector(g, dst, a, b)
	mergePortable(g, dst[done:], a[done:], b[done:])
}

// A tally says which bits were set in exactly one input, and which in two or more.
type tally struct{ once, twice []byte }

func (t tally) from(i int) tally { return tally{t.once[i:], t.twice[i:]} }

// addToTally adds the inputs x and y to t, giving dst, which may be t. All have
// the same length, of at most blockSize.
func addToTally(dst, t tally, x, y []byte) {
	done := addToTallyVector(dst, t, x, y)
	addToTallyPortable(dst.from(done), t.from(done), x[done:], y[done:])
}

func word(b []byte) uint64 { return binary.LittleEndian.Uint64(b) }

func putWord(b []byte, w uint64) { binary.LittleEndian.PutUint64(b, w) }

func countOnesPortable(b []byte) uint64 {
	var ones uint64
	for ; len(b) >= 32; b = b[32:] {
		ones += uint64(bits.OnesCount64(word(b)) + bits.OnesCount64(word(b[8:])) +
			bits.OnesCount64(word(b[16:])) + bits.OnesCount64(word(b[24:])))
	}
	for _, c := range b {
		ones += uint64(bits.OnesCount8(c))
	}
	return ones
}

func runLengthPortable(b []byte, c byte) int {
	rest, run := b, uint64(c)*0x0101010101010101
	for len(rest) >= 32 && (word(rest)^run)|(word(rest[8:])^run)|(word(rest[16:])^run)|(word(rest[24:])^run) == 0 {
		rest = rest[32:]
	}
	for len(rest) > 0 && rest[0] == c {
		rest = rest[1:]
	}
	return len(b) - len(rest)
}

func mergePortable(g gate, dst, a, b []byte) {
	i := 0
	for ; i+32 <= len(dst); i += 32 {
		d, x, y := (*[32]byte)(dst[i:]), (*[32]byte)(a[i:]), (*[32]byte)(b[i:])
		putWord(d[:], g.apply(word(x[:]), word(y[:])))
		putWord(d[8:], g.apply(word(x[8:]), word(y[8:])))
		putWord(d[16:], g.apply(word(x[16:]), word(y[16:])))
		putWord(d[24:], g.apply(word(x[24:]), word(y[24:])))
	}
	for ; i < len(dst); i++ {
		dst[i] = byte(g.apply(uint64(a[i]), uint64(b[i])))
	}
}

func addToTallyPortable(dst, t tally, x, y []byte) {
	add := func(once, twice, x, y uint64) (uint64, uint64) {
		twice |= x&y | once&(x^y)
		return (once ^ x ^ y) &^ twice, twice
	}
	i := 0
	for ; i+8 <= len(x); i += 8 {
		once, twice := add(word(t.once[i:i+8]), word(t.twice[i:i+8]), word(x[i:i+8]), word(y[i:i+8]))
		putWord(dst.once[i:i+8], once)
		putWord(dst.twice[i:i+8], twice)
	}
	for ; i < len(x); i++ {
		once, twice := add(uint64(t.once[i]), uint64(t.twice[i]), uint64(x[i]), uint64(y[i]))
		dst.once[i], dst.twice[i] = byte(once), byte(twice)
	}
}
