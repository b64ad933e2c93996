package replication_test

import (
	"flag"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/command/all"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
	"github.com/sorrel-db/sorrel/internal/oracle/compare"
	"github.com/sorrel-db/sorrel/internal/peer"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
	"github.com/sorrel-db/sorrel/internal/rdb/rdbtest"
)

var (
	seed     = flag.Uint64("seed", 1, "seed of the random requests")
	episodes = flag.Int("episodes", 12, "number of runs of 300 random requests for each pair of servers")
)

const sorrelName = "sorrel"

func startProgram(t *testing.T, program string) *node {
	t.Helper()
	if program == sorrelName {
		return start(t, compare.Config())
	}
	var flags []string
	for line := range strings.Lines(compare.Config() + "repl-diskless-sync-delay 0") {
		flags = append(flags, strings.Fields("--"+line)...)
	}
	addr := peertest.Start(t, program, flags...).Addr
	return &node{Client: commandtest.Dial(t, addr), t: t, addr: addr}
}

// TestReplicasEndEqual runs requests of every type, alone, in transactions and from scripts. For a long run:
//
//	SORREL_PEERS=$(scripts/peers) go test -run EndEqual ./internal/replication -episodes 2000 -seed 2
func TestReplicasEndEqual(t *testing.T) {
	commands := all.Commands()
	table, err := compare.NewTable(commands)
	require.NoError(t, err)
	for _, c := range []struct {
		primary, replica string
		features         rdbtest.Features
	}{
		{sorrelName, sorrelName, rdbtest.OfRedis | rdbtest.Filters},
		{peer.Redis, sorrelName, rdbtest.OfRedis},
		{peer.Valkey, sorrelName, rdbtest.OfValkey},
		{sorrelName, peer.Redis, rdbtest.OfRedis},
	} {
		t.Run(c.primary+" to "+c.replica, func(t *testing.T) {
			t.Parallel()
			primary, replica := startProgram(t, c.primary), startProgram(t, c.replica)
			rdbtest.Fill(t, primary.Conn, c.features, 10)
			replica.follow(primary.addr)
			replica.requireSame(primary)
			primary.expect("FLUSHALL")

			generator, err := table.Generator(*seed, 2, compare.DataGroups()...)
			require.NoError(t, err)
			writer := primary.another()
			for range *episodes {
				requests := slices.DeleteFunc(generator.Episode(300), func(r compare.Request) bool {
					spec := commands.Find([]byte(r[0]))
					return spec == nil || spec.Flags&command.Write == 0 && r[0] != "SELECT" ||
						c.primary == peer.Valkey && outlastsFields(spec, r) || c.primary != sorrelName && mayGrowUnsaid(spec, r)
				})
				_, err := writer.Pipeline(disguise(commands, requests))
				require.NoError(t, err)
				requireConverges(t, primary, replica)
			}
			primary.requireSyncs("1", "0")
		})
	}
}

// outlastsFields reports whether a request may give a field a deadline past the year 4199, which only Valkey keeps as it is.
func outlastsFields(spec *command.Spec, r compare.Request) bool {
	const lastMilli = 1<<46 - 1
	limit := int64(lastMilli)
	if !strings.HasPrefix(spec.Name, "HP") && !slices.ContainsFunc(r, func(word string) bool { return strings.EqualFold(word, "PXAT") }) {
		limit = lastMilli / 1100
	}
	return spec.Group() == "hash" && slices.ContainsFunc(r, func(word string) bool {
		n, _ := strconv.ParseInt(word, 10, 64)
		return n > limit
	})
}

// mayGrowUnsaid reports whether a request may lengthen a string, and yet not be sent by Redis to any replica.
func mayGrowUnsaid(spec *command.Spec, r compare.Request) bool {
	return spec.Name == "BITFIELD" && slices.ContainsFunc(r, func(word string) bool { return strings.EqualFold(word, "FAIL") })
}

// disguise puts some requests in scripts, and others in transactions, which is where those that might block go.
func disguise(commands *command.Registry, requests []compare.Request) (disguised []compare.Request) {
	for i, r := range requests {
		switch {
		case i%7 == 0:
			disguised = append(disguised, append(compare.Request{"EVAL", "redis.call('INCR', 'scripts') return redis.pcall(unpack(ARGV))", "0"}, r...))
		case i%7 == 1 || commands.Find([]byte(r[0])).Flags&command.Blocking != 0:
			disguised = append(disguised, compare.Request{"MULTI"}, r, compare.Request{"SET", "brief", "1", "PX", "2"}, compare.Request{"EXEC"})
		default:
			disguised = append(disguised, r)
		}
	}
	return append(disguised, compare.Request{"SET", "last", "1"})
}

// keepUnreadable puts off the deadlines of streams and filters, which cannot be read once they have gone.
const keepUnreadable = `
for db = 0, 2 do
	redis.call('SELECT', db)
	for _, key in ipairs(redis.call('KEYS', '*')) do
		local kind = redis.call('TYPE', key).ok
		if kind == 'stream' or kind == 'MBbloom--' then
			redis.call('EXPIRE', key, 600, 'GT')
		end
	end
end
return 1`

// requireConverges looks again if anything expired while it was looking. The offset
// alone would not show that, since a key is out of sight before its primary has deleted it.
func requireConverges(t *testing.T, primary, replica *node) {
	t.Helper()
	// Redis's own replicas have their own times for consumers.
	omit := []string{"seen-time", "active-time"}
	require.Equal(t, "1", primary.Ask("EVAL", keepUnreadable, "0").String())
	for {
		offset := primary.info("master_repl_offset")
		want := rdbtest.Contents(t, primary.Conn, omit...)
		replica.catchUp(primary)
		got := rdbtest.Contents(t, replica.Conn, omit...)
		if maps.Equal(want, rdbtest.Contents(t, primary.Conn, omit...)) && offset == primary.info("master_repl_offset") {
			rdbtest.RequireSame(t, want, got)
			return
		}
	}
}
