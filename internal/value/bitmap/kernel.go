package bitmap

import (
	"encoding/binary"
	"math/bits"
)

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
// three have the same length, of at most blockSize.
func merge(g gate, dst, a, b []byte) {
	done := mergeVector(g, dst, a, b)
	mergePortable(g, dst[done:], a[done:], b[done:])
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
