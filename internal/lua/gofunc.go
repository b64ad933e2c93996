package lua

import "github.com/sorrel-db/sorrel/internal/lua/number"

// GoFunc is a function that Lua can call. It returns how many of the values that
// it pushed last are its results. Its arguments are numbered from 1.
type GoFunc func(m *Machine) int

// NewFunction returns fn as a value. The memory limit cannot see into a Go
// closure, so holds lists any Lua values that fn keeps alive.
func (m *Machine) NewFunction(fn GoFunc, holds ...Value) Value {
	m.Reserve(functionBytes + len(holds)*valueBytes)
	return object(KindFunction, &function{native: fn, upvalues: holds})
}

// Push adds values to the running GoFunc's stack, where they count as reachable.
func (m *Machine) Push(values ...Value) {
	top := m.top
	m.ensure(top + len(values))
	for i, v := range values {
		m.stack[top+i] = v
	}
	m.top = top + len(values)
}

// Return pushes values and returns their number, for a GoFunc to return in turn.
func (m *Machine) Return(values ...Value) int {
	if len(values) == 1 && m.top < m.high {
		m.stack[m.top] = values[0]
		m.top++
		return 1
	}
	m.Push(values...)
	return len(values)
}

// Pushed returns the last n values pushed. The slice is valid until the next
// push or call.
func (m *Machine) Pushed(n int) []Value { return m.stack[m.top-n : m.top] }

// Pop drops the last n values pushed.
func (m *Machine) Pop(n int) { m.top -= n }

// HasRoom reports whether n more values would stay within MaxGoValues.
func (m *Machine) HasRoom(n int) bool { return m.top-m.frame.base+n <= MaxGoValues }

// CheckRoom raises "stack overflow", with a remark, unless HasRoom(n).
func (m *Machine) CheckRoom(n int, remark string) {
	if !m.HasRoom(n) {
		m.overflow(remark)
	}
}

func (m *Machine) overflow(remark string) { m.Raisef("stack overflow (%s)", remark) }

// NumArgs returns the number of arguments.
func (m *Machine) NumArgs() int { return m.frame.args }

// Args returns all the arguments. The slice is for reading, while the GoFunc runs.
func (m *Machine) Args() []Value { return m.stack[m.frame.base : m.frame.base+m.frame.args] }

// Arg returns argument i, or nil if there are fewer.
func (m *Machine) Arg(i int) Value {
	if i > m.frame.args {
		return Value{}
	}
	return m.stack[m.frame.base+i-1]
}

// CheckAny returns argument i, which must be present.
func (m *Machine) CheckAny(i int) Value {
	if i > m.NumArgs() {
		m.ArgError(i, "value expected")
	}
	return m.Arg(i)
}

// Check returns argument i, which must be of the given kind.
func (m *Machine) Check(i int, kind Kind) Value {
	v := m.Arg(i)
	if v.Kind() != kind {
		m.TypeError(i, kind)
	}
	return v
}

// CheckTable returns argument i, which must be a table.
func (m *Machine) CheckTable(i int) *Table { return m.Check(i, KindTable).table() }

// CheckString returns argument i, which must be a string or a number.
func (m *Machine) CheckString(i int) string {
	s, ok := m.Arg(i).ToString()
	if !ok {
		m.TypeError(i, KindString)
	}
	return s
}

// CheckNumber returns argument i, which must be a number or a string that spells one.
func (m *Machine) CheckNumber(i int) float64 {
	v := m.Arg(i)
	if v.isNumber() {
		return v.float()
	}
	f, ok := m.ToNumber(v)
	if !ok {
		m.TypeError(i, KindNumber)
	}
	return f
}

// CheckInt is CheckNumber without the fraction; see number.Int.
func (m *Machine) CheckInt(i int) int { return int(number.Int(m.CheckNumber(i))) }

// OptInt is CheckInt for an argument that may be nil or absent.
func (m *Machine) OptInt(i, fallback int) int {
	if m.Arg(i).IsNil() {
		return fallback
	}
	return m.CheckInt(i)
}

// OptString is CheckString for an argument that may be nil or absent.
func (m *Machine) OptString(i int, fallback string) string {
	if m.Arg(i).IsNil() {
		return fallback
	}
	return m.CheckString(i)
}

// Iterators returns the functions that pairs and ipairs give. A for loop knows
// them, and runs them without a call.
func (m *Machine) Iterators() (next, ipairs Value) { return m.nextFunc, m.ipairsFunc }

func nextEntry(m *Machine) int {
	key, value := m.next(m.CheckTable(1), m.Arg(2))
	if key.IsNil() {
		return m.Return(key)
	}
	return m.Return(key, value)
}

func nextItem(m *Machine) int {
	i := m.CheckInt(2) + 1
	key, value := m.CheckTable(1).item(i)
	if key.IsNil() {
		return 0
	}
	return m.Return(key, value)
}

// item returns i and t[i], or two nils.
func (t *Table) item(i int) (key, value Value) {
	if value = t.GetInt(i); !value.IsNil() {
		key = Int(i)
	}
	return key, value
}
