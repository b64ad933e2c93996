package lzf

import (
	"bytes"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestRoundTripIgnoresHistory(t *testing.T) {
	used := Compressor{base: math.MaxInt32 - 20*window}
	rapid.Check(t, func(t *rapid.T) {
		var src []byte
		for _, word := range rapid.SliceOf(rapid.SliceOf(rapid.Byte())).Draw(t, "words") {
			src = append(src, bytes.Repeat(word, rapid.IntRange(1, 600).Draw(t, "times"))...)
		}
		stream := used.Append(nil, src)
		require.Equal(t, new(Compressor).Append(nil, src), stream)
		got, err := Expand([]byte("x"), stream, len(src))
		require.NoError(t, err)
		require.Equal(t, "x"+string(src), string(got))
	})
}

func TestRepeatsShrink(t *testing.T) {
	require.Less(t, len(new(Compressor).Append(nil, bytes.Repeat([]byte("abc"), 1000))), 50)
}

func FuzzExpand(f *testing.F) {
	f.Add([]byte("\x01ab\xe0\x03\x01"), uint32(14))
	f.Add([]byte("\x00a\x20\x01"), uint32(4))
	f.Add([]byte("\x00a\xe0"), uint32(math.MaxUint32))
	f.Fuzz(func(t *testing.T, stream []byte, size uint32) {
		got, err := Expand(nil, stream, int(size))
		require.LessOrEqual(t, cap(got), 2*MaxRatio*(len(stream)+2))
		if err == nil {
			require.Len(t, got, int(size))
		}
	})
}
