package stdlib

import (
	"math"
	"strings"

	"github.com/sorrel-db/sorrel/internal/lua"
	"github.com/sorrel-db/sorrel/internal/lua/pattern"
)

func openString(m *lua.Machine) {
	searches := &searcher{m, pattern.NewMatcher(m)}
	library := Register(m, "string", []Func{
		{"byte", codes},
		{"char", fromCodes},
		{"dump", dump},
		{"find", searches.find},
		{"format", format},
		{"gfind", searches.gmatch},
		{"gmatch", searches.gmatch},
		{"gsub", searches.gsub},
		{"len", func(m *lua.Machine) int { return m.Return(lua.Int(len(m.CheckString(1)))) }},
		{"lower", swapCase('A')},
		{"match", searches.match},
		{"rep", repeat},
		{"reverse", reverse},
		{"sub", substring},
		{"upper", swapCase('a')},
	})
	meta := m.NewTable(0, 1)
	m.RawSet(meta, lua.String("__index"), library.Value())
	m.SetStringMetatable(meta)
}

// cString cuts s at a zero byte, as Lua 5.1 does to patterns and some messages.
func cString(s string) string {
	s, _, _ = strings.Cut(s, "\x00")
	return s
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// position resolves one that may count from the end of s. The result is not negative.
func position(s string, i int) int {
	if i < 0 {
		return max(i+len(s)+1, 0)
	}
	return i
}

// span returns the bytes of s between two positions, both included.
func span(s string, from, to int) string {
	from, to = max(position(s, from), 1), min(position(s, to), len(s))
	if from > to {
		return ""
	}
	return s[from-1 : to]
}

func substring(m *lua.Machine) int {
	return m.Return(m.NewString(span(m.CheckString(1), m.CheckInt(2), m.OptInt(3, -1))))
}

func codes(m *lua.Machine) int {
	s, from := m.CheckString(1), m.OptInt(2, 1)
	s = span(s, from, m.OptInt(3, from))
	m.CheckRoom(len(s), "string slice too long")
	m.Step(len(s))
	for i := range len(s) {
		m.Push(lua.Int(int(s[i])))
	}
	return len(s)
}

func fromCodes(m *lua.Machine) int {
	b := m.NewBuffer()
	for i := 1; i <= m.NumArgs(); i++ {
		code := CheckInt32(m, i)
		if code < 0 || code > math.MaxUint8 {
			m.ArgError(i, "invalid value")
		}
		b.AddByte(byte(code))
	}
	return m.Return(b.Finish())
}

// swapCase changes the case of the 26 letters that start at a.
func swapCase(a byte) lua.GoFunc {
	return func(m *lua.Machine) int {
		s, b := m.CheckString(1), m.NewBuffer()
		b.Grow(len(s))
		for i := range len(s) {
			c := s[i]
			if c-a < 26 {
				c ^= 0x20
			}
			b.AddByte(c)
		}
		return m.Return(b.Finish())
	}
}

func reverse(m *lua.Machine) int {
	s, b := m.CheckString(1), m.NewBuffer()
	b.Grow(len(s))
	for i := len(s) - 1; i >= 0; i-- {
		b.AddByte(s[i])
	}
	return m.Return(b.Finish())
}

func repeat(m *lua.Machine) int {
	const blockBytes = 4 << 10
	s, count := m.CheckString(1), max(CheckInt32(m, 2), 0)
	b, left := m.NewBuffer(), len(s)*count
	b.Grow(left)
	if left > blockBytes && len(s) < blockBytes {
		s = strings.Repeat(s, blockBytes/len(s))
	}
	for ; left > 0; left -= len(s) {
		b.Add(s[:min(left, len(s))])
	}
	return m.Return(b.Finish())
}

func dump(m *lua.Machine) int {
	code, ok := m.Dump(m.Check(1, lua.KindFunction))
	if !ok {
		m.Raisef("unable to dump given function")
	}
	return m.Return(code)
}
