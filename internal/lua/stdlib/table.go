package stdlib

import "github.com/sorrel-db/sorrel/internal/lua"

func tableFuncs() []Func {
	return []Func{
		{"concat", concat},
		{"foreach", forEach},
		{"foreachi", forEachItem},
		{"getn", func(m *lua.Machine) int { return m.Return(lua.Int(m.CheckTable(1).Len())) }},
		{"maxn", maxIndex},
		{"insert", insert},
		{"remove", remove},
		{"setn", setLength},
		{"sort", sortTable},
	}
}

func concat(m *lua.Machine) int {
	separator, t := m.OptString(2, ""), m.CheckTable(1)
	from, to := OptInt32(m, 3, 1), OptInt32(m, 4, t.Len())
	b := m.NewBuffer()
	for i := from; i <= to; i++ {
		if v := t.GetInt(i); !b.AddText(v) {
			m.Raisef("invalid value (%s) at index %d in table for 'concat'", v.Kind(), i)
		}
		if i < to && separator != "" {
			b.Add(separator)
		}
	}
	return m.Return(b.Finish())
}

func forEach(m *lua.Machine) int {
	t, fn := m.CheckTable(1), m.Check(2, lua.KindFunction)
	for key, value, cursor := t.Entry(0); cursor != 0; key, value, cursor = t.Entry(cursor) {
		if result := m.Call(fn, key, value); !result.IsNil() {
			return m.Return(result)
		}
	}
	return 0
}

func forEachItem(m *lua.Machine) int {
	t, fn := m.CheckTable(1), m.Check(2, lua.KindFunction)
	for i := range t.Len() {
		if result := m.Call(fn, lua.Int(i+1), t.GetInt(i+1)); !result.IsNil() {
			return m.Return(result)
		}
	}
	return 0
}

func maxIndex(m *lua.Machine) int {
	t, largest := m.CheckTable(1), 0.0
	for key, _, cursor := t.Entry(0); cursor != 0; key, _, cursor = t.Entry(cursor) {
		m.Step(1)
		if key.Kind() == lua.KindNumber {
			f, _ := key.ToNumber()
			largest = max(largest, f)
		}
	}
	return m.Return(lua.Number(largest))
}

func insert(m *lua.Machine) int {
	t := m.CheckTable(1)
	at := t.Len() + 1
	switch end := at; m.NumArgs() {
	case 2:
	case 3:
		at = CheckInt32(m, 2)
		for i := end; i > at; i-- {
			m.Step(1)
			m.RawSet(t, lua.Int(i), t.GetInt(i-1))
		}
	default:
		m.Raisef("wrong number of arguments to 'insert'")
	}
	m.RawSet(t, lua.Int(at), m.Arg(m.NumArgs()))
	return 0
}

func remove(m *lua.Machine) int {
	t := m.CheckTable(1)
	last := t.Len()
	at := OptInt32(m, 2, last)
	if at < 1 || at > last {
		return 0
	}
	m.Push(t.GetInt(at))
	for i := at; i < last; i++ {
		m.Step(1)
		m.RawSet(t, lua.Int(i), t.GetInt(i+1))
	}
	m.RawSet(t, lua.Int(last), lua.Value{})
	return 1
}

func setLength(m *lua.Machine) int {
	m.CheckTable(1)
	m.Raisef("'setn' is obsolete")
	return 0
}
