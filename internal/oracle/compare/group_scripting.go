package compare

import (
	"crypto/sha1" //nolint:gosec // The protocol names scripts by it.
	"fmt"
	"strconv"

	"github.com/sorrel-db/sorrel/internal/command/syntax"
)

func scriptingGroup() group {
	sources := []string{
		"return {KEYS, ARGV}",
		"return redis.call('get', KEYS[1])",
		"return redis.pcall('incrby', KEYS[1], #ARGV)",
		"return redis.call('append', ARGV[1], 'x')",
		"redis.setresp(3) return redis.call('zrange', KEYS[1], 0, -1, 'withscores')",
		"#!lua flags=no-writes\nreturn redis.call('exists', unpack(KEYS))",
		"#!lua\nreturn redis.call('del', KEYS[1])",
		"return (",
	}
	var digests []string
	for _, source := range sources {
		digests = append(digests, fmt.Sprintf("%x", sha1.Sum([]byte(source)))) //nolint:gosec // See the import.
	}
	libraries := []string{
		"#!lua name=counter\nlocal n = 0 redis.register_function('count', function() n = n + 1 return n end)",
		"#!lua name=reader\nredis.register_function{function_name = 'peek', flags = {'no-writes'}, " +
			"callback = function(keys) return redis.call('strlen', keys[1]) end}",
		"#!lua name=rival\nredis.register_function('count', function(keys) return redis.call('incr', keys[1]) end)",
	}
	key := syntax.MustParse("key")[0]
	running := func(subjects []string) rule {
		return rule{arguments: func(d *draw) []string {
			keys := []string{d.value(key), d.value(key)}
			return append([]string{oneOf(d, subjects...), strconv.Itoa(oneOf(d, 0, 1, 1, 2))}, keys...)
		}}
	}
	one := func(words []string) rule {
		return rule{arguments: func(d *draw) []string { return []string{oneOf(d, words...)} }}
	}
	functions := []string{"count", "PEEK", "none"}
	return group{
		name: "scripting",
		rules: map[string]rule{
			"eval": running(sources), "eval_ro": running(sources), "evalsha": running(digests), "evalsha_ro": running(digests),
			"fcall": running(functions), "fcall_ro": running(functions),
			"script|load": one(sources), "script|exists": one(digests),
			"function|load": one(libraries), "function|delete": one([]string{"counter", "reader", "rival"}),
			"script|debug":  {excluded: "Sorrel has no debugger"},
			"function|dump": {excluded: "Redis compresses the payload, and orders it by a seeded hash"},
			"function|list": {excluded: "Redis orders libraries by a seeded hash"},
		},
	}
}
