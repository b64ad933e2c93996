package lua

import (
	"strings"

	"github.com/sorrel-db/sorrel/internal/lua/syntax"
)

// Scripts see which metamethods an operator tries, and in what order. Section 2.8
// of the Lua 5.1 manual defines both.

// The names of metamethods, hashed once and never changed.
var (
	eventIndex    = Key("__index")
	eventNewIndex = Key("__newindex")
	eventCall     = Key("__call")
	eventConcat   = Key("__concat")
	eventEq       = Key("__eq")
	eventLt       = Key("__lt")
	eventLe       = Key("__le")

	arithmeticEvents = [...]Value{
		syntax.Add: Key("__add"), syntax.Sub: Key("__sub"), syntax.Mul: Key("__mul"), syntax.Div: Key("__div"),
		syntax.Mod: Key("__mod"), syntax.Pow: Key("__pow"), syntax.Neg: Key("__unm"),
	}
)

// maxDelegation bounds a chain of __index or __newindex tables.
const maxDelegation = 100

// Metatable returns the metatable of v, or nil.
func (m *Machine) Metatable(v Value) *Table {
	switch {
	case v.isTable():
		return v.table().meta
	case v.isString():
		return m.stringMeta
	}
	return nil
}

// Metafield returns a field of the metatable of v, or nil.
func (m *Machine) Metafield(v, name Value) Value {
	if meta := m.Metatable(v); meta != nil {
		return meta.Get(name)
	}
	return Value{}
}

// Index returns v[key], with metamethods.
func (m *Machine) Index(v, key Value) Value { return m.index(v, key, noRegister) }

// index is Index for a value that errors name by its register.
func (m *Machine) index(v, key Value, register int) Value {
	m.StepText(key)
	key = key.asKey()
	for range maxDelegation {
		if v.isTable() {
			if found := v.table().Get(key); !found.IsNil() || v.table().meta == nil {
				return found
			}
		}
		handler := m.Metafield(v, eventIndex)
		switch {
		case handler.isFunction():
			return m.Call(handler, v, key)
		case !handler.IsNil():
			v, register = handler, noRegister
		case v.isTable():
			return Value{}
		default:
			m.operandFault("index", v, register)
		}
	}
	m.fault("loop in gettable")
	return Value{}
}

func (m *Machine) setIndex(v, key, value Value, register int) {
	m.StepText(key)
	if v.isTable() && v.table().meta == nil {
		m.RawSet(v.table(), key, value)
		return
	}
	key = key.asKey()
	for range maxDelegation {
		handler := m.Metafield(v, eventNewIndex)
		if v.isTable() {
			m.checkWritable(v.table())
			if slot := m.place(v.table(), key); handler.IsNil() || !slot.IsNil() {
				*slot = value
				return
			}
		}
		switch {
		case handler.isFunction():
			m.Call(handler, v, key, value)
			return
		case handler.IsNil():
			m.operandFault("index", v, register)
		}
		v, register = handler, noRegister
	}
	m.fault("loop in settable")
}

// StepText counts the work of hashing, comparing or parsing v.
func (m *Machine) StepText(v Value) {
	if v.isString() {
		m.StepBytes(len(v.str()))
	}
}

// ToNumber is Value.ToNumber, counting the work.
func (m *Machine) ToNumber(v Value) (float64, bool) {
	if v.isNumber() {
		return v.float(), true
	}
	m.StepText(v)
	return v.ToNumber()
}

// eitherHandler returns the metamethod of a, or failing that of b.
func (m *Machine) eitherHandler(a, b, event Value) Value {
	if handler := m.Metafield(a, event); !handler.IsNil() {
		return handler
	}
	return m.Metafield(b, event)
}

func (m *Machine) arithmetic(op syntax.Op, a, b Value, in *instruction) Value {
	x, aIsNumber := m.ToNumber(a)
	y, bIsNumber := m.ToNumber(b)
	if aIsNumber && bIsNumber {
		return Number(op.Apply(x, y))
	}
	handler := m.eitherHandler(a, b, arithmeticEvents[op])
	if handler.IsNil() {
		culprit, register := a, in.b
		if aIsNumber {
			culprit, register = b, in.c
		}
		m.operandFault("perform arithmetic on", culprit, int(register))
	}
	return m.Call(handler, a, b)
}

// compareBy calls the metamethod for a comparison, if a and b share one.
func (m *Machine) compareBy(event, a, b Value) (result, ok bool) {
	handler := m.Metafield(a, event)
	if handler.IsNil() || a.Kind() != b.Kind() || !RawEqual(handler, m.Metafield(b, event)) {
		return false, false
	}
	return m.Call(handler, a, b).Truthy(), true
}

func (m *Machine) equal(a, b Value) bool {
	m.StepText(a)
	if same := RawEqual(a, b); same || !a.isTable() {
		return same
	}
	result, _ := m.compareBy(eventEq, a, b)
	return result
}

// Less returns a < b, with metamethods. Strings compare byte by byte.
func (m *Machine) Less(a, b Value) bool {
	switch {
	case a.isNumber() && b.isNumber():
		return a.float() < b.float()
	case a.isString() && b.isString():
		m.StepText(a)
		return a.str() < b.str()
	}
	result, ok := m.compareBy(eventLt, a, b)
	if !ok {
		m.orderFault(a, b)
	}
	return result
}

// lessOrEqual returns a <= b, when they are not both numbers.
func (m *Machine) lessOrEqual(a, b Value) bool {
	if a.isString() && b.isString() {
		m.StepText(a)
		return strings.Compare(a.str(), b.str()) <= 0
	}
	if result, ok := m.compareBy(eventLe, a, b); ok {
		return result
	}
	greater, ok := m.compareBy(eventLt, b, a)
	if !ok {
		m.orderFault(a, b)
	}
	return !greater
}

func (v Value) isText() bool { return v.isNumber() || v.isString() }

// concat joins the registers from first to last, working from the right.
func (m *Machine) concat(first, last int) Value {
	for last > first {
		r := m.window()
		a, b := r[last-1], r[last]
		if a.isText() && b.isText() {
			start := last - 1
			for start > first && r[start-1].isText() {
				start--
			}
			r[start], last = m.join(r[start:last+1]), start
			continue
		}
		handler := m.eitherHandler(a, b, eventConcat)
		if handler.IsNil() {
			if !a.isText() {
				last--
			}
			m.operandFault("concatenate", r[last], last)
		}
		joined := m.Call(handler, a, b)
		last--
		m.window()[last] = joined
	}
	return m.window()[first]
}

func (m *Machine) join(parts []Value) Value {
	size := 0
	for _, part := range parts {
		if part.isNumber() {
			size += maxNumberText
		} else {
			size += len(part.str())
		}
	}
	b := m.NewBuffer()
	b.Grow(size)
	for _, part := range parts {
		b.AddText(part)
	}
	return b.Finish()
}
