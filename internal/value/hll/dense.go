package hll

import "encoding/binary"

const (
	denseSize = numRegisters * rankBits / 8
	rankMask  = 1<<rankBits - 1

	// The low and the high bit of each byte of a word.
	lowBits  = 0x0101010101010101
	highBits = 0x80 * lowBits
)

// denseRegisters are registers as a dense sketch packs them, from the low bits of each byte up.
type denseRegisters [denseSize]byte

// registers have a byte each, which is how they are merged and counted.
type registers [numRegisters]uint8

func denseOf(sketch []byte) *denseRegisters { return (*denseRegisters)(sketch[headerSize:]) }

// raise makes a register at least rank, and reports whether it was less.
func (d *denseRegisters) raise(index int, rank uint8) bool {
	bit := index * rankBits
	at := min(bit/8, denseSize-2)
	shift := bit - 8*at
	pair := binary.LittleEndian.Uint16(d[at:])
	old := uint8(pair>>shift) & rankMask
	if old >= rank {
		return false
	}
	binary.LittleEndian.PutUint16(d[at:], pair+uint16(rank-old)<<shift)
	return true
}

func (d *denseRegisters) estimate() int64 {
	var r registers
	r.merge(d)
	return r.estimate()
}

// The portable kernels take eight registers at a time: six bytes packed, and a word unpacked.

func (r *registers) mergePortable(d *denseRegisters) {
	for i := range numRegisters / 8 {
		from, to := d[6*i:6*i+6], r[8*i:8*i+8]
		w := uint64(binary.LittleEndian.Uint32(from)) | uint64(binary.LittleEndian.Uint16(from[4:]))<<32
		w = w&0x0000000000ffffff | w<<8&0x00ffffff00000000
		w = w&0x00000fff00000fff | w<<4&0x0fff00000fff0000
		w = w&0x003f003f003f003f | w<<2&0x3f003f003f003f00

		old := binary.LittleEndian.Uint64(to)
		keep := byteMask((old | highBits) - w)
		binary.LittleEndian.PutUint64(to, old&keep|w&^keep)
	}
}

func (r *registers) packPortable(d *denseRegisters) {
	for i := range numRegisters / 8 {
		w, to := binary.LittleEndian.Uint64(r[8*i:8*i+8]), d[6*i:6*i+6]
		w = w&0x003f003f003f003f | w&0x3f003f003f003f00>>2
		w = w&0x00000fff00000fff | w&0x0fff00000fff0000>>4
		w = w&0x0000000000ffffff | w&0x00ffffff00000000>>8
		binary.LittleEndian.PutUint32(to, uint32(w))
		binary.LittleEndian.PutUint16(to[4:], uint16(w>>32))
	}
}

func (r *registers) estimatePortable() int64 {
	// Neighbours are often equal. With counters of their own they do not wait for each other.
	var lanes [4][256]uint16
	for i := 0; i < numRegisters; i += 4 {
		four := r[i : i+4]
		lanes[0][four[0]]++
		lanes[1][four[1]]++
		lanes[2][four[2]]++
		lanes[3][four[3]]++
	}
	var h histogram
	for rank := range h {
		h[rank] = int32(lanes[0][rank] + lanes[1][rank] + lanes[2][rank] + lanes[3][rank])
	}
	return h.estimate()
}

// byteMask sets all the bits of each byte whose high bit is set, and clears the others.
func byteMask(w uint64) uint64 { return w & highBits >> 7 * 0xff }
