package hll

import (
	"encoding/binary"
	"math/bits"

	"github.com/sorrel-db/sorrel/internal/value"
)

// A Union merges sketches. The zero Union is empty. It takes 16 kB, and belongs on the stack.
type Union struct {
	registers registers
	// Until a dense sketch is included, changes are few and are counted as they happen.
	changes  histogram
	hasDense bool
}

// Include merges a sketch into the union. It reports false, and spoils the union, if the sketch is damaged.
func (u *Union) Include(sketch []byte) (ok bool) {
	if IsDense(sketch) {
		u.hasDense = true
		u.registers.merge(denseOf(sketch))
		return true
	}
	runs, end := sketch[headerSize:], 0
	for at := 0; at < len(runs); {
		var r run
		r, at = readRun(runs, at)
		if end += r.length; end > numRegisters {
			return false
		}
		if r.rank == 0 {
			continue
		}
		for i := end - r.length; i < end; i++ {
			old := u.registers[i]
			u.registers[i] = max(old, r.rank)
			u.changes[old]--
			u.changes[u.registers[i]]++
		}
	}
	return end == numRegisters
}

// Count returns the estimate for the union.
func (u *Union) Count() int64 {
	if u.hasDense {
		return u.registers.estimate()
	}
	h := u.changes
	h[0] += numRegisters
	return h.estimate()
}

// Store makes a sketch, which is new or was included, hold the union. It stays sparse if all were and it fits.
func (u *Union) Store(c *value.Cell) {
	if u.hasDense || !u.storeSparse(c) {
		u.storeDense(c)
	}
	markStale(c)
}

func (u *Union) storeSparse(c *value.Cell) (fits bool) {
	editor := sparseEditor{Cell: c}
	for at := 0; at < numRegisters; at += 8 {
		for w := binary.LittleEndian.Uint64(u.registers[at : at+8]); w != 0; {
			i := bits.TrailingZeros64(w) / 8
			if editor.raise(at+i, u.registers[at+i]) != raised {
				return false
			}
			w &^= 0xff << (8 * i)
		}
	}
	return true
}

func (u *Union) storeDense(c *value.Cell) {
	c.Splice(headerSize, len(c.Packed)-headerSize, denseSize)
	c.Packed[encodingAt] = dense
	u.registers.pack(denseOf(c.Packed))
}
