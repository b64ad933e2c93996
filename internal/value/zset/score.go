package zset

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// A score is a tag byte, which is the score itself if it is below wholeTag.
const (
	wholeTag       = 0xF0 // plus the size, less one, of the signed integer that follows
	thousandthsTag = 0xF8 // the same, for a count of thousandths
	doubleTag      = 0xFF // the eight bytes of a double follow

	maxIntegerSize = 6
	doubleSize     = 8
	maxScoreSize   = 1 + doubleSize
)

// appendScore appends the shortest encoding of a score.
func appendScore(dst []byte, score float64) []byte {
	const limit = 1 << (8*maxIntegerSize - 1)
	tag, n := byte(wholeTag), math.RoundToEven(score)
	exact := n == score
	if !exact {
		tag, n = thousandthsTag, math.RoundToEven(score*1000)
		exact = n/1000 == score
	}
	switch {
	case !exact || math.Abs(n) >= limit || n == 0 && math.Signbit(score):
		return binary.LittleEndian.AppendUint64(append(dst, doubleTag), math.Float64bits(score))
	case tag == wholeTag && n >= 0 && n < wholeTag:
		return append(dst, byte(n))
	}
	extra := bits.Len64(uint64(math.Abs(n))) / 8
	return binary.LittleEndian.AppendUint64(append(dst, tag+byte(extra)), uint64(int64(n)))[:len(dst)+2+extra]
}

// scoreSize returns the size of the score that starts with a tag.
func scoreSize(tag byte) int {
	if tag < wholeTag {
		return 1
	}
	return 2 + int(tag%8)
}

// readScore returns the score at the start of b.
func readScore(b []byte) float64 {
	if b[0] < wholeTag {
		return float64(b[0])
	}
	return readWideScore(b)
}

func readWideScore(b []byte) float64 {
	tag := b[0]
	if tag == doubleTag {
		return readDouble(b[1:])
	}
	last := scoreSize(tag) - 1
	n := int64(int8(b[last]))
	for i := last - 1; i > 0; i-- {
		n = n<<8 | int64(b[i])
	}
	if tag >= thousandthsTag {
		return float64(n) / 1000
	}
	return float64(n)
}

func readDouble(b []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(b)) }

// itemValue encodes a score for an item. There a double needs no tag, since its size tells it apart.
func itemValue(room *[maxScoreSize]byte, score float64) []byte {
	b := appendScore(room[:0], score)
	if b[0] == doubleTag {
		return b[1:]
	}
	return b
}

func itemScore(value []byte) float64 {
	if len(value) == doubleSize {
		return readDouble(value)
	}
	return readScore(value)
}
