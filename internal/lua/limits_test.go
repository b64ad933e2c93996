package lua_test

import (
	"errors"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/lua"
)

var errKilled = errors.New("killed")

// bounded returns a machine with 8 MiB whose hook aborts at every nth call.
func bounded(n int) *lua.Machine {
	calls := 0
	return newMachine(lua.Options{MemoryLimit: 8 << 20, Hook: func() error {
		if calls++; calls%n == 0 {
			return errKilled
		}
		return nil
	}})
}

func requireUsable(t *testing.T, m *lua.Machine) {
	t.Helper()
	results, err := m.Run(load(t, m, "return coroutine.wrap(function() return ('a'):rep(2) end)()"))
	require.NoError(t, err)
	require.Equal(t, "aa", results[0].String())
	require.Less(t, m.Measure(), 1<<20)
}

func TestRunawayScriptsAreInterrupted(t *testing.T) {
	goroutines := runtime.NumGoroutine()
	for _, source := range []string{
		"while true do end",
		"repeat until false",
		"for i = 1, 1/0 do end",
		"for _ in math.abs, 1 do end",
		"local function f() return f() end f()",
		"while true do pcall(function() while true do end end) end",
		"xpcall(error, function() while true do end end)",
		"coroutine.resume(coroutine.create(function() while true do end end))",
		"local f = coroutine.wrap(function() coroutine.yield() while true do end end) f() f()",
		"load(function() return ' ' end)",
		"loadstring('local a = 1 for i = 1, 500 do ' .. ('a = a + 1 '):rep(2000) .. 'end')()",
		"string.find(('a'):rep(40), ('a*'):rep(40) .. 'b')",
		"string.find(('('):rep(1e5), '%b()')",
		"string.gsub(('a'):rep(1e6), '.', '')",
		"string.rep('a', 7e6)",
		"table.insert({}, -2^31, 1)",
		"table.concat({('a'):rep(7000):byte(1, -1)}, ('b'):rep(500))",
		"table.sort({('ab'):rep(3500):byte(1, -1)})",
		"local t = {} for i = 1, 2000 do t[2^52 + i * 2047] = i end", // keys that collide
		"local t = {unpack({}, 1, 7000)} for i = 1, 100 do table.maxn(t) end",
		"cjson.decode('[' .. (' '):rep(1e5) .. ']')",
		"cjson.encode_sparse_array(false, 0) cjson.encode({[1e6] = 1})",
		"local t = {} for i = 1, 9 do t[i] = t end cmsgpack.pack(t)",
		"cmsgpack.unpack('\\221\\0\\1\\0\\0' .. ('\\192'):rep(65536))",
		"struct.size(('b'):rep(1e5))",
		"string.find('a', '[' .. ('a'):rep(1e5) .. ']')",
	} {
		m := bounded(4)
		_, err := m.Run(load(t, m, source))
		require.ErrorIs(t, err, errKilled, source)
		requireUsable(t, m)
	}
	require.LessOrEqual(t, runtime.NumGoroutine(), goroutines)
}

func TestLimitsEndInErrors(t *testing.T) {
	const memory, goStack, nesting = "not enough memory", "C stack overflow", "too many syntax levels"
	for _, c := range [][2]string{
		{"local t = {} for i = 1, 1e9 do t[i] = i end", memory},
		{"local t = {} for i = 1, 1e9 do t['k' .. i] = i end", memory},
		{"local t while true do t = {t} end", memory},
		{"local s = 'x' while true do s = s .. s end", memory},
		{"local f while true do local g = f f = function() return g end end", memory},
		{"local t = {} for i = 1, 1e9 do t[i] = coroutine.wrap(function() end) end", memory},
		{"local t = {} for i = 1, 1e9 do t[i] = (('x'):rep(1e5) .. i):gmatch('.') end", memory},
		{"local s = ('x'):rep(1e6) local function f() return s:gsub('x$', f) end f()", memory},
		{"local function f(...) return 1 + f(1, ...) end f()", memory},
		{"string.rep('abc', 2^31 - 1)", memory},
		{"local p = '.' .. ('b?'):rep(9000) local function f() ('a'):gsub(p, f) end f()", memory},
		{`local function f()
			local t, calls = {1, {('x'):rep(1e6)}, 3, 4}, 0
			table.sort(t, function(a, pivot) calls = calls + 1 if calls == 4 then pivot, t[3] = nil f() end end)
		end f()`, memory},
		{"local t = {('x'):rep(1e4)} for i = 1, 15 do t = {t, t} end cjson.encode(t)", memory},
		{"local t = {('x'):rep(1e4)} for i = 1, 15 do t = {t, t} end cmsgpack.pack(t)", memory},
		{"cjson.decode('[' .. ('{},'):rep(3e5) .. '1]')", memory},
		{"cmsgpack.unpack('\\221\\255\\0\\0\\0' .. ('\\128'):rep(3e5))", memory},
		{"local t = {} for i = 1, 1e9 do t[i] = cjson.new() end", memory},
		{"cjson.decode_max_depth(1e9) cjson.decode(('['):rep(1e5))", "too many nested data structures (7999)"},
		{"local t = {} t[1] = t cjson.encode_max_depth(1e9) cjson.encode(t)", "excessive nesting (7998)"},
		{"local function f() return 1 + f() end f()", "s:1: stack overflow"},
		{"return setmetatable({}, {__index = function(t, k) return t[k] end}).x", goStack},
		{"local function f() coroutine.wrap(f)() end f()", goStack},
		{"local function f() ('a'):gsub('.', f) end f()", goStack},
		{"string.find(('a'):rep(2e4), ('a?'):rep(2e4))", "pattern too complex"},
		{"assert(loadstring('return ' .. ('{'):rep(1e4)))", nesting},
		{"assert(loadstring('return a' .. ('+a'):rep(2e4)))", nesting},
		{"assert(loadstring('a' .. ('()'):rep(2e4)))", nesting},
		{"assert(loadstring('f(1' .. (',1'):rep(300) .. ')'))", "too complex"},
	} {
		m := bounded(1 << 30)
		_, err := m.Run(load(t, m, c[0]))
		require.ErrorContains(t, err, c[1], c[0])
		requireUsable(t, m)
	}
}

