// Package murmur is Austin Appleby's MurmurHash64A, which the stored forms of
// HyperLogLogs and Bloom filters are defined by. Anyone can make it collide, so
// it is not for tables.
package murmur

import "encoding/binary"

const (
	multiplier = 0xc6a4a7935bd1e995
	shift      = 47
)

// Sum64A returns the hash of data, as a little-endian machine computes it.
func Sum64A(data []byte, seed uint64) uint64 {
	h := seed ^ uint64(len(data))*multiplier
	rest := data
	for ; len(rest) >= 8; rest = rest[8:] {
		h = (h ^ fold(binary.LittleEndian.Uint64(rest)*multiplier)*multiplier) * multiplier
	}
	if len(rest) > 0 {
		h = (h ^ tail(data, len(rest))) * multiplier
	}
	return fold(fold(h) * multiplier)
}

func fold(x uint64) uint64 { return x ^ x>>shift }

// tail returns the last n bytes of data, fewer than eight, as a number.
func tail(data []byte, n int) (word uint64) {
	if len(data) >= 8 {
		return binary.LittleEndian.Uint64(data[len(data)-8:]) >> (64 - 8*n)
	}
	for i, b := range data {
		word |= uint64(b) << (8 * i)
	}
	return word
}
