package rdb

import "golang.org/x/sys/cpu"

// foldFactors move the two halves of a 16-byte lane on by 64 bytes, and by 16.
var foldFactors = [4]uint64{powerOfX(512 + 63), powerOfX(512 - 1), powerOfX(128 + 63), powerOfX(128 - 1)}

// powerOfX returns x to the n, modulo the polynomial.
func powerOfX(n int) uint64 {
	power := uint64(1) << 63
	for range n {
		power = power>>1 ^ power&1*polynomial
	}
	return power
}

// fold takes in most of p by carry-less multiplication, which is many times faster than the table, and returns the rest.
func (c Checksum) fold(p []byte) (Checksum, []byte) {
	if len(p) < 64 || !cpu.X86.HasPCLMULQDQ {
		return c, p
	}
	whole := len(p) &^ 15
	var lane [16]byte
	foldLanes(&lane, c, p[:whole], &foldFactors)
	return Checksum(0).lookUp(lane[:]), p[whole:]
}

// foldLanes reduces four or more lanes, which follow the checksum c, to one that has the same checksum.
//
//go:noescape
func foldLanes(lane *[16]byte, c Checksum, p []byte, factors *[4]uint64)
