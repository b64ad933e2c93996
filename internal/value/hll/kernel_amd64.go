//go:build !purego

package hll

import "golang.org/x/sys/cpu"

// merge raises each register to that of a dense sketch.
func (r *registers) merge(d *denseRegisters) {
	switch {
	case cpu.X86.HasAVX512VBMI && cpu.X86.HasAVX512BW:
		mergeAVX512(r, d)
	case cpu.X86.HasAVX2:
		mergeAVX2(r, d)
	default:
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

// estimate needs no histogram while all ranks are below 32, as is usual below a billion
// elements. The estimator's sum is then exact, so adding it up in integers gives the same result.
func (r *registers) estimate() int64 {
	if cpu.X86.HasAVX2 {
		if weight, zeros, ok := weighAVX2(r); ok {
			return estimateFrom(float64(weight-uint64(zeros)<<31)/(1<<31), zeros)
		}
	}
	return r.estimatePortable()
}

//go:noescape
func mergeAVX2(r *registers, d *denseRegisters)

//go:noescape
func mergeAVX512(r *registers, d *denseRegisters)

//go:noescape
func packAVX2(r *registers, d *denseRegisters)

// weighAVX2 returns the sum of 1<<(31-rank) and how many ranks are zero, unless one is above 31.
//
//go:noescape
func weighAVX2(r *registers) (weight uint64, zeros int, ok bool)
