// Package stdlib is Lua 5.1's base, coroutine, table, string and math libraries,
// less whatever reaches files, processes, environments or bytecode.
//
// It uses only the public API of package lua. Every loop whose length a script
// chooses counts steps, and every string is built within the memory limit.
package stdlib

import "github.com/sorrel-db/sorrel/internal/lua"

// Func is a named function of a library.
type Func struct {
	Name string
	Run  lua.GoFunc
}

// Open adds the libraries to the globals of m.
func Open(m *lua.Machine) {
	openBase(m)
	Register(m, "coroutine", coroutineFuncs())
	Register(m, "table", tableFuncs())
	openString(m)
	openMath(m)
}

// Register makes a global table of functions, and returns it.
func Register(m *lua.Machine, name string, funcs []Func) *lua.Table {
	library := m.NewTable(0, len(funcs))
	SetFuncs(m, library, funcs)
	m.RawSet(m.Globals(), lua.String(name), library.Value())
	return library
}

// SetFuncs adds functions to t.
func SetFuncs(m *lua.Machine, t *lua.Table, funcs []Func) {
	for _, f := range funcs {
		m.RawSet(t, lua.String(f.Name), m.NewFunction(f.Run))
	}
}

// CheckInt32 reads an argument that Lua 5.1 cuts to 32 bits.
func CheckInt32(m *lua.Machine, i int) int { return int(int32(m.CheckInt(i))) }

// OptInt32 is CheckInt32 for an argument that may be nil or absent.
func OptInt32(m *lua.Machine, i, fallback int) int { return int(int32(m.OptInt(i, fallback))) }
