package sorrel_test

import (
	"flag"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/command/all"
	"github.com/sorrel-db/sorrel/internal/oracle/compare"
)

var effects = flag.Int("effects", 4*episodeLength, "number of random requests whose notifications and effect on WATCH are compared")

// TestEffectsAgreeWithRedis compares what other clients can tell of random requests. For a long run:
//
//	SORREL_PEERS=$(scripts/peers) go test -run TestEffectsAgreeWithRedis . -effects 1000000 -seed 2
func TestEffectsAgreeWithRedis(t *testing.T) {
	const protocol = 2
	table, err := compare.NewTable(all.Commands())
	require.NoError(t, err)
	generator, err := table.Generator(*seed, protocol, compare.DataGroups()...)
	require.NoError(t, err)
	pair := compare.Pair{Table: table, Reference: startReference(t), Tested: startForRandom(t), Protocol: protocol, Effects: true}
	for sent, differences := 0, 0; sent < *effects; sent += episodeLength {
		diff, err := pair.Check(generator.Episode(episodeLength))
		if diff != nil {
			t.Errorf("-seed %d -effects %d: see below", *seed, sent+episodeLength)
			fmt.Println(diff) // t.Log would indent what is meant to be pasted
			differences++
		}
		require.NoError(t, err)
		require.Less(t, differences, maxDifferences, "too many differences")
	}
}
