package keyspace

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/table"
)

func TestClaimsTellPositionsApartAndAreFreed(t *testing.T) {
	heap := mem.NewHeap()
	c := claims{cache: heap.NewCache()}
	// Every third is claimed, so that those which share a hash differ only in their bay or their shard.
	at := func(i int) position {
		return startOf(i%2, i/2%rackSize).with(table.Hash(i/(2*rackSize)) * (table.End / 32))
	}
	const positions = 32 * 2 * rackSize
	for i := 0; i < positions; i += 3 {
		c.add(at(i))
	}
	for i := range positions {
		require.Equal(t, i%3 == 0, c.has(at(i)), i)
	}
	c.free()
	c.cache.Drain()
	require.Zero(t, heap.Used())
	require.NoError(t, heap.Close())
}
