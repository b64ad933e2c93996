package stdlib

import "github.com/sorrel-db/sorrel/internal/lua"

func coroutineFuncs() []Func {
	return []Func{
		{"create", func(m *lua.Machine) int { return m.Return(newCoroutine(m).Value()) }},
		{"resume", resume},
		{"running", running},
		{"status", func(m *lua.Machine) int { return m.Return(lua.String(string(checkCoroutine(m).Status()))) }},
		{"wrap", wrap},
		{"yield", lua.Yield},
	}
}

func newCoroutine(m *lua.Machine) *lua.Coroutine {
	if !m.Arg(1).IsLuaFunction() {
		m.ArgError(1, "Lua function expected")
	}
	return m.NewCoroutine(m.Arg(1))
}

func checkCoroutine(m *lua.Machine) *lua.Coroutine {
	co := m.Arg(1).Coroutine()
	if co == nil {
		m.ArgError(1, "coroutine expected")
	}
	return co
}

func resume(m *lua.Machine) int {
	co := checkCoroutine(m)
	m.Push(lua.Bool(true))
	n, err := m.Resume(co, m.Args()[1:]...)
	return outcome(m, n, err)
}

func running(m *lua.Machine) int {
	if co := m.Running(); co != nil {
		return m.Return(co.Value())
	}
	return m.Return(lua.Value{})
}

func wrap(m *lua.Machine) int {
	co := newCoroutine(m)
	return m.Return(m.NewFunction(func(m *lua.Machine) int {
		n, err := m.Resume(co, m.Args()...)
		if err != nil {
			raiseAt(m, err.Value, 1)
		}
		return n
	}, co.Value()))
}
