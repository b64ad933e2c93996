package scriptcmd_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/command/all"
	"github.com/sorrel-db/sorrel/internal/command/scriptcmd"
	"github.com/sorrel-db/sorrel/internal/script"
)

type unmetered struct{}

func (unmetered) Spend(int) {}

func newEngine() *script.Engine {
	return scriptcmd.NewEngine(&command.Server{Commands: all.Commands()})
}

func TestWhichScriptsRoam(t *testing.T) {
	engine := newEngine()
	for roams, sources := range map[bool][]string{
		false: {
			"return redis.sha1hex(ARGV[1]), #KEYS, {unpack(KEYS)}",
			"if redis.call('get', KEYS[1]) == ARGV[1] then return redis.call('DEL', KEYS[1]) end",
			"local key, n = KEYS[1], 1 local same = key return redis.pcall('incrby', same, n)",
			"local call, keys = redis.call, KEYS local function f() return call('get', keys[2]) end return f()",
			"for i = 1, #KEYS do redis.call('set', KEYS[i], ARGV[i]) end",
			"for _, key in ipairs(KEYS) do redis.call('pexpire', key, 1) end",
			"redis.call('del', unpack(KEYS)) redis.call('rpush', KEYS[1], unpack(ARGV))",
			"redis.call('mset', KEYS[1], 1, KEYS[2], 2) redis.call('memory', 'usage', KEYS[1]) redis.call('time')",
		},
		true: {
			"redis.call('get', 'k')",
			"redis.call('get', KEYS[1] .. 'x')",
			"redis.call('get', KEYS[1] or 'k')",
			"redis.call(ARGV[1], KEYS[1])",
			"redis.call('object', ARGV[1], KEYS[1])",
			"redis.call(unpack(KEYS))",
			"redis.call('rename', KEYS[1], ARGV[1])",
			"redis.call('rename', KEYS[1], unpack(ARGV))",
			"redis.call('rename', KEYS[1], ...)",
			"redis.call('mset', KEYS[1], unpack(ARGV))",
			"redis.call('mset', KEYS[1], 1, 'k', 2)",
			"redis.call('del', unpack(KEYS), 'k')",
			"redis.call('zunion', ARGV[1], KEYS[1], 'k')",
			"redis.call('sort', KEYS[1], 'by', 'w*')",
			"redis.call('dbsize')",
			"redis.call('get', KEYS[redis.call('incr', 'k')])",
			"local key = KEYS[redis.call('incr', 'k')]",
			"redis.call('set', KEYS[1], redis.call('get', 'k'))",
			"KEYS[1] = 'k'",
			"local keys = KEYS keys[1] = 'k'",
			"local keys = KEYS keys = {}",
			"local a = 1, KEYS",
			"table.insert(KEYS, 'k')",
			"setmetatable(KEYS, {})",
			"KEYS:f()",
			"local _, keys = ipairs(KEYS)",
			"for _, key in ipairs(KEYS) do key = 'k' redis.call('get', key) end",
			"for key in pairs(KEYS) do redis.call('get', key) end",
			"local unpack = table.insert unpack(KEYS)",
			"local KEYS = ARGV redis.call('get', KEYS[1])",
			"local key = KEYS[1] local function f() key = 'k' end redis.call('get', key)",
			"local function get(key) return redis.call('get', key) end",
			"local r = redis",
			"redis[ARGV[1]]('get', 'k')",
			"pcall(redis.call, 'get', 'k')",
			"local call = redis.call pcall(call, 'get', 'k')",
			"local call = redis.call call = nil",
			"local t = {redis.pcall}",
			"redis:call('k')",
			"_G.f()",
			"loadstring(ARGV[1])()",
			"load(f)()",
		},
	} {
		for _, source := range sources {
			s, err := engine.Compile([]byte(source), script.Evictable, unmetered{})
			require.NoError(t, err)
			assert.Equal(t, roams, s.Roams, source)
		}
	}
}

func TestWhichLibrariesRoam(t *testing.T) {
	const get = "(keys) return redis.call('get', keys[1]) end "
	engine := newEngine()
	for body, roams := range map[string]bool{
		"redis.register_function('f', function" + get + ")":                              false,
		"redis.register_function{function_name = 'f', callback = function" + get + "}":   false,
		"local function f" + get + "redis.register_function('f', f)":                     false,
		"local function f" + get + "redis.register_function('f', f) local g = f":         true,
		"local function f" + get + "redis.register_function('g', function() f{'k'} end)": true,
		// A closure could carry a key of one call into the next.
		"local last redis.register_function('f', function(keys) local key = keys[1] " +
			"last = last or function() return redis.call('get', key) end return last() end)": true,
		"local last redis.register_function('f', function(keys) " +
			"last = last or function() return redis.call('get', keys[1]) end return last() end)": true,
	} {
		library, err := engine.NewLibrary("#!lua name=l\n"+body, 0, unmetered{})
		require.NoError(t, err)
		assert.Equal(t, roams, library.Functions[0].Roams, body)
	}
}
