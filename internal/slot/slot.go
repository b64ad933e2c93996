// Package slot maps keys to the 16,384 hash slots of a cluster, and keeps sets of slots.
//
// A key's slot is its CRC-16/XMODEM, modulo Count. Every command in a cluster pays for that, so the
// sum takes eight bytes a step, from 4 kB of tables. A byte at a time, each load waits for the last.
//
// A Set is a sorted list of ranges and never changes, so states can share it. A bitmap would cost
// 2 kB for each copy, and a shard mostly has a few ranges.
package slot

import "bytes"

// Count is the number of slots.
const Count = 16384

// A Slot is a number below Count.
type Slot uint16

// Of returns the slot of a key or of a shard channel.
func Of(key []byte) Slot { return Slot(checksum(Tag(key)) % Count) }

// Tag returns the part of a key that decides its slot: what lies between the first "{" and the next
// "}", unless that is nothing, and otherwise all of it.
func Tag(key []byte) []byte {
	if open := bytes.IndexByte(key, '{'); open >= 0 { //nolint:modernize // Cut would cost each command a call
		if length := bytes.IndexByte(key[open+1:], '}'); length > 0 {
			return key[open+1:][:length]
		}
	}
	return key
}

const polynomial = 0x1021

// sums[n][b] is the checksum of the byte b followed by n zeros.
var sums = func() (t [8][256]uint16) {
	for b := range 256 {
		sum := uint16(b) << 8
		for n := range t {
			for range 8 {
				sum = sum<<1 ^ sum>>15*polynomial
			}
			t[n][b] = sum
		}
	}
	return t
}()

func checksum(p []byte) (sum uint16) {
	for ; len(p) >= 8; p = p[8:] {
		sum = sums[7][p[0]^byte(sum>>8)] ^ sums[6][p[1]^byte(sum)] ^ sums[5][p[2]] ^ sums[4][p[3]] ^
			sums[3][p[4]] ^ sums[2][p[5]] ^ sums[1][p[6]] ^ sums[0][p[7]]
	}
	if len(p) >= 4 {
		sum = sums[3][p[0]^byte(sum>>8)] ^ sums[2][p[1]^byte(sum)] ^ sums[1][p[2]] ^ sums[0][p[3]]
		p = p[4:]
	}
	if len(p) >= 2 {
		sum = sums[1][p[0]^byte(sum>>8)] ^ sums[0][p[1]^byte(sum)]
		p = p[2:]
	}
	if len(p) == 1 {
		sum = sum<<8 ^ sums[0][p[0]^byte(sum>>8)]
	}
	return sum
}
