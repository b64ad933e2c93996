package stdlib

import (
	"errors"
	"strconv"
	"strings"

	"github.com/sorrel-db/sorrel/internal/lua"
	"github.com/sorrel-db/sorrel/internal/lua/number"
)

func openBase(m *lua.Machine) {
	globals := m.Globals()
	next, nextItem := m.Iterators()
	gc := collector{pause: 200, stepMultiplier: 200}
	m.RawSet(globals, lua.String("_G"), globals.Value())
	m.RawSet(globals, lua.String("_VERSION"), lua.String("Lua 5.1"))
	m.RawSet(globals, lua.String("next"), next)
	SetFuncs(m, globals, []Func{
		{"assert", assert},
		{"collectgarbage", gc.control},
		{"error", raise},
		{"gcinfo", func(m *lua.Machine) int { return m.Return(lua.Int(m.Allocated() >> 10)) }},
		{"getmetatable", getMetatable},
		{"ipairs", func(m *lua.Machine) int { return m.Return(nextItem, m.Check(1, lua.KindTable), lua.Int(0)) }},
		{"load", load},
		{"loadstring", loadString},
		{"pairs", func(m *lua.Machine) int { return m.Return(next, m.Check(1, lua.KindTable), lua.Value{}) }},
		{"pcall", pcall},
		{"rawequal", rawEqual},
		{"rawget", rawGet},
		{"rawset", rawSet},
		{"select", selectArgs},
		{"setmetatable", setMetatable},
		{"tonumber", toNumber},
		{"tostring", toString},
		{"type", func(m *lua.Machine) int { return m.Return(lua.String(m.CheckAny(1).Kind().String())) }},
		{"unpack", unpack},
		{"xpcall", xpcall},
	})
}

func assert(m *lua.Machine) int {
	if !m.CheckAny(1).Truthy() {
		m.Raisef("%s", cString(m.OptString(2, "assertion failed!")))
	}
	return m.NumArgs()
}

func raise(m *lua.Machine) int {
	raiseAt(m, m.Arg(1), OptInt32(m, 2, 1))
	return 0
}

// raiseAt raises v, after the position of the call at a level if v is text.
func raiseAt(m *lua.Machine, v lua.Value, level int) {
	if message, ok := v.ToString(); ok && level > 0 {
		b := m.NewBuffer()
		b.Add(m.Where(level))
		b.Add(message)
		v = b.Finish()
	}
	m.Raise(v)
}

func pcall(m *lua.Machine) int {
	m.Push(lua.Bool(true))
	n, err := m.PCall(m.CheckAny(1), m.Args()[1:]...)
	return outcome(m, n, err)
}

// outcome returns the true pushed earlier and n results, or false and the error.
func outcome(m *lua.Machine, n int, err *lua.Error) int {
	if err != nil {
		return m.Return(lua.Bool(false), err.Value)
	}
	return 1 + n
}

func xpcall(m *lua.Machine) int {
	handler := m.CheckAny(2)
	m.Push(lua.Bool(true))
	n, err := m.PCall(m.Arg(1))
	if err == nil {
		return 1 + n
	}
	// An error in the handler goes to the handler.
	for tries := 0; tries < lua.MaxGoDepth && handler.Kind() == lua.KindFunction; tries++ {
		if n, err = m.PCall(handler, err.Value); err == nil {
			return m.Return(lua.Bool(false), first(m.Pushed(n)))
		}
	}
	return m.Return(lua.Bool(false), lua.String("error in error handling"))
}

func first(values []lua.Value) lua.Value {
	if len(values) == 0 {
		return lua.Value{}
	}
	return values[0]
}

func getMetatable(m *lua.Machine) int {
	meta := m.Metatable(m.CheckAny(1))
	if meta == nil {
		return m.Return(lua.Value{})
	}
	if shown := meta.Get(lua.String("__metatable")); !shown.IsNil() {
		return m.Return(shown)
	}
	return m.Return(meta.Value())
}

func setMetatable(m *lua.Machine) int {
	t, meta := m.CheckTable(1), m.Arg(2)
	if m.NumArgs() < 2 || !meta.IsNil() && meta.Table() == nil {
		m.ArgError(2, "nil or table expected")
	}
	if !m.Metafield(t.Value(), lua.String("__metatable")).IsNil() {
		m.Raisef("cannot change a protected metatable")
	}
	m.SetMetatable(t, meta.Table())
	return m.Return(t.Value())
}

func rawEqual(m *lua.Machine) int {
	m.StepText(m.Arg(1))
	return m.Return(lua.Bool(lua.RawEqual(m.CheckAny(1), m.CheckAny(2))))
}

