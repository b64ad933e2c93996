// Package valuetest sets up the tests of the types of value.
package valuetest

import (
	"hash/maphash"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/value"
)

// NewEnv returns an environment on a heap of its own.
func NewEnv(limits value.Limits) *value.Env {
	heap := mem.NewHeap()
	return &value.Env{Heap: heap, Mem: heap.NewCache(), Limits: &limits, Seed: maphash.MakeSeed()}
}

// Close fails the test unless all of an environment's memory was freed.
func Close(t require.TestingT, env *value.Env) {
	env.Mem.Drain()
	require.Zero(t, env.Heap.Used(), "memory leaked")
	require.NoError(t, env.Heap.Close())
}
