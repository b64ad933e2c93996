package lua_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/lua"
	"github.com/sorrel-db/sorrel/internal/lua/bit"
	"github.com/sorrel-db/sorrel/internal/lua/cjson"
	"github.com/sorrel-db/sorrel/internal/lua/cmsgpack"
	"github.com/sorrel-db/sorrel/internal/lua/luastruct"
	"github.com/sorrel-db/sorrel/internal/lua/stdlib"
	"github.com/sorrel-db/sorrel/internal/peer"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
	"github.com/sorrel-db/sorrel/internal/resptest"
)

// driver runs the program in its argument and renders the outcome. It is the
// same text for the machine and for Redis.
const driver = `local source = ... or ARGV[1]
local function render(...)
	local parts = {}
	for i = 1, select('#', ...) do
		local v = select(i, ...)
		parts[i] = (type(v) == 'table' or type(v) == 'function' or type(v) == 'thread') and type(v) or tostring(v)
	end
	return table.concat(parts, ' | ')
end
local f, message = loadstring(source, '@s')
if not f then return message end
return render(xpcall(f, function(e) return e end))`

// newMachine returns a machine whose globals and libraries are read-only.
func newMachine(options lua.Options) *lua.Machine {
	m := lua.New(options)
	for _, open := range []func(*lua.Machine){stdlib.Open, cjson.Open, cmsgpack.Open, luastruct.Open, bit.Open} {
		open(m)
	}
	m.Metatable(lua.String("")).SetReadOnly(true)
	for _, v, cursor := m.Globals().Entry(0); cursor != 0; _, v, cursor = m.Globals().Entry(cursor) {
		if t := v.Table(); t != nil {
			t.SetReadOnly(true)
		}
	}
	return m
}

func load(tb testing.TB, m *lua.Machine, source string) lua.Value {
	tb.Helper()
	chunk, err := lua.Compile("@s", source)
	require.NoError(tb, err)
	return m.Load(chunk)
}

// evaluator gives the rendered outcome of a program.
type evaluator func(source string) string

func onMachine(tb testing.TB) evaluator {
	tb.Helper()
	m := newMachine(lua.Options{})
	fn := load(tb, m, driver)
	return func(source string) string {
		results, err := m.Run(fn, lua.String(source))
		require.NoError(tb, err)
		m.Recycle()
		return results[0].String()
	}
}

func dialRedis(tb testing.TB) *resptest.Conn {
	tb.Helper()
	peertest.Require(tb)
	conn, err := resptest.Dial("tcp", peertest.Start(tb, peer.Redis).Addr)
	require.NoError(tb, err)
	tb.Cleanup(func() { _ = conn.Close() })
	return conn
}

func onRedis(tb testing.TB) evaluator {
	tb.Helper()
	conn := dialRedis(tb)
	return func(source string) string {
		reply, err := conn.Do("EVAL", driver, "0", source)
		require.NoError(tb, err)
		return reply.Text
	}
}

// replay runs the files of testdata/behaviour, in which a case is one program.
func replay(t *testing.T, start func(testing.TB) evaluator) {
	t.Helper()
	datadriven.Walk(t, "testdata/behaviour", func(t *testing.T, path string) {
		t.Helper()
		eval := start(t)
		datadriven.RunTest(t, path, func(_ *testing.T, d *datadriven.TestData) string {
			quoted := strconv.QuoteToASCII(eval(d.Input))
			return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
		})
	})
}

func TestBehaviour(t *testing.T) { replay(t, onMachine) }

// TestRecordings checks the files against Redis. Run alone with -rewrite, it records them.
func TestRecordings(t *testing.T) { replay(t, onRedis) }
