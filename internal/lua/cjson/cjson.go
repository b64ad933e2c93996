// Package cjson is the Lua library of that name, which converts between values and JSON.
//
// Settings made on the global table last until the end of the Run: machines are
// pooled, so one that outlived its script would reach some later scripts, of any
// client, and not others. A table from cjson.new keeps its own for good.
//
// Tables in progress are kept on the machine's stack, where the memory limit sees
// them. So whatever the depth settings, lua.MaxGoValues bounds the nesting.
package cjson

import (
	"fmt"
	"math"
	"slices"

	"github.com/sorrel-db/sorrel/internal/lua"
	"github.com/sorrel-db/sorrel/internal/lua/stdlib"
)

const (
	defaultDepth = 1000
	fullDigits   = 14

	// roomPerLevel is the stack that a table needs for itself, a key and a value.
	roomPerLevel = 3

	// arrayMark is the field of a metatable that makes a table an array, even if empty.
	arrayMark = "__is_cjson_array"
)

func null() lua.Value { return lua.Userdata(0) }

// choice is the value of a setting that is not a number.
type choice int

const (
	off choice = iota
	on
	asNull
)

type settings struct {
	// An array is too sparse if it is longer than sparseSafe, and than sparseRatio
	// times its entries. Then it is an error, or with sparseAsObject an object.
	sparseAsObject          choice
	sparseRatio, sparseSafe int

	encodeDepth, decodeDepth     int
	encodeInvalid, decodeInvalid choice // numbers that JSON does not have
	digits                       int
	markArrays                   choice
	keepBuffer                   choice // a hint, which no result depends on
}

func defaults() settings {
	return settings{
		sparseRatio: 2, sparseSafe: 10, encodeDepth: defaultDepth, decodeDepth: defaultDepth,
		decodeInvalid: on, digits: fullDigits, keepBuffer: on,
	}
}

// Open adds the global table cjson to m.
func Open(m *lua.Machine) {
	s := defaults()
	m.AfterRun(func() { s = defaults() })
	m.RawSet(m.Globals(), lua.String("cjson"), s.library(m))
}

func (s *settings) library(m *lua.Machine) lua.Value {
	t := m.NewTable(0, 0)
	m.Push(t.Value())
	stdlib.SetFuncs(m, t, []stdlib.Func{
		{Name: "encode", Run: s.encode},
		{Name: "decode", Run: s.decode},
		{Name: "decode_array_with_array_mt", Run: setter(choose(&s.markArrays, on))},
		{Name: "encode_sparse_array", Run: setter(
			choose(&s.sparseAsObject, on), between(&s.sparseRatio, 0, math.MaxInt32), between(&s.sparseSafe, 0, math.MaxInt32))},
		{Name: "encode_max_depth", Run: setter(between(&s.encodeDepth, 1, math.MaxInt32))},
		{Name: "decode_max_depth", Run: setter(between(&s.decodeDepth, 1, math.MaxInt32))},
		{Name: "encode_number_precision", Run: setter(between(&s.digits, 1, fullDigits))},
		{Name: "encode_keep_buffer", Run: setter(choose(&s.keepBuffer, on))},
		{Name: "encode_invalid_numbers", Run: setter(choose(&s.encodeInvalid, asNull))},
		{Name: "decode_invalid_numbers", Run: setter(choose(&s.decodeInvalid, on))},
		{Name: "new", Run: func(m *lua.Machine) int { return m.Return(new(defaults()).library(m)) }},
	})
	m.RawSet(t, lua.String("null"), null())
	m.RawSet(t, lua.String("_NAME"), lua.String("cjson"))
	m.RawSet(t, lua.String("_VERSION"), lua.String("2.1.0"))
	m.Pop(1)
	return t.Value()
}

// option sets one setting from argument i, unless that is nil, and returns its value.
type option func(m *lua.Machine, i int) lua.Value

func setter(options ...option) lua.GoFunc {
	return func(m *lua.Machine) int {
		if m.NumArgs() > len(options) {
			m.ArgError(len(options)+1, "found too many arguments")
		}
		for i, apply := range options {
			m.Push(apply(m, i+1))
		}
		return len(options)
	}
}

func between(setting *int, least, most int) option {
	return func(m *lua.Machine, i int) lua.Value {
		n := stdlib.OptInt32(m, i, *setting)
		if n < least || n > most {
			m.ArgError(1, fmt.Sprintf("expected integer between %d and %d", least, most)) // Redis always blames the first
		}
		*setting = n
		return lua.Int(n)
	}
}

func choose(setting *choice, last choice) option {
	return func(m *lua.Machine, i int) lua.Value {
		names := []string{off: "off", on: "on", asNull: "null"}[:last+1]
		switch arg := m.Arg(i); {
		case arg.IsNil():
		case !arg.Truthy():
			*setting = off
		case arg.Kind() == lua.KindBool:
			*setting = on
		default:
			name := m.CheckString(i)
			if !slices.Contains(names, name) {
				m.ArgError(i, "invalid option '"+name+"'")
			}
			*setting = choice(slices.Index(names, name))
		}
		if *setting == asNull {
			return lua.String(names[asNull])
		}
		return lua.Bool(*setting == on)
	}
}

func checkOneArg(m *lua.Machine) {
	if m.NumArgs() != 1 {
		m.ArgError(1, "expected 1 argument")
	}
}
