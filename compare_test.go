package sorrel_test

import (
	"flag"
	"fmt"
	"iter"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/all"
	"github.com/sorrel-db/sorrel/internal/oracle/compare"
	"github.com/sorrel-db/sorrel/internal/peer"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
)

const (
	episodeLength = 2000
	// maxDifferences lets one run show several faults, without repeating one for ever.
	maxDifferences = 5
)

var (
	seed     = flag.Uint64("seed", 1, "seed of the random requests")
	commands = flag.Int("commands", 50_000, "number of random requests in each protocol")
	groups   = flag.String("groups", "", "keep random requests to these groups of commands, such as string,generic")
)

// TestAgreesWithRedis sends the same random requests to Sorrel and Redis. For a long run:
//
//	SORREL_PEERS=$(scripts/peers) go test -run TestAgreesWithRedis . -commands 1000000 -seed 2
func TestAgreesWithRedis(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, table *compare.Table, protocol int) {
		t.Helper()
		pair := compare.Pair{Table: table, Reference: startReference(t), Tested: startForRandom(t), Protocol: protocol}
		differences := 0
		for sent, episode := range episodes(t, table, protocol) {
			diff, err := pair.Check(episode)
			if diff != nil {
				t.Errorf("-seed %d -groups %q -commands %d: see below", *seed, *groups, sent)
				fmt.Println(diff) // t.Log would indent what is meant to be pasted
				differences++
			}
			require.NoError(t, err)
			require.Less(t, differences, maxDifferences, "too many differences")
		}
	})
}

// TestSurvivesRandomRequests needs no Redis. With -tags memcheck it also finds leaks, which Close reports.
func TestSurvivesRandomRequests(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, table *compare.Table, protocol int) {
		t.Helper()
		addr := startForRandom(t)
		for sent, episode := range episodes(t, table, protocol) {
			conn, err := compare.Connect(addr, protocol)
			require.NoError(t, err)
			replies, err := conn.Pipeline(append(episode, compare.Request{"ECHO", "in step"}))
			require.NoError(t, err, "-seed %d -commands %d, after %d replies of the last episode", *seed, sent, len(replies))
			require.Equal(t, "in step", replies[len(episode)].Text, "-seed %d -commands %d: a request got two replies", *seed, sent)
			require.NoError(t, conn.Close())
		}
	})
}

func inBothProtocols(t *testing.T, test func(t *testing.T, table *compare.Table, protocol int)) {
	t.Helper()
	table, err := compare.NewTable(all.Commands())
	require.NoError(t, err)
	for _, protocol := range []int{2, 3} {
		t.Run(fmt.Sprint("resp", protocol), func(t *testing.T) { test(t, table, protocol) })
	}
}

// episodes yields those that the flags ask for, each with the number of random requests up to its end.
func episodes(t *testing.T, table *compare.Table, protocol int) iter.Seq2[int, []compare.Request] {
	t.Helper()
	generator, err := table.Generator(*seed, protocol, strings.FieldsFunc(*groups, func(r rune) bool { return r == ',' })...)
	require.NoError(t, err)
	return func(yield func(int, []compare.Request) bool) {
		for sent := 0; sent < *commands; {
			n := min(episodeLength, *commands-sent)
			if sent += n; !yield(sent, generator.Episode(n)) {
				return
			}
		}
	}
}

func startReference(t *testing.T) (addr string) {
	t.Helper()
	var flags []string
	for line := range strings.Lines(compare.Config()) {
		flags = append(flags, strings.Fields("--"+line)...)
	}
	return peertest.Start(t, peer.Redis, flags...).Addr
}

// startForRandom uses the system's clock, as Redis does.
func startForRandom(t *testing.T) (addr string) {
	t.Helper()
	server, err := sorrel.Start(sorrel.Options{Config: compare.Config()})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Close()) })
	return server.Addr()
}
