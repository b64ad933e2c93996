// Package luastruct is the Lua library struct, which converts between values and
// the bytes of C structures. On every processor the sizes, the default byte order
// and the results for numbers out of range are those of Redis on amd64.
package luastruct

import (
	"math"
	"strings"

	"github.com/sorrel-db/sorrel/internal/lua"
	"github.com/sorrel-db/sorrel/internal/lua/number"
	"github.com/sorrel-db/sorrel/internal/lua/stdlib"
)

// Open adds the global table struct to m.
func Open(m *lua.Machine) {
	stdlib.Register(m, "struct", []stdlib.Func{
		{Name: "pack", Run: pack},
		{Name: "unpack", Run: unpack},
		{Name: "size", Run: size},
	})
}

func size(m *lua.Machine) int {
	total := 0
	for f := newFormat(m); f.more(); {
		switch fd := f.next(); {
		case fd.kind == terminated:
			m.ArgError(1, "option 's' has no fixed size")
		case fd.kind == counted && fd.size == 0:
			m.ArgError(1, "option 'c0' has no fixed size")
		case fd.kind == directive:
			f.obey(fd.option)
		default:
			total += f.gap(total, fd) + fd.size
		}
	}
	return m.Return(lua.Int(total))
}

func pack(m *lua.Machine) int {
	f, out, arg := newFormat(m), m.NewBuffer(), 1
	nextArg := func(kind lua.Kind) int {
		if arg++; arg > m.NumArgs() {
			m.ArgError(arg, kind.String()+" expected, got nil")
		}
		return arg
	}
	for f.more() {
		fd := f.next()
		for range f.gap(out.Len(), fd) {
			out.AddByte(0)
		}
		switch fd.kind {
		case directive, unknown:
			f.obey(fd.option)
		case padding:
			out.AddByte(0)
		case terminated:
			out.Add(m.CheckString(nextArg(lua.KindString)))
			out.AddByte(0)
		case counted:
			s := m.CheckString(nextArg(lua.KindString))
			if len(s) < fd.size {
				m.ArgError(arg+1, "string too short") // Redis blames the next one
			}
			if fd.size > 0 {
				s = s[:fd.size]
			}
			out.Add(s)
		default:
			word := fd.toBits(m.CheckNumber(nextArg(lua.KindNumber)))
			for i := range fd.size {
				out.AddByte(byte(word >> f.shift(i, fd)))
			}
		}
	}
	return m.Return(out.Finish())
}

func unpack(m *lua.Machine) int {
	f, data, start := newFormat(m), m.CheckString(2), m.OptInt(3, 1)
	if start == 0 {
		m.ArgError(3, "offset must be 1 or greater")
	}
	at, results := start-1, 0
	take := func(n int) string {
		if at < 0 || n < 0 || n > len(data)-at {
			m.ArgError(2, "data string too short")
		}
		at += n
		return data[at-n : at]
	}
	for f.more() {
		fd := f.next()
		at += f.gap(at, fd)
		bytes := take(fd.size)
		m.CheckRoom(2, "too many results")
		switch fd.kind {
		case directive, unknown:
			f.obey(fd.option)
			continue
		case padding:
			continue
		case terminated:
			n := strings.IndexByte(data[at:], 0)
			if n < 0 {
				m.Raisef("unfinished string in data")
			}
			m.Push(m.NewString(take(n + 1)[:n]))
		case counted:
			if fd.size == 0 {
				bytes = take(popSize(m, results))
				results--
			}
			m.Push(m.NewString(bytes))
		default:
			var word uint64
			for i := range fd.size {
				word |= uint64(bytes[i]) << f.shift(i, fd)
			}
			m.Push(lua.Number(fd.fromBits(word)))
		}
		results++
	}
	m.Push(lua.Int(at + 1))
	return results + 1
}

// popSize takes back the last result, which is the size of the next.
func popSize(m *lua.Machine, results int) int {
	if results > 0 {
		if n, ok := m.ToNumber(m.Pushed(1)[0]); ok {
			m.Pop(1)
			return int(number.Uint(n))
		}
	}
	m.Raisef("format 'c0' needs a previous size")
	return 0
}

func (fd field) toBits(n float64) uint64 {
	switch {
	case fd.kind != float:
		return number.Uint(n)
	case fd.size == 4:
		return uint64(math.Float32bits(float32(n)))
	}
	return math.Float64bits(n)
}

func (fd field) fromBits(word uint64) float64 {
	switch {
	case fd.kind == unsigned:
		return float64(word)
	case fd.kind == signed:
		// Past 8 bytes, Redis looks for the sign in the size's remainder.
		if extension := ^uint64(0) << ((8*fd.size - 1) & 63); word&extension != 0 {
			word |= extension
		}
		return float64(int64(word))
	case fd.size == 4:
		return float64(math.Float32frombits(uint32(word)))
	}
	return math.Float64frombits(word)
}
