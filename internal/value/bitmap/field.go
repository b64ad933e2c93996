package bitmap

import (
	"encoding/binary"
	"math"
)

// Field is an integer type of BITFIELD, stored most significant bit first at
// any offset. Width is 1 to 64 bits if it is signed, and 1 to 63 if not.
type Field struct {
	Signed bool
	Width  uint8
}

// Overflow says what becomes of a value that a field cannot hold.
type Overflow uint8

// The policies of BITFIELD's OVERFLOW.
const (
	Wrap     Overflow = iota // keep the low bits
	Saturate                 // store the limit that was passed
	Fail                     // change nothing
)

// Get returns the field at a bit offset.
func (f Field) Get(b []byte, offset uint64) int64 {
	var buf [windowSize]byte
	w, skip := window(b, offset/8, &buf), offset%8
	return f.fromTopBits(binary.BigEndian.Uint64(w[:])<<skip | uint64(w[8])>>(8-skip))
}

// Set stores a value in the field at a bit offset, which must lie within b, and
// returns the old one. It reports false if the Fail policy stopped it.
func (f Field) Set(b []byte, offset uint64, value int64, policy Overflow) (old int64, ok bool) {
	lowest, highest := f.limits()
	old = f.Get(b, offset)
	if value < lowest || value > highest {
		// Redis takes two kinds of negative value for too high: any in an unsigned
		// field, and those whose distance from the top overflows an int64.
		tooHigh := value > highest || !f.Signed || value <= math.MinInt64+highest
		if value, ok = f.overflow(value, tooHigh, policy); !ok {
			return 0, false
		}
	}
	f.put(b, offset, value)
	return old, true
}

// Increment adds to the field at a bit offset, which must lie within b, and
// returns the new value. It reports false if the Fail policy stopped it.
func (f Field) Increment(b []byte, offset uint64, delta int64, policy Overflow) (value int64, ok bool) {
	lowest, highest := f.limits()
	old := f.Get(b, offset)
	value = old + delta
	if wrapped := (value < old) != (delta < 0); wrapped || value < lowest || value > highest {
		if value, ok = f.overflow(value, delta > 0, policy); !ok {
			return 0, false
		}
	}
	f.put(b, offset, value)
	return value, true
}

func (f Field) limits() (lowest, highest int64) {
	if f.Signed {
		lowest = -1 << (f.Width - 1)
		return lowest, ^lowest
	}
	return 0, 1<<f.Width - 1
}

// overflow returns what to store in place of a value that is out of range.
func (f Field) overflow(value int64, tooHigh bool, policy Overflow) (int64, bool) {
	lowest, highest := f.limits()
	switch {
	case policy == Fail:
		return 0, false
	case policy == Wrap:
		return f.fromTopBits(f.toTopBits(value)), true
	case tooHigh:
		return highest, true
	default:
		return lowest, true
	}
}

func (f Field) toTopBits(value int64) uint64 { return uint64(value) << (64 - f.Width) }

func (f Field) fromTopBits(w uint64) int64 {
	if f.Signed {
		return int64(w) >> (64 - f.Width)
	}
	return int64(w >> (64 - f.Width))
}

func (f Field) put(b []byte, offset uint64, value int64) {
	var buf [windowSize]byte
	w, skip := window(b, offset/8, &buf), offset%8
	mask, top := f.toTopBits(-1), f.toTopBits(value)
	binary.BigEndian.PutUint64(w[:], binary.BigEndian.Uint64(w[:])&^(mask>>skip)|top>>skip)
	w[8] = w[8]&^byte(mask<<(8-skip)) | byte(top<<(8-skip))
	if w == &buf {
		copy(b[offset/8:(offset+uint64(f.Width)+7)/8:len(b)], buf[:])
	}
}

// windowSize is the most bytes that a field can touch.
const windowSize = 9

// window returns the bytes of b from an index: in place, or near the end of b
// as a copy in buf, which holds zeros.
func window(b []byte, at uint64, buf *[windowSize]byte) *[windowSize]byte {
	b = b[min(at, uint64(len(b))):]
	if len(b) >= windowSize {
		return (*[windowSize]byte)(b)
	}
	copy(buf[:], b)
	return buf
}
