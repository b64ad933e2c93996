package murmur

import (
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/require"
)

// The function's published check value is the hash of the hashes of keys of every length below 256.
func TestVerificationValue(t *testing.T) {
	var key, hashes []byte
	for i := range 256 {
		hashes = binary.LittleEndian.AppendUint64(hashes, Sum64A(key, uint64(256-i)))
		key = append(key, byte(i))
	}
	require.Equal(t, uint32(0x1f0d3804), uint32(Sum64A(hashes, 0)))
}
