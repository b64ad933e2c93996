//go:build !purego

package bitmap

import (
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/cpu"
	"pgregory.net/rapid"
)

// A processor with AVX-512 would never reach this kernel otherwise.
func TestCountOnesAVX2(t *testing.T) {
	if !cpu.X86.HasAVX2 {
		t.Skip("the processor lacks AVX2")
	}
	rapid.Check(t, func(t *rapid.T) {
		b := nextChunk(append(bitmaps(2000).Draw(t, "b"), make([]byte, stride)...))
		require.Equal(t, countOnesPortable(b), countOnesAVX2(b))
	})
}
