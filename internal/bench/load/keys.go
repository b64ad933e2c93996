//go:build linux

package load

import (
	"math/bits"
	"math/rand/v2"
)

const stampSize = 8

// stamp is a key number as eight decimal digits, the first in the lowest byte.
type stamp uint64

// newStamp splits n into halves, quarters and digits, all lanes at once.
func newStamp(n uint64) stamp {
	fours := n/10_000 | n%10_000<<32
	high := fours * 10486 >> 20 & 0x0000007f_0000007f // lanes / 100
	twos := high | (fours-high*100)<<16
	high = twos * 103 >> 10 & 0x000f_000f_000f_000f // lanes / 10
	return stamp(high | (twos-high*10)<<8 | 0x30303030_30303030)
}

// asLetters is ORed into a stamp that starts a value. It turns digits into
// letters, so that no server stores the value as an integer.
const asLetters stamp = 0x40404040_40404040

// share is one connection's keys: first, first+stride, and so on.
type share struct {
	first, stride, size uint64
	random              rand.PCG
	visited             uint64 // how far a sweep has come
}

func newShare(w Workload, conn int) share {
	from, to := w.numbers()
	return share{
		first:  uint64(from + conn),
		stride: uint64(w.Conns),
		size:   uint64((to - from - conn + w.Conns - 1) / w.Conns),
		random: *rand.NewPCG(w.Seed, uint64(conn)),
	}
}

func (s *share) drawRandom(stamps []stamp) {
	for i := range stamps {
		index, _ := bits.Mul64(s.random.Uint64(), s.size)
		stamps[i] = newStamp(s.first + index*s.stride)
	}
}

// drawNext continues a sweep, starting over if the share runs out.
func (s *share) drawNext(stamps []stamp) {
	for i := range stamps {
		stamps[i] = newStamp(s.first + s.visited%s.size*s.stride)
		s.visited++
	}
}

func (s *share) unvisited() int {
	return int(s.size - min(s.visited, s.size))
}