func rawGet(m *lua.Machine) int {
	m.StepText(m.Arg(2))
	return m.Return(m.CheckTable(1).Get(m.CheckAny(2)))
}

func rawSet(m *lua.Machine) int {
	m.StepText(m.Arg(2))
	m.RawSet(m.CheckTable(1), m.CheckAny(2), m.CheckAny(3))
	return m.Return(m.Arg(1))
}

func selectArgs(m *lua.Machine) int {
	n := m.NumArgs()
	if b := m.Arg(1).Bytes(); len(b) > 0 && b[0] == '#' {
		return m.Return(lua.Int(n - 1))
	}
	i := CheckInt32(m, 1)
	if i < 0 {
		i += n
	}
	if i < 1 {
		m.ArgError(1, "index out of range")
	}
	return max(n-i, 0)
}

func unpack(m *lua.Machine) int {
	t := m.CheckTable(1)
	from, to := OptInt32(m, 2, 1), OptInt32(m, 3, t.Len())
	n := max(to-from+1, 0)
	if n > 0 && !m.HasRoom(n) {
		m.Raisef("too many results to unpack")
	}
	m.Step(n)
	for i := from; i <= to; i++ {
		m.Push(t.GetInt(i))
	}
	return n
}

func toString(m *lua.Machine) int {
	v := m.CheckAny(1)
	if handler := m.Metafield(v, lua.String("__tostring")); !handler.IsNil() {
		return m.Return(m.Call(handler, v))
	}
	if v.Kind() != lua.KindString {
		s := v.String()
		m.Reserve(len(s))
		v = lua.String(s)
	}
	return m.Return(v)
}

func toNumber(m *lua.Machine) int {
	var f float64
	var ok bool
	if base := OptInt32(m, 2, 10); base == 10 {
		f, ok = m.ToNumber(m.CheckAny(1))
	} else {
		s := m.CheckString(1)
		if base < 2 || base > 36 {
			m.ArgError(2, "base out of range")
		}
		m.StepBytes(len(s))
		f, ok = parseUnsigned(number.Trim(s), base)
	}
	if !ok {
		return m.Return(lua.Value{})
	}
	return m.Return(lua.Number(f))
}

// parseUnsigned reads 64 bits. Too large a number saturates, and a negative one wraps.
func parseUnsigned(s string, base int) (float64, bool) {
	s, negative := strings.CutPrefix(s, "-")
	if !negative {
		s = strings.TrimPrefix(s, "+")
	}
	if base == 16 && len(s) > 2 && strings.EqualFold(s[:2], "0x") {
		s = s[2:]
	}
	n, err := strconv.ParseUint(s, base, 64)
	if negative && err == nil {
		n = -n
	}
	return float64(n), err == nil || errors.Is(err, strconv.ErrRange)
}

func loadString(m *lua.Machine) int {
	source := m.CheckString(1)
	return compile(m, m.OptString(2, source), source)
}

func load(m *lua.Machine) int {
	name, reader := m.OptString(2, "=(load)"), m.Check(1, lua.KindFunction)
	where := m.Where(1)
	_, err := m.PCall(m.NewFunction(func(m *lua.Machine) int {
		b := m.NewBuffer()
		for {
			piece := m.Call(reader)
			if piece.IsNil() || lua.RawEqual(piece, lua.String("")) {
				return m.Return(b.Finish())
			}
			if !b.AddText(piece) {
				m.Raise(m.NewString(where + "reader function must return a string"))
			}
		}
	}))
	if err != nil {
		return m.Return(lua.Value{}, err.Value)
	}
	return compile(m, name, m.Pushed(1)[0].String())
}

func compile(m *lua.Machine, name, source string) int {
	chunk, err := m.Compile(name, source)
	if err != nil {
		return m.Return(lua.Value{}, m.NewString(err.Error()))
	}
	return m.Return(m.Load(chunk))
}

// collector is collectgarbage. Go's collector is not a script's to tune, so the
// settings are only remembered, and a collection is a census.
type collector struct{ pause, stepMultiplier int }

func (c *collector) control(m *lua.Machine) int {
	result := 0
	switch option, setting := m.OptString(1, "collect"), OptInt32(m, 2, 0); option {
	case "count":
		return m.Return(lua.Number(float64(m.Allocated()) / 1024))
	case "step":
		m.Measure()
		return m.Return(lua.Bool(true))
	case "collect":
		m.Measure()
	case "setpause":
		result, c.pause = c.pause, setting
	case "setstepmul":
		result, c.stepMultiplier = c.stepMultiplier, setting
	case "stop", "restart":
	default:
		m.ArgError(1, "invalid option '"+option+"'")
	}
	return m.Return(lua.Int(result))
}
