//go:build !purego

package hll

import "golang.org/x/sys/cpu"

// tallyBlock is few enough registers for the byte-wide counters of a vector not to overflow.
const tallyBlock = 4096

// merge raises each register to that of a dense sketch.
func (r *registers) merge(d *denseRegisters) {
	if cpu.X86.HasAVX2 {
		mergeAVX2(r, d)
	} else {
		r.mergePortable(d)
	}
}

// pack overwrites the registers of a dense sketch.
func (r *registers) pack(d *denseRegisters) {
	if cpu.X86.HasAVX2 {
		packAVX2(r, d)
	} else {
		r.packPortable(d)
	}
}

// tally adds the registers to a histogram. Real ranks are low, so a few passes
// that each look for four of them beat one pass that takes a register at a time.
func (r *registers) tally(h *histogram) {
	if !cpu.X86.HasAVX2 {
		r.tallyPortable(h)
		return
	}
	for at := 0; at < numRegisters; at += tallyBlock {
		for rank, left := 0, tallyBlock; left > 0; {
			counts := countFourAVX2((*[tallyBlock]uint8)(r[at:]), uint8(rank))
			for range 4 {
				n := uint16(counts)
				h[rank] += int32(n)
				rank, left, counts = rank+1, left-int(n), counts>>16
			}
		}
	}
}

//go:noescape
func mergeAVX2(r *registers, d *denseRegisters)

//go:noescape
func packAVX2(r *registers, d *denseRegisters)

// countFourAVX2 returns how many registers hold a rank and each of the next three, in 16 bits each.
//
//go:noescape
func countFourAVX2(block *[tallyBlock]uint8, rank uint8) uint64
