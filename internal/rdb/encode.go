package rdb

import (
	"encoding/binary"
	"math"

	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/rdb/lzf"
)

// The first byte of a length, or of a string in a special form.
const (
	length14  = 0x40 // plus the top six bits
	length32  = 0x80
	length64  = 0x81
	formInt8  = 0xC0
	formInt16 = 0xC1
	formInt32 = 0xC2
	formLZF   = 0xC3
)

// AppendLength appends a length, a count or any other unsigned number.
func AppendLength(dst []byte, n uint64) []byte {
	switch {
	case n < 1<<6:
		return append(dst, byte(n))
	case n < 1<<14:
		return append(dst, length14|byte(n>>8), byte(n))
	case n <= math.MaxUint32:
		return binary.BigEndian.AppendUint32(append(dst, length32), uint32(n))
	}
	return binary.BigEndian.AppendUint64(append(dst, length64), n)
}

// AppendRawString appends a string as its length and its bytes.
func AppendRawString(dst, s []byte) []byte { return append(AppendLength(dst, uint64(len(s))), s...) }

// AppendString appends a string, in binary if it spells a 32-bit integer.
func AppendString(dst, s []byte) []byte {
	if len(s) <= len("-2147483648") && startsLikeInt(s) {
		if n, ok := num.ParseInt(s); ok && n == int64(int32(n)) {
			return appendInt32(dst, int32(n))
		}
	}
	return AppendRawString(dst, s)
}

// startsLikeInt spares most strings a call to the parser.
func startsLikeInt(s []byte) bool { return len(s) > 0 && s[0] <= '9' }

func appendInt32(dst []byte, n int32) []byte {
	switch n {
	case int32(int8(n)):
		return append(dst, formInt8, byte(n))
	case int32(int16(n)):
		return append(dst, formInt16, byte(n), byte(n>>8))
	}
	return binary.LittleEndian.AppendUint32(append(dst, formInt32), uint32(n))
}

// A Compressor appends strings in LZF where that is shorter. The zero value is ready, and serves one goroutine at a time.
type Compressor struct {
	lzf     lzf.Compressor
	scratch []byte
}

// AppendString is like the function of that name, which is all that a nil Compressor does.
func (c *Compressor) AppendString(dst, s []byte) []byte {
	const shortest, leastGain = 21, 4 // as in Redis
	if c == nil || len(s) < shortest {
		return AppendString(dst, s)
	}
	c.scratch = c.lzf.Append(c.scratch[:0], s)
	if len(c.scratch) > len(s)-leastGain {
		return AppendRawString(dst, s)
	}
	return append(AppendCompressedHead(dst, len(c.scratch), len(s)), c.scratch...)
}

// AppendCompressedHead opens a string of some length, which an LZF stream of some size completes.
func AppendCompressedHead(dst []byte, size, length int) []byte {
	return AppendLength(AppendLength(append(dst, formLZF), uint64(size)), uint64(length))
}

// AppendDouble appends a score of a [TypeZSet2].
func AppendDouble(dst []byte, f float64) []byte {
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(f))
}

// AppendMillis appends a Unix time in milliseconds.
func AppendMillis(dst []byte, ms int64) []byte {
	return binary.LittleEndian.AppendUint64(dst, uint64(ms))
}

// AppendStreamID appends the 16 bytes that name a stream's node or a pending entry.
func AppendStreamID(dst []byte, ms, seq uint64) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, ms), seq)
}

// AppendAux appends a named fact about the file. Readers ignore names that they do not know.
func AppendAux(dst []byte, name, value string) []byte {
	return AppendString(AppendString(append(dst, byte(OpAux)), []byte(name)), []byte(value))
}

// AppendFunction appends the source of a library of functions.
func AppendFunction(dst, source []byte) []byte {
	return AppendRawString(append(dst, byte(OpFunction)), source)
}

// AppendSelectDB says which database the keys that follow are in.
func AppendSelectDB(dst []byte, db int) []byte {
	return AppendLength(append(dst, byte(OpSelectDB)), uint64(db))
}

// AppendResizeDB says about how many keys the database has, and how many of them expire.
func AppendResizeDB(dst []byte, keys, volatile int) []byte {
	return AppendLength(AppendLength(append(dst, byte(OpResizeDB)), uint64(keys)), uint64(volatile))
}

// AppendExpiry gives the next key a deadline, in Unix milliseconds.
func AppendExpiry(dst []byte, ms int64) []byte {
	return AppendMillis(append(dst, byte(OpExpiryMillis)), ms)
}

// AppendIdle says how long ago the next key was used.
func AppendIdle(dst []byte, seconds uint64) []byte {
	return AppendLength(append(dst, byte(OpIdle)), seconds)
}

// AppendFreq says how often the next key is used.
func AppendFreq(dst []byte, counter uint8) []byte { return append(dst, byte(OpFreq), counter) }

// AppendEnd closes a file, given the checksum of all that comes before the bytes it appends.
func AppendEnd(dst []byte, sum Checksum) []byte {
	dst = append(dst, byte(OpEOF))
	return binary.LittleEndian.AppendUint64(dst, uint64(sum.Update(dst[len(dst)-1:])))
}
