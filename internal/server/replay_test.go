package server

import (
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/oracle/compare"
	"github.com/sorrel-db/sorrel/internal/resptest"
)

var (
	replaySeed     = flag.Uint64("seed", 1, "seed of the random requests that are replayed")
	replayEpisodes = flag.Int("episodes", 4, "number of runs of 500 such requests for each type")
)

// TestEveryWriteIsReplayed draws on the command table, so it finds any command that changes a value and
// does not say so, or journals what depends on the clock. It compares often, before other writes can hide that.
func TestEveryWriteIsReplayed(t *testing.T) {
	for _, c := range []struct{ group, directives string }{
		{"string", ""},
		{"bitmap", ""},
		{"hyperloglog", ""},
		{"list", ""},
		{"hash", ""},
		{"hash", "hash-max-listpack-entries 0"},
		{"set", ""},
		{"set", "set-max-listpack-entries 0\nset-max-intset-entries 0"},
		{"sorted-set", ""},
		{"sorted-set", "zset-max-listpack-entries 0"},
		{"geo", ""},
		{"stream", ""},
	} {
		t.Run(c.group, func(t *testing.T) {
			t.Parallel()
			newReplay(t, compare.Config(), c.directives).tryRandom(c.group, "generic")
		})
	}
}

func (r *replay) tryRandom(groups ...string) {
	const writesPerCheck = 12
	t, commands := r.primary.t, r.primary.shared.Commands
	table, err := compare.NewTable(commands)
	require.NoError(t, err)
	generator, err := table.Generator(*replaySeed, 2, groups...)
	require.NoError(t, err)

	for range *replayEpisodes {
		batch, writes := []compare.Request{{"FLUSHALL"}}, 0
		for _, request := range generator.Episode(500) {
			spec := commands.Find([]byte(request[0]))
			if spec == nil || mayBlock(spec, request) {
				continue
			}
			if batch = append(batch, request); spec.Flags&command.Write != 0 {
				writes++
			}
			if writes == writesPerCheck {
				r.requireSameAfter(batch)
				batch, writes = nil, 0
			}
		}
	}
}

// The generator leaves out Bloom filters, which Redis lacks.
func TestBloomWritesAreReplayed(t *testing.T) {
	r := newReplay(t)
	for _, request := range []string{
		"BF.ADD small a", "BF.ADD small b", "BF.MADD small c a d", "BF.RESERVE large 0.001 80000", "BF.ADD large a",
		"BF.INSERT growing CAPACITY 1 ITEMS a b", "BF.INSERT growing ITEMS c d e", "COPY large copy", "BF.MADD copy b c",
		"BF.INSERT full CAPACITY 2 NONSCALING ITEMS a", "BF.INSERT full ITEMS b", "BF.LOADCHUNK small 5 bits", "BF.LOADCHUNK large 5 bits",
	} {
		before := r.checker.dump()
		r.requireSameAfter([]compare.Request{strings.Fields(request)})
		require.NotEqual(t, before, r.checker.dump(), request)
	}
}

// mayBlock lets through the reads of streams that do not ask to wait.
func mayBlock(spec *command.Spec, request compare.Request) bool {
	asksToWait := slices.ContainsFunc(request, func(word string) bool { return strings.EqualFold(word, "BLOCK") })
	return spec.Flags&command.Blocking != 0 && (spec.Group() != "stream" || asksToWait)
}

// A replay is a server, and another that is given its journal.
type replay struct {
	primary                                   *fixture
	consumer                                  *consumer
	writer, checker, replayer, replicaChecker testConn
}

func newReplay(t *testing.T, directives ...string) *replay {
	t.Helper()
	primary, replica := start(t, journalled(Options{}, 1<<20), directives...), start(t, Options{}, directives...)
	return &replay{primary, primary.newConsumer(), primary.dial(), primary.dial(), replica.dial(), replica.dial()}
}

func (r *replay) requireSameAfter(requests []compare.Request) {
	t := r.primary.t
	t.Helper()
	stop := r.consumer.follow()
	defer stop()
	r.primary.clock.Advance(time.Millisecond)
	_, err := r.writer.Pipeline(requests)
	require.NoError(t, err)
	want := r.checker.dump()
	stop()
	r.consumer.replay(t, r.replayer)
	require.Equal(t, want, r.replicaChecker.dump(), "after %.60q", requests)
}

const journalledDBs = 3

// dump describes every key.
func (c testConn) dump() map[string]string {
	c.t.Helper()
	keys := map[string]string{}
	for db := range journalledDBs {
		c.expect("OK", "SELECT", strconv.Itoa(db))
		for _, key := range c.do("KEYS", "*").Elems {
			keys[fmt.Sprint(db, "/", key.Text)] = fmt.Sprint(c.content(key.Text), " until ", c.do("PEXPIRETIME", key.Text))
		}
	}
	return keys
}

// withoutStatistics leaves out of XINFO what is each server's own, and the times that a replica's clock may not believe.
func withoutStatistics(info resptest.Reply, added int64) resptest.Reply {
	const recently = 1e12
	for i, elem := range info.Elems {
		name := ""
		if i > 0 {
			name = info.Elems[i-1].Text
		}
		if elem.Kind != resptest.Integer {
			withoutStatistics(elem, added)
			continue
		}
		n, _ := strconv.ParseInt(elem.Text, 10, 64)
		switch {
		case name == "entries-added":
			added = n
		case name == "seen-time", name == "active-time", name == "iids-duplicates", n > recently:
			n = 0
		// As in Redis, a group that was given a false ENTRIESREAD can count past the total, where a replica stops.
		case name == "entries-read":
			n = min(n, added)
		case name == "lag":
			n = max(n, 0)
		}
		info.Elems[i].Text = strconv.FormatInt(n, 10)
	}
	return info
}

func (c testConn) content(key string) string {
	c.t.Helper()
	switch c.do("TYPE", key).Text {
	case "string":
		return c.do("DIGEST", key).String()
	case "list":
		return c.do("LRANGE", key, "0", "-1").String()
	case "hash":
		return c.fieldsWithDeadlines(key)
	case "set":
		return c.do("SMEMBERS", key).Sorted(1).String()
	case "zset":
		return c.do("ZRANGE", key, "0", "-1", "WITHSCORES").String()
	case "stream":
		return withoutStatistics(c.do("XINFO", "STREAM", key, "FULL", "COUNT", "0"), 0).String()
	}
	var chunks []resptest.Reply
	for cursor := "0"; cursor != "0" || len(chunks) == 0; {
		page := c.do("BF.SCANDUMP", key, cursor)
		cursor, chunks = page.Elems[0].String(), append(chunks, page.Elems[1])
	}
	return fmt.Sprint(chunks)
}

// fieldsWithDeadlines keeps the order of a small hash. A large one has none.
func (c testConn) fieldsWithDeadlines(key string) string {
	c.t.Helper()
	pairs := c.do("HGETALL", key)
	if c.do("OBJECT", "ENCODING", key).Text == "hashtable" {
		pairs = pairs.Sorted(2)
	}
	request := []string{"HPEXPIRETIME", key, "FIELDS", strconv.Itoa(len(pairs.Elems) / 2)}
	for pair := range slices.Chunk(pairs.Elems, 2) {
		request = append(request, pair[0].Text)
	}
	return fmt.Sprint(pairs, c.do(request...))
}
