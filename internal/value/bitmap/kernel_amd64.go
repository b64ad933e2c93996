//go:build !purego

package bitmap

import "golang.org/x/sys/cpu"

// The vector kernels each deal with a prefix of their input and say how long it
// was. The assembly takes a whole number of strides, at least one.
const stride = 128

// nextChunk returns as much of b as one call of assembly may take.
func nextChunk(b []byte) []byte { return b[:min(len(b), chunkSize)&^(stride-1)] }

func countOnesVector(b []byte) (ones uint64, done int) {
	for cpu.X86.HasAVX2 && len(b)-done >= stride {
		chunk := nextChunk(b[done:])
		if cpu.X86.HasAVX512VPOPCNTDQ {
			ones += countOnesAVX512(chunk)
		} else {
			ones += countOnesAVX2(chunk)
		}
		done += len(chunk)
	}
	return ones, done
}

func runLengthVector(b []byte, c byte) (done int) {
	for cpu.X86.HasAVX2 && len(b)-done >= stride {
		chunk := nextChunk(b[done:])
		n := runLengthAVX2(chunk, c)
		if done += n; n < len(chunk) {
			break
		}
	}
	return done
}

func mergeVector(g gate, dst, a, b []byte) (done int) {
	if !cpu.X86.HasAVX2 || len(dst) < stride {
		return 0
	}
	done = len(nextChunk(dst))
	mergeAVX2(g, dst[:done], a[:done], b[:done])
	return done
}

func addToTallyVector(dst, t tally, x, y []byte) (done int) {
	if !cpu.X86.HasAVX2 || len(x) < stride {
		return 0
	}
	done = len(nextChunk(x))
	addToTallyAVX2(dst.once[:done], dst.twice[:done], t.once[:done], t.twice[:done], x[:done], y[:done])
	return done
}

//go:noescape
func countOnesAVX512(b []byte) uint64

//go:noescape
func countOnesAVX2(b []byte) uint64

// runLengthAVX2 rounds its answer down to a whole number of strides.
//
//go:noescape
func runLengthAVX2(b []byte, c byte) int

//go:noescape
func mergeAVX2(which gate, dst, a, b []byte)

//go:noescape
func addToTallyAVX2(dstOnce, dstTwice, once, twice, x, y []byte)
