package lua_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/lua"
	"github.com/sorrel-db/sorrel/internal/resptest"
)

func BenchmarkShortScript(b *testing.B) {
	m, fn := stockScript(b)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := m.Run(fn); err != nil {
			b.Fatal(err)
		}
	}
}

const job = `{"id":12345,"name":"send-email","data":{"to":"user@example.com","subject":"Your order has shipped","total":129.95},` +
	`"tags":["mail","orders","eu"],"attempts":3,"delay":0,"timestamp":1700000000000,"done":false}`

// BenchmarkPrograms runs each program here and, if it is installed, in Redis.
func BenchmarkPrograms(b *testing.B) {
	for _, p := range []struct{ name, source string }{
		{"arithmetic", "local s = 0 for i = 1, 1e6 do s = s + i % 7 * 2 end return s"},
		{"while", "local i, n = 0, 0 while i < 1e6 do i = i + 1 if i > n then n = n + 2 end end return n"},
		{"calls", "local function fib(n) if n < 2 then return n end return fib(n-1) + fib(n-2) end return fib(25)"},
		{"array", "local t, s = {}, 0 for i = 1, 1e5 do t[#t+1] = i end for _ = 1, 5 do for _, v in ipairs(t) do s = s + v end end return s"},
		{"fields", "local p = {x = 1, y = 2} for i = 1, 5e5 do p.x = p.x + p.y end return p.x"},
		{"records", "local s = 0 for i = 1, 1e5 do local p = {x = i, y = 2} s = s + p.x end return s"},
		{"strings", "local t, n = {}, 0 for i = 1, 3e4 do t['key:' .. i] = i end for k in pairs(t) do n = n + #k:sub(2) end return n"},
		{"library", "local s = 0 for i = 1, 2e5 do s = s + math.floor(i / 3) end return s"},
		{"patterns", "local s, n = ('word 123 '):rep(1e4), 0 for w in s:gmatch('%a+') do n = n + 1 end return n + #s:gsub('%d', 'x')"},
		{"lists", "local s = 0 for i = 1, 1e5 do local p = {i, i, i} s = s + #p end return s"},
		{"growth", "local s = 0 for i = 1, 2e4 do local p = {} p.a, p.b, p.c, p.d, p.e = 1, 2, 3, 4, 5 for j = 1, 9 do p[j] = j end s = s + #p end return s"},
		{"closures", "local s = 0 for i = 1, 1e5 do local function f() return i end s = s + f() end return s"},
		{"concat", "local n = 0 for i = 1, 1e5 do n = n + #('bull:queue:' .. i .. ':lock') end return n"},
		{"pairs", "local t, n = {a = 1, b = 2, c = 3, d = 4, e = 5}, 0 for _ = 1, 3e4 do for k, v in pairs(t) do if k ~= 'c' and t[k] == v then n = n + 1 end end end return n"},
		{"convert", "local n = 0 for i = 1, 5e4 do n = n + tonumber(tostring(i)) + #type(i) + #string.format('%d:%s', i, 'x') end return n"},
		{"cjson", "local s = [[" + job + "]] for _ = 1, 5e3 do s = cjson.encode(cjson.decode(s)) end return #s"},
		{"cmsgpack", "local s = cmsgpack.pack(cjson.decode[[" + job + "]]) for _ = 1, 5e3 do s = cmsgpack.pack(cmsgpack.unpack(s)) end return #s"},
		{"sort", "local t = {} for i = 1, 2e4 do t[i] = i * 7919 % 10007 end table.sort(t, function(a, b) return a > b end) return 1"},
	} {
		b.Run(p.name+"/sorrel", func(b *testing.B) {
			m := newMachine(lua.Options{})
			fn := load(b, m, p.source)
			for b.Loop() {
				_, err := m.Run(fn)
				require.NoError(b, err)
			}
		})
		b.Run(p.name+"/redis", func(b *testing.B) {
			conn := dialRedis(b)
			for b.Loop() {
				reply, err := conn.Do("EVAL", p.source, "0")
				require.NoError(b, err)
				require.Equal(b, resptest.Integer, reply.Kind)
			}
		})
	}
}
