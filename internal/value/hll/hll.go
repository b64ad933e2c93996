// Package hll is Redis's HyperLogLog: a string, here called a sketch, that
// estimates how many distinct elements were added to it, with a standard error of 0.81%.
//
// A sketch is a 16-byte header and 16,384 registers. The header holds "HYLL", the
// encoding, and the last estimate, whose top bit says that it is stale. A sparse
// sketch is run-length coded, at two or three bytes an element. When it outgrows
// Limits.HLLSparseBytes it becomes dense for good: six bits a register, 12,304 bytes in all.
//
// Clients can GET, SET and edit sketches as they can any string. So the bytes are
// Redis's after every operation, and nothing is assumed of them beyond [IsSketch]:
// damage to the runs is reported by whichever operation meets it.
//
// A sorted array of registers would be quicker to search than the runs, but every
// string command would have to convert it. The runs are skipped a word at a time instead.
package hll

import (
	"encoding/binary"
	"math/bits"

	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/murmur"
)

const (
	indexBits    = 14
	numRegisters = 1 << indexBits
	rankBits     = 6
	// maxRank is the most that an element can set a register to. A forged sketch can hold more.
	maxRank  = 64 - indexBits + 1
	hashSeed = 0xadc83b19

	magic      = "HYLL"
	encodingAt = 4
	cacheAt    = 8
	headerSize = 16
	staleAt    = headerSize - 1
	staleBit   = 0x80

	dense  = 0
	sparse = 1
)

// IsSketch reports whether a string has a sketch's header and, if dense, its
// length. Everything else in the package but [Create] requires that.
func IsSketch(s []byte) bool {
	return len(s) >= headerSize && string(s[:len(magic)]) == magic &&
		(s[encodingAt] == sparse || IsDense(s) && len(s) == headerSize+denseSize)
}

// ReadCost returns about what it costs to count or merge a sketch, in bytes copied.
func ReadCost(sketch []byte) int {
	if IsDense(sketch) {
		return denseSize / 4
	}
	return 2 * min(len(sketch), maxRunSize*numRegisters)
}

// IsDense reports whether a sketch is dense, and not sparse.
func IsDense(sketch []byte) bool { return sketch[encodingAt] == dense }

// Create makes an empty cell hold a sketch of no elements.
func Create(c *value.Cell) {
	var buf [headerSize + maxRunSize]byte
	copy(buf[:], magic)
	buf[encodingAt], buf[staleAt] = sparse, staleBit
	sketch := run{length: numRegisters}.appendTo(buf[:headerSize])
	copy(c.Splice(0, 0, len(sketch)), sketch)
}

// Add counts elements. If it meets damage it reports false, having counted only
// those before. The cell has Changed if a register has.
func Add(c *value.Cell, elements ...[]byte) (ok bool) {
	editor := sparseEditor{Cell: c}
	if len(elements) >= minLandmarked {
		editor.landmarks = new(landmarks)
	}
	for _, element := range elements {
		index, rank := locate(element)
		if !IsDense(c.Packed) {
			editor.resume = editor.landmarks.before(index)
			switch editor.raise(index, rank) {
			case raised:
				editor.landmarks.note(index, editor.resume)
				continue
			case damaged:
				return false
			case outgrown:
				if !MakeDense(c) {
					return false
				}
			}
		}
		if denseOf(c.Packed).raise(index, rank) {
			markStale(c)
		}
	}
	return true
}

// locate returns an element's register, and the least that the register must then hold.
func locate(element []byte) (index int, rank uint8) {
	hash := murmur.Sum64A(element, hashSeed)
	return int(hash % numRegisters), uint8(1 + bits.TrailingZeros64(hash>>indexBits|1<<(maxRank-1)))
}

func markStale(c *value.Cell) {
	c.Packed[staleAt] |= staleBit
	c.Changed = true
}

// Cached returns the estimate in a sketch's header, and whether it is up to date.
func Cached(sketch []byte) (count int64, fresh bool) {
	return int64(binary.LittleEndian.Uint64(sketch[cacheAt:])), sketch[staleAt]&staleBit == 0
}

// Recount works out a sketch's estimate and caches it. It reports false if the sketch is damaged.
func Recount(c *value.Cell) (count int64, ok bool) {
	c.Spend(ReadCost(c.Packed))
	var h histogram
	switch {
	case IsDense(c.Packed):
		count = denseOf(c.Packed).estimate()
	case h.addRuns(c.Packed[headerSize:]):
		count = h.estimate()
	default:
		return 0, false
	}
	binary.LittleEndian.PutUint64(c.Packed[cacheAt:], uint64(count))
	c.Changed = true
	return count, true
}
