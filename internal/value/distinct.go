package value

import (
	"bytes"
	"encoding/binary"
)

// AreDistinct reports whether every step-th of a few hundred names differs from the others.
func (e *Env) AreDistinct(names [][]byte, step int) bool {
	const hashBits = 12
	var seen [1 << hashBits / 64]uint64
	for i := 0; i < len(names); i += step {
		name := names[i]
		hash := roughHash(name) >> (64 - hashBits)
		if word, bit := &seen[hash/64], uint64(1)<<(hash%64); *word&bit == 0 {
			*word |= bit
			continue
		}
		e.Spend(i * len(name))
		for earlier := 0; earlier < i; earlier += step {
			if bytes.Equal(names[earlier], name) {
				return false
			}
		}
	}
	return true
}

// roughHash is good in its high bits. It needs no seed, since the worst that names can force is a short search.
func roughHash(name []byte) uint64 {
	const odd = 0x9E3779B97F4A7C15
	hash := uint64(len(name))
	if len(name) < 8 {
		for _, b := range name {
			hash = hash<<8 | uint64(b)
		}
		return hash * odd
	}
	for rest := name; len(rest) > 8; rest = rest[8:] {
		hash = (hash ^ binary.LittleEndian.Uint64(rest)) * odd
	}
	return (hash ^ binary.BigEndian.Uint64(name[len(name)-8:])) * odd
}
