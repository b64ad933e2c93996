package hll

import "encoding/binary"

// The registers of a sparse sketch are runs, in three forms. Lengths and ranks are stored less one.
//
//	00llllll           up to 64 zeros
//	01llllll llllllll  up to 16,384 zeros
//	1rrrrrll           up to 4 registers of one rank, up to 32
const (
	longFlag   = 0x40
	rankedFlag = 0x80

	maxShortZeros = 64
	maxRankedRun  = 4
	maxSparseRank = 32
	maxRunSize    = 2
)

// A run is consecutive registers of one rank.
type run struct {
	rank   uint8
	length int
}

// readRun returns the run at an offset, and the offset of the next. As in
// Redis, a long run that has lost its second byte reads as if that were zero.
func readRun(runs []byte, at int) (run, int) {
	b := runs[at]
	if b&(rankedFlag|longFlag) != longFlag {
		// Zeros and ranks come in no order that a branch could predict.
		ranked := uint8(int8(b) >> 7)
		return run{(b>>2 - 31) & ranked, int(b&^(ranked<<2)) + 1}, at + 1
	}
	length := int(b-longFlag)<<8 + 1
	if at++; at < len(runs) {
		length += int(runs[at])
		at++
	}
	return run{0, length}, at
}

// appendTo appends nothing for an empty run.
func (r run) appendTo(runs []byte) []byte {
	switch stored := r.length - 1; {
	case r.length == 0:
		return runs
	case r.rank > 0:
		return append(runs, rankedFlag|(r.rank-1)<<2|byte(stored))
	case r.length <= maxShortZeros:
		return append(runs, byte(stored))
	default:
		return append(runs, longFlag|byte(stored>>8), byte(stored))
	}
}

// A place is where a run starts.
type place struct {
	at    int // its offset among the runs
	first int // its first register
}

// seek returns the place of the run that holds a register, which is at the end
// if none does, and the offset of the run before it. That is from.at if it moved nowhere.
func seek(runs []byte, from place, index int) (p place, before int) {
	p, before = from, from.at
	for p.at+8 <= len(runs) {
		size, last, length := measure(binary.LittleEndian.Uint64(runs[p.at:]))
		if p.first+length > index {
			break
		}
		p, before = place{p.at + size, p.first + length}, p.at+last
	}
	for p.at < len(runs) {
		r, next := readRun(runs, p.at)
		if p.first+r.length > index {
			break
		}
		p, before = place{next, p.first + r.length}, p.at
	}
	return p, before
}

// measure takes eight bytes that start with a run. For the runs that are whole
// among them, it returns their size, the offset of the last, and their total length.
func measure(w uint64) (size, last, length int) {
	const (
		evenBytes = 0x00ff00ff00ff00ff
		rankField = 0xfc * lowBits
	)
	sum := func(w uint64) int { return int((w&evenBytes + w>>8&evenBytes) * 0x0001000100010001 >> 48) }

	ranked, long := byteMask(w), byteMask(w<<1&^w)
	if long == 0 {
		return 8, 7, sum(w&^(ranked&rankField)) + 8
	}
	// A second byte can look like the start of a long run. In each stretch of bytes that look
	// so, every other one is a start. A carry picks out the stretches that begin at an even byte.
	even := long &^ (long + long&^(long<<8)&evenBytes&lowBits)
	starts := even&evenBytes | long&^even&^evenBytes
	seconds := starts << 8

	low := w&^starts&^(ranked&^seconds&rankField) + lowBits&^seconds
	high := w & starts &^ (longFlag * lowBits)
	size = 8
	if starts>>56 != 0 {
		size, low, high, seconds = 7, low<<8, high<<8, seconds<<8
	}
	return size, size - 1 - int(seconds>>63), sum(low) + sum(high)<<8
}
