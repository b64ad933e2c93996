package server

import (
	"crypto/sha1"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// Typical scripts.
const (
	takeScript = `if tonumber(redis.call('GET', KEYS[1])) < tonumber(ARGV[1]) then return 0 end
		return redis.call('DECRBY', KEYS[1], ARGV[1])`
	retryScript = `local job = cjson.decode(redis.call('GET', ARGV[1]))
		return redis.call('SET', ARGV[1], cjson.encode({job[1], job[2] + 1, {state = job[1] .. ':retry'}}))`
)

func nameOf(script string) string { return fmt.Sprintf("%x", sha1.Sum([]byte(script))) }

func TestReplayingScriptsGivesTheSameData(t *testing.T) {
	const source = `redis.pcall(unpack(ARGV)) redis.pcall('incrby', 'key0', math.random(9)) redis.pcall(unpack(ARGV))`
	requireSameReplay(t, Options{}, func(random *rand.Rand) []string {
		write := randomWrite(random)
		if random.IntN(2) == 0 {
			return write
		}
		return append([]string{"EVAL", source, "0"}, write...)
	})
}

func TestWhatOfScriptsIsJournalled(t *testing.T) {
	library := func(name string) string {
		return "#!lua name=" + name + "\nredis.register_function('" + name + "', function(keys) redis.call('incr', keys[1]) end)"
	}
	primary, replica := start(t, journalled(Options{}, 1<<20)), start(t, Options{})
	consumer := primary.newConsumer()
	stop := consumer.follow()
	t.Cleanup(stop)
	c := primary.dial()
	for _, request := range [][]string{
		{"FUNCTION", "LOAD", library("flushed")}, {"FUNCTION", "FLUSH"}, {"FUNCTION", "LOAD", library("restored")},
	} {
		c.do(request...)
	}
	payload := c.do("FUNCTION", "DUMP").Text
	for _, request := range [][]string{
		{"FUNCTION", "RESTORE", payload, "FLUSH"},
		{"FUNCTION", "LOAD", "refused"},
		{"MULTI"},
		{"FUNCTION", "LOAD", library("deleted")},
		{"FCALL", "deleted", "1", "a"},
		{"FUNCTION", "DELETE", "deleted"},
		{"EXEC"},
		{"EVAL", "redis.call('incr', 'a') redis.set_repl(redis.REPL_NONE) redis.call('incr', 'b')", "0"},
		{"INCR", "c"},
	} {
		c.do(request...)
	}
	stop()
	require.NotRegexp(t, "EVAL|FCALL", string(consumer.stream))
	replayer := replica.dial()
	consumer.replay(t, replayer)
	require.Equal(t, []string{library("restored")}, replica.shared.Scripts.Catalog().Sources())
	require.Equal(t, `["2", (nil), "1"]`, replayer.do("MGET", "a", "b", "c").String())
}

func TestAFailedDiskStopsAScriptBeforeItsFirstWrite(t *testing.T) {
	f := start(t, Options{})
	f.shared.Conditions.Raise(command.DiskFailed, resp.Error("MISCONF disk"))
	c := f.dial()
	c.expect("0", "EVAL", "return redis.call('exists', 'k')", "0")
	c.expect("0", "EVAL", "#!lua flags=no-writes\nreturn redis.call('exists', 'k')", "0")
	c.expect("(error) MISCONF disk", "EVAL", "#!lua\nreturn 1", "0")
	c.expect("(error) MISCONF disk", "EVAL", "redis.pcall('set', 'k', 1) return redis.pcall('set', 'k', 1)", "0")
	c.expect("0", "EXISTS", "k")
}
