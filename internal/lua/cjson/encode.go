package cjson

import (
	"math"
	"strconv"
	"strings"

	"github.com/sorrel-db/sorrel/internal/lua"
)

// The bytes that have a short escape, and the letters that stand for them.
const (
	escapedBytes  = "\"\\/\b\f\n\r\t"
	escapeLetters = `"\/bfnrt`
)

type encoder struct {
	*settings
	m   *lua.Machine
	out lua.Buffer
}

func (s *settings) encode(m *lua.Machine) int {
	checkOneArg(m)
	e := encoder{s, m, m.NewBuffer()}
	e.value(m.Arg(1), 0)
	return m.Return(e.out.Finish())
}

func (e *encoder) refuse(kind lua.Kind, reason string) {
	e.m.Raisef("Cannot serialise %s: %s", kind, reason)
}

func (e *encoder) value(v lua.Value, depth int) {
	switch kind := v.Kind(); {
	case kind == lua.KindString:
		e.text(v)
	case kind == lua.KindNumber:
		e.number(v)
	case kind == lua.KindTable:
		e.table(v.Table(), depth+1)
	case kind == lua.KindBool:
		e.out.Add(strconv.FormatBool(v.Truthy()))
	case v.IsNil() || v == null():
		e.out.Add("null")
	default:
		e.refuse(kind, "type not supported")
	}
}

func (e *encoder) number(v lua.Value) {
	switch f, _ := v.ToNumber(); {
	case !math.IsNaN(f) && !math.IsInf(f, 0):
		if e.digits == fullDigits {
			e.out.AddText(v)
		} else {
			e.out.Add(strconv.FormatFloat(f, 'g', e.digits, 64))
		}
	case e.encodeInvalid == off:
		e.refuse(lua.KindNumber, "must not be NaN or Inf")
	case e.encodeInvalid == asNull:
		e.out.Add("null")
	case math.IsNaN(f):
		e.out.Add("nan")
	default:
		e.out.AddText(v)
	}
}

// plainStart returns the start of s that needs no escape, up to scanBytes.
func plainStart(s string) string {
	const below64 uint64 = 1<<' ' - 1 | 1<<'"' | 1<<'/'
	s = s[:min(len(s), scanBytes)]
	for i := range len(s) {
		if c := s[i]; c < 64 && below64>>c&1 != 0 || c == '\\' || c == 0x7f {
			return s[:i]
		}
	}
	return s
}

func (e *encoder) text(v lua.Value) {
	s, _ := v.ToString()
	plain := plainStart(s)
	if len(plain) == len(s) {
		quoted := e.out.Extend(len(s) + 2)
		quoted[0], quoted[1+copy(quoted[1:], s)] = '"', '"'
		return
	}
	e.out.AddByte('"')
	for ; s != ""; plain = plainStart(s) {
		if plain == "" {
			e.escape(s[0])
			s = s[1:]
		} else {
			e.out.Add(plain)
			s = s[len(plain):]
		}
	}
	e.out.AddByte('"')
}

func (e *encoder) escape(c byte) {
	const hex = "0123456789abcdef"
	e.out.AddByte('\\')
	if i := strings.IndexByte(escapedBytes, c); i >= 0 {
		e.out.AddByte(escapeLetters[i])
		return
	}
	e.out.Add("u00")
	e.out.AddByte(hex[c>>4])
	e.out.AddByte(hex[c&15])
}

func (e *encoder) table(t *lua.Table, depth int) {
	if depth > e.encodeDepth || !e.m.HasRoom(roomPerLevel) {
		e.m.Raisef("Cannot serialise, excessive nesting (%d)", depth)
	}
	if n, ok := e.arrayLength(t); ok {
		e.array(t, n, depth)
	} else {
		e.object(t, depth)
	}
}

// arrayLength reports whether t is to be an array, and of what length.
func (e *encoder) arrayLength(t *lua.Table) (int, bool) {
	if meta := e.m.Metatable(t.Value()); meta != nil && e.m.Index(meta.Value(), lua.String(arrayMark)).Truthy() {
		return t.Len(), true
	}
	last, ok := e.m.LastIndex(t)
	if !ok || last == 0 {
		return 0, false
	}
	tooSparse := e.sparseRatio > 0 && last > e.sparseSafe && last > e.sparseRatio*e.m.Count(t)
	if tooSparse && e.sparseAsObject == off {
		e.refuse(lua.KindTable, "excessively sparse array")
	}
	return last, !tooSparse
}

func (e *encoder) array(t *lua.Table, n, depth int) {
	e.out.AddByte('[')
	for i := range n {
		if i > 0 {
			e.out.AddByte(',')
		}
		if v := t.GetInt(i + 1); v.Table() == nil {
			e.value(v, depth)
		} else {
			e.nested(depth, v)
		}
	}
	e.out.AddByte(']')
}

func (e *encoder) object(t *lua.Table, depth int) {
	e.out.AddByte('{')
	first := true
	for key, v, cursor := t.Entry(0); cursor != 0; key, v, cursor = t.Entry(cursor) {
		if !first {
			e.out.AddByte(',')
		}
		first = false
		switch key.Kind() {
		case lua.KindString:
			e.text(key)
		case lua.KindNumber:
			e.out.AddByte('"')
			e.number(key)
			e.out.AddByte('"')
		default:
			e.refuse(key.Kind(), "table key must be a number or string")
		}
		e.out.AddByte(':')
		if v.Table() == nil {
			e.value(v, depth)
		} else {
			e.nested(depth, key, v)
		}
	}
	e.out.AddByte('}')
}

// nested writes a table, the last of the values that stay on the stack meanwhile.
func (e *encoder) nested(depth int, held ...lua.Value) {
	e.m.Push(held...)
	e.value(held[len(held)-1], depth)
	e.m.Pop(len(held))
}
