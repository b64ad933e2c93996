// Package bit is the Lua library of that name: bitwise operations on numbers
// taken as 32-bit integers, with signed results.
package bit

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/sorrel-db/sorrel/internal/lua"
	"github.com/sorrel-db/sorrel/internal/lua/stdlib"
)

// Open adds the global table bit to m.
func Open(m *lua.Machine) {
	stdlib.Register(m, "bit", []stdlib.Func{
		{Name: "tobit", Run: unary(func(x uint32) uint32 { return x })},
		{Name: "bnot", Run: unary(func(x uint32) uint32 { return ^x })},
		{Name: "band", Run: fold(func(x, y uint32) uint32 { return x & y })},
		{Name: "bor", Run: fold(func(x, y uint32) uint32 { return x | y })},
		{Name: "bxor", Run: fold(func(x, y uint32) uint32 { return x ^ y })},
		{Name: "lshift", Run: shift(func(x uint32, n int) uint32 { return x << n })},
		{Name: "rshift", Run: shift(func(x uint32, n int) uint32 { return x >> n })},
		{Name: "arshift", Run: shift(func(x uint32, n int) uint32 { return uint32(int32(x) >> n) })},
		{Name: "rol", Run: shift(bits.RotateLeft32)},
		{Name: "ror", Run: shift(func(x uint32, n int) uint32 { return bits.RotateLeft32(x, -n) })},
		{Name: "bswap", Run: unary(bits.ReverseBytes32)},
		{Name: "tohex", Run: toHex},
	})
}

// operand returns argument i, rounded to even and taken modulo 2^32. The sum has
// its units in its last bit; past 2^51 it has not, and scripts get those bits too.
func operand(m *lua.Machine, i int) uint32 {
	return uint32(math.Float64bits(m.CheckNumber(i) + (1<<52 + 1<<51)))
}

func result(m *lua.Machine, x uint32) int { return m.Return(lua.Int(int(int32(x)))) }

func unary(op func(uint32) uint32) lua.GoFunc {
	return func(m *lua.Machine) int { return result(m, op(operand(m, 1))) }
}

func shift(op func(x uint32, n int) uint32) lua.GoFunc {
	return func(m *lua.Machine) int { return result(m, op(operand(m, 1), int(operand(m, 2)%32))) }
}

// fold reads the first argument and then the rest from the last, which decides
// the one that an error blames.
func fold(op func(x, y uint32) uint32) lua.GoFunc {
	return func(m *lua.Machine) int {
		x := operand(m, 1)
		for i := m.NumArgs(); i > 1; i-- {
			m.Step(1)
			x = op(x, operand(m, i))
		}
		return result(m, x)
	}
}

// toHex gives the last digits of a number, in upper case if their count is negative.
func toHex(m *lua.Machine) int {
	const all = 8
	x, digits, format := operand(m, 1), all, "%08x"
	if m.NumArgs() > 1 {
		digits = int(int32(operand(m, 2)))
	}
	if digits < 0 {
		digits, format = -digits, "%08X"
	}
	return m.Return(m.NewString(fmt.Sprintf(format, x)[all-min(digits, all):]))
}