func TestGarbageIsFree(t *testing.T) {
	m := bounded(1 << 30)
	results, err := m.Run(load(t, m, `local s, kept = ('x'):rep(1e5), {}
		for i = 1, 1000 do kept[i] = s; local garbage = {s .. i} end
		return #kept`))
	require.NoError(t, err)
	require.Equal(t, "1000", results[0].String())
}

// TestCensusDisturbsNothing runs programs while their memory is measured again and again.
func TestCensusDisturbsNothing(t *testing.T) {
	want, m := onMachine(t), newMachine(lua.Options{MemoryLimit: 1 << 20})
	fn := load(t, m, driver)
	for seed := range uint64(200) {
		program := generate(seed)
		measured := strings.Replace(program, "function log(...)", "function log(...) collectgarbage()", 1)
		results, err := m.Run(fn, lua.String(measured))
		require.NoError(t, err)
		require.Equal(t, want(program), results[0].String(), program)
	}
}

// TestCensusDuringACall has a census fall, sooner or later, just as the frames
// grow for a function that moves its parameters above its extra arguments.
func TestCensusDuringACall(t *testing.T) {
	m := newMachine(lua.Options{MemoryLimit: 64 << 10})
	_, err := m.Run(load(t, m, `local function first(a, ...) local _ = ... return a end
		local function nest(n) if n == 0 then assert(first(1, 2)) else nest(n - 1) end end
		for i = 1, 5000 do local garbage = ('x'):rep(i * 37 % 1000) coroutine.wrap(nest)(2) end`))
	require.NoError(t, err)
}

func TestFinishedCallsKeepNothingAlive(t *testing.T) {
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	for _, source := range []string{
		"local s = ('x'):rep(8e6) local function f() return #s end f()",
		"for i = 1, 8 do local garbage = {('x'):rep(1e6)} end",
		`local kept, source = {}, 'return #"' .. ('x'):rep(1e5) .. '"'
		for i = 1, 80 do
			kept[i] = coroutine.wrap(function() local f = loadstring(source) f() f = nil coroutine.yield() end)
			kept[i]()
		end
		collectgarbage()
		return kept`,
	} {
		m, before := newMachine(lua.Options{}), heap()
		m.Recycle()
		_, err := m.Run(load(t, m, source))
		require.NoError(t, err)
		require.Less(t, heap()-before, 4<<20, source)
		runtime.KeepAlive(m)
	}
}

func FuzzCompile(f *testing.F) {
	for seed := range uint64(8) {
		f.Add(generate(seed))
	}
	f.Add("--[==[ ]==] return [[\n]], '\\65\\\n', 0x1p4, ...")
	f.Fuzz(func(t *testing.T, source string) {
		chunk, err := lua.Compile("@s", source)
		if err != nil {
			require.True(t, strings.HasPrefix(err.Error(), "s:"), err)
			return
		}
		m := bounded(5)
		_, _ = m.Run(m.Load(chunk))
		if _, err := m.Run(load(t, m, "return 1")); err != nil {
			t.Fatal(err)
		}
	})
}

func FuzzPattern(f *testing.F) {
	f.Add("f(a(b)c) d", "(%w+)%b()%f[%s]().-[^%]a-c]?%1*$")
	f.Add("hello", "^(l*)[h-]")
	fuzzScript(f, `local s, p = ...
		pcall(string.format, p, 1, s)
		local ok, from, to = pcall(string.find, s, p)
		local replaced, same = pcall(string.gsub, s, p, '%0')
		return (not ok or not from or from >= 1 and to >= from - 1 and to <= #s) and (not replaced or same == s)`)
}

func TestRecycledScriptsMakeNoGarbage(t *testing.T) {
	chunk, err := lua.Compile("@s", `local t, n = {1, 2, 3}, 4
		local function fill(r) r.a, r.b, r.c, r[1] = t, n, {}, n return r end
		return #fill({}) + #cjson.decode('{"list":[1,2,3,4,5]}').list`)
	require.NoError(t, err)
	m := newMachine(lua.Options{})
	m.Recycle()
	require.Zero(t, testing.AllocsPerRun(10, func() {
		if results, err := m.Run(m.Load(chunk)); err != nil || results[0] != lua.Int(6) {
			t.Fatal(results, err)
		}
		m.Recycle()
	}))
}
