package rdb

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestChecksum(t *testing.T) {
	require.Equal(t, Checksum(0xE9C6D914C4B8D9CA), Checksum(0).Update([]byte("123456789")))
	data := make([]byte, 400)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	for n := range data {
		require.Equal(t, Checksum(n).lookUp(data[n:]), Checksum(n).Update(data[n:]), n)
	}
}

func BenchmarkChecksum(b *testing.B) {
	data := make([]byte, 256<<10)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		Checksum(0).Update(data)
	}
}
