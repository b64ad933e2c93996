package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/system"
)

func TestMemoryInUseIsRarelySwept(t *testing.T) {
	var live, garbage int64
	collections := 0
	s := sweeper{measure: func() int64 { return live + garbage }, collect: func() { garbage = 0; collections++ }}
	pass := func(periods int) {
		for range periods {
			s.tick()
		}
	}
	live = system.UsualGoMemory
	pass(100)
	require.Zero(t, collections)

	live = 10 * system.UsualGoMemory
	pass(100)
	require.Less(t, collections, 10)

	garbage = notableGarbage
	pass(1)
	require.Zero(t, garbage, "growth is swept at once")

	live, garbage = 0, live
	pass(maxRest)
	require.Zero(t, garbage, "as is, in time, what was let go")
}
