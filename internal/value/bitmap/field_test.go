package bitmap

import (
	"bytes"
	"math"
	"math/big"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// The answers are those of BITFIELD SET in Redis 8.8, where FAIL refuses them all.
func TestSetOutOfRange(t *testing.T) {
	u8, u63, i8, i63, i1 := Field{Width: 8}, Field{Width: 63}, Field{true, 8}, Field{true, 63}, Field{true, 1}
	for _, c := range []struct {
		field                     Field
		value, wrapped, saturated int64
	}{
		{u8, -1, 255, 255},
		{u8, -200, 56, 255},
		{u8, 300, 44, 255},
		{u63, math.MinInt64, 0, math.MaxInt64},
		{i8, -200, 56, -128},
		{i8, 300, 44, 127},
		{i8, math.MinInt64, 0, 127},
		{i8, math.MinInt64 + 127, 127, 127},
		{i8, math.MinInt64 + 128, -128, -128},
		{i63, math.MinInt64, 0, 1<<62 - 1},
		{i1, -200, 0, -1},
		{i1, math.MinInt64, 0, 0},
	} {
		for policy, want := range []int64{Wrap: c.wrapped, Saturate: c.saturated, Fail: 0} {
			b := make([]byte, 8)
			_, ok := c.field.Set(b, 0, c.value, Overflow(policy))
			assert.Equal(t, Overflow(policy) != Fail, ok, "%+v", c)
			assert.Equal(t, want, c.field.Get(b, 0), "%+v, policy %d", c, policy)
		}
	}
}

func modelGet(f Field, b []byte, offset uint64) int64 {
	var v int64
	if f.Signed && Get(b, offset) {
		v = -1
	}
	for i := range uint64(f.Width) {
		if v <<= 1; Get(b, offset+i) {
			v++
		}
	}
	return v
}

// modelPut returns a copy of b with the low bits of v in the field.
func modelPut(f Field, b []byte, offset uint64, v int64) []byte {
	b = bytes.Clone(b)
	for i := range uint64(f.Width) {
		Set(b, offset+i, v>>(uint64(f.Width)-1-i)&1 != 0)
	}
	return b
}

func TestFieldAgainstModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		original := rapid.SliceOfN(rapid.Byte(), 9, 12).Draw(t, "b")
		delta := rapid.Int64().Draw(t, "delta") ^ rapid.SampledFrom([]int64{0, math.MinInt64}).Draw(t, "flip")
		policy := Overflow(rapid.IntRange(0, 2).Draw(t, "policy"))
		gap := rapid.Uint64Range(0, 8).Draw(t, "gap")
		for n := uint8(1); n < 128; n++ {
			f := Field{Signed: n%2 == 1, Width: (n + 1) / 2}
			offset := uint64(len(original))*8 - uint64(f.Width) - gap
			require.Equal(t, modelGet(f, original, offset+20), f.Get(original, offset+20), "past the end")

			old := modelGet(f, original, offset)
			lowest, highest := f.limits()
			sum := new(big.Int).Add(big.NewInt(old), big.NewInt(delta))
			fits := sum.IsInt64() && lowest <= sum.Int64() && sum.Int64() <= highest
			want := old + delta
			if !fits {
				limit := map[bool]int64{false: lowest, true: highest}[sum.Sign() > 0]
				want = [...]int64{Wrap: want, Saturate: limit, Fail: old}[policy]
			}
			b := bytes.Clone(original)
			got, ok := f.Increment(b, offset, delta, policy)
			require.Equal(t, fits || policy != Fail, ok)
			require.Equal(t, modelPut(f, original, offset, want), b)
			if ok {
				require.Equal(t, modelGet(f, b, offset), got)
				replaced, _ := f.Set(b, offset, old, policy)
				require.Equal(t, got, replaced)
				require.Equal(t, original, b)
			}
		}
	})
}
