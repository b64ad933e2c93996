package lua_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/lua"
)

func TestJSONSettingsEndWithTheirScript(t *testing.T) {
	eval := onMachine(t)
	require.Equal(t, "true | 3.1", eval("cjson.encode_number_precision(2) return cjson.encode(3.14159)"))
	require.Equal(t, "true | 3.14159", eval("return cjson.encode(3.14159)"))
	require.Equal(t, "false | x", eval("cjson.decode_array_with_array_mt(true) error('x', 0)"))
	require.Equal(t, "true | {}", eval("return cjson.encode(cjson.decode('[]'))"))
}

func TestUnseededScriptsDrawTheirOwnNumbers(t *testing.T) {
	const draw = "return math.random(), math.random()"
	one, other := onMachine(t), onMachine(t)
	require.NotEqual(t, one(draw), other(draw))
	require.Equal(t, one("math.randomseed(1) "+draw), other("math.randomseed(1) "+draw))
	require.NotEqual(t, one(draw), other(draw))
}

// fuzzScript requires that a script, given any two strings, returns true or is interrupted.
func fuzzScript(f *testing.F, source string) {
	f.Helper()
	m := bounded(5)
	fn := load(f, m, source)
	f.Fuzz(func(t *testing.T, a, b string) {
		results, err := m.Run(fn, lua.String(a), lua.String(b))
		if !errors.Is(err, errKilled) {
			require.NoError(t, err)
			require.True(t, results[0].Truthy())
		}
	})
}

// sameValue defines same(a, b), which compares deeply. Keys that are tables cannot be matched.
const sameValue = `local function same(a, b, depth)
	if type(a) == 'number' then return a ~= a or a == b or math.abs(a - b) <= math.abs(a) * 1e-13 or math.abs(a) > 1e308 end
	if type(a) ~= 'table' then return a == b end
	if depth >= 16 then return true end
	for k, v in pairs(a) do if type(k) ~= 'table' and not same(v, b[k], depth + 1) then return false end end
	return true
end
`

func FuzzJSON(f *testing.F) {
	f.Add(`{"a": [1, -2.5e3, true, null, {}], "b\n": "\u00e9\ud83d\ude00"}`, "\x00/\"\x7f")
	f.Add(`[0x1p4, -inf, nan(1), +1]`, "")
	fuzzScript(f, sameValue+`local text, raw = ...
		cjson.encode_invalid_numbers(true)
		local ok, v = pcall(cjson.decode, text)
		return (not ok or same(v, cjson.decode(cjson.encode(v)), 0)) and cjson.decode(cjson.encode(raw)) == raw`)
}

func FuzzMessagePack(f *testing.F) {
	f.Add("\x82\xa1a\x93\x01\xc0\xd1\xff\x00\xcb\x3f\xb9\x99\x99\x99\x99\x99\x9a\xdc\x00\x01\xc3", "text")
	f.Add("\xdd\xff\xff\xff\xff\xdb\xff\xff\xff\xff", "")
	fuzzScript(f, sameValue+`local bytes, raw = ...
		local ok, offset, v = pcall(cmsgpack.unpack_one, bytes)
		return (not ok or offset < #bytes and same(v, cmsgpack.unpack(cmsgpack.pack(v)), 0)) and cmsgpack.unpack(cmsgpack.pack(raw)) == raw`)
}

func FuzzStruct(f *testing.F) {
	f.Add(">!4 bi3<Hxc2d", "abcdefghijklmnopqrstuvwxyz")
	f.Add("Bc0s", "\x02abc\x00")
	fuzzScript(f, `local format, data = ...
		local values = {pcall(struct.unpack, format, data)}
		local ok, read = values[1], values[#values]
		pcall(struct.pack, format, unpack(values, 2))
		local fixed, size = pcall(struct.size, format)
		return not ok or read <= #data + 1 and (not fixed or read == size + 1)`)
}
