package packed_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/value/packed"
)

func FuzzRoundTrip(f *testing.F) {
	for _, length := range []int{0, 1, 2, 3, 32, 33, 207, 208, 65535, 65536} {
		f.Add(bytes.Repeat([]byte("7"), length), bytes.Repeat([]byte("w"), (length+1)/2))
		f.Add(bytes.Repeat([]byte("x"), length), bytes.Repeat([]byte("x"), length))
	}
	f.Add([]byte("120"), []byte("1200"))
	f.Add([]byte("007"), []byte("007"))
	f.Fuzz(func(t *testing.T, s, other []byte) {
		encoded := make([]byte, packed.Size(s))
		require.Len(t, encoded, packed.Put(encoded, s))
		require.Len(t, encoded, packed.Skip(encoded))
		text, size := packed.Text(encoded, new(packed.Buffer))
		require.Equal(t, string(s), string(text))
		require.Len(t, encoded, size)

		var needle packed.Needle
		needle.Set(s)
		require.True(t, needle.Is(encoded))
		needle.Set(other)
		require.Equal(t, bytes.Equal(s, other), needle.Is(encoded))
	})
}
