//go:build !purego

package hll

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/cpu"
)

// A processor with AVX-512 would never reach this kernel otherwise.
func TestMergeAVX2(t *testing.T) {
	if !cpu.X86.HasAVX2 {
		t.Skip("the processor lacks AVX2")
	}
	var got registers
	var sketch denseRegisters
	random := rand.New(rand.NewPCG(1, 2))
	for i := range got {
		got[i], sketch[i%len(sketch)] = uint8(random.IntN(64)), uint8(random.Uint32())
	}
	want := got
	want.mergePortable(&sketch)
	mergeAVX2(&got, &sketch)
	require.Equal(t, want, got)
}
