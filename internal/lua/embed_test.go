package lua_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/lua"
	"github.com/sorrel-db/sorrel/internal/lua/stdlib"
	"github.com/sorrel-db/sorrel/internal/lua/syntax"
)

// stockScript returns a machine and a typical short script for it.
func stockScript(tb testing.TB) (*lua.Machine, lua.Value) {
	tb.Helper()
	m := lua.New(lua.Options{})
	stdlib.Open(m)
	stdlib.Register(m, "host", []stdlib.Func{{Name: "call", Run: func(m *lua.Machine) int {
		if m.CheckString(1) == "GET" {
			return m.Return(m.NewBytes([]byte("500")))
		}
		return m.Return(m.Arg(3))
	}}})
	m.RawSet(m.Globals(), lua.String("KEYS"), m.NewList(lua.String("stock")).Value())
	m.RawSet(m.Globals(), lua.String("ARGV"), m.NewList(lua.String("2")).Value())
	return m, load(tb, m, `local stock = tonumber(host.call('GET', KEYS[1]))
		local wanted = tonumber(ARGV[1])
		if not stock or stock < wanted then return -1 end
		host.call('DECRBY', KEYS[1], wanted)
		return stock - wanted`)
}

func TestShortScriptAllocatesOnlyItsStrings(t *testing.T) {
	m, fn := stockScript(t)
	var results []lua.Value
	allocations := testing.AllocsPerRun(100, func() { results, _ = m.Run(fn) })
	require.Equal(t, "498", results[0].String())
	require.LessOrEqual(t, allocations, 1.0)
}

func TestErrorCarriesValueAndPosition(t *testing.T) {
	m := newMachine(lua.Options{})
	_, err := m.Run(load(t, m, "local value = ...\n\nerror({value})"), lua.Userdata(7))
	var raised *lua.Error
	require.ErrorAs(t, err, &raised)
	require.Equal(t, lua.Position{Chunk: "@s", Line: 3}, raised.Position)
	require.True(t, lua.RawEqual(lua.Userdata(7), raised.Value.Table().GetInt(1)))
}

func TestGlobalsMayHaveAMetatable(t *testing.T) {
	m := lua.New(lua.Options{})
	globals, meta := m.NewTable(0, 0), m.NewTable(0, 1)
	m.RawSet(meta, lua.String("__index"), m.NewFunction(func(m *lua.Machine) int {
		m.Raisef("no global '%s'", m.CheckString(2))
		return 0
	}))
	m.SetMetatable(globals, meta)
	m.SetGlobals(globals)
	_, err := m.Run(load(t, m, "return missing"))
	require.EqualError(t, err, "s:1: no global 'missing'")
}

func TestMachinesShareAChunk(t *testing.T) {
	chunk, err := lua.Compile("@s", "local t = {n = 0} for i = 1, 100 do t.n = t.n + i end return t.n .. ''")
	require.NoError(t, err)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			m := lua.New(lua.Options{})
			if results, err := m.Run(m.Load(chunk)); assert.NoError(t, err) {
				assert.Equal(t, "5050", results[0].String())
			}
		})
	}
	group.Wait()
}

func TestSyntaxTellsGlobalsFromLocals(t *testing.T) {
	_, tree, err := lua.CompileWithSyntax("@s", "local k = KEYS[1] for _, KEYS in f(ARGV) do g{KEYS, k} end")
	require.NoError(t, err)
	var globals []string
	syntax.Inspect(tree, func(n syntax.Node) bool {
		if global, ok := n.(*syntax.Global); ok {
			globals = append(globals, global.Name)
		}
		return true
	})
	require.Equal(t, []string{"KEYS", "f", "ARGV", "g"}, globals)
}
