package luastruct

import (
	"math"
	"math/bits"
	"strings"

	"github.com/sorrel-db/sorrel/internal/lua"
)

const (
	maxIntegerBytes  = 32
	naturalAlignment = 8
)

type fieldKind uint8

const (
	directive fieldKind = iota // it changes how later fields are laid out, or is a space
	unknown                    // a letter or digit that means nothing
	signed
	unsigned
	float
	padding
	counted    // a string of a given size, or for size 0 of any size
	terminated // a string that a zero byte ends
)

// field is one option of a format.
type field struct {
	kind   fieldKind
	option byte
	size   int
}

// format reads the first argument of a function, one option at a time.
type format struct {
	m         *lua.Machine
	rest      string
	bigEndian bool
	alignment int
}

func newFormat(m *lua.Machine) format {
	text := m.CheckString(1)
	m.StepBytes(len(text))
	text, _, _ = strings.Cut(text, "\x00")
	return format{m: m, rest: text, alignment: 1}
}

func (f *format) more() bool { return f.rest != "" }

func (f *format) next() field {
	f.m.Step(1)
	option := f.rest[0]
	f.rest = f.rest[1:]
	integer := signed
	if option < 'a' {
		integer = unsigned
	}
	switch option {
	case 'b', 'B':
		return field{integer, option, 1}
	case 'h', 'H':
		return field{integer, option, 2}
	case 'l', 'L', 'T':
		return field{integer, option, 8}
	case 'i', 'I':
		size := f.count(4)
		if size > maxIntegerBytes {
			f.m.Raisef("integral size %d is larger than limit of %d", size, maxIntegerBytes)
		}
		return field{integer, option, size}
	case 'f':
		return field{float, option, 4}
	case 'd':
		return field{float, option, 8}
	case 'x':
		return field{padding, option, 1}
	case 'c':
		return field{counted, option, f.count(1)}
	case 's':
		return field{terminated, option, 0}
	}
	if letter := option | 0x20; isDigit(option) || letter >= 'a' && letter <= 'z' {
		return field{unknown, option, 0}
	}
	return field{directive, option, 0}
}

// obey acts on an option that is not a value, or refuses it.
func (f *format) obey(option byte) {
	switch option {
	case ' ':
	case '<', '>':
		f.bigEndian = option == '>'
	case '!':
		if f.alignment = f.count(naturalAlignment); bits.OnesCount(uint(f.alignment)) != 1 {
			f.m.Raisef("alignment %d is not a power of 2", f.alignment)
		}
	default:
		f.m.ArgError(1, "invalid format option '"+string([]byte{option})+"'")
	}
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// count reads the number after an option, if there is one.
func (f *format) count(fallback int) int {
	if !f.more() || !isDigit(f.rest[0]) {
		return fallback
	}
	n := 0
	for ; f.more() && isDigit(f.rest[0]); f.rest = f.rest[1:] {
		f.m.Step(1)
		if n = n*10 + int(f.rest[0]-'0'); n > math.MaxInt32 {
			f.m.Raisef("integral size overflow")
		}
	}
	return n
}

// gap returns the bytes to skip before a field that would start at an offset.
func (f *format) gap(at int, fd field) int {
	if fd.size == 0 || fd.kind == counted {
		return 0
	}
	mask := min(fd.size, f.alignment) - 1
	return (mask + 1 - at&mask) & mask
}

// shift returns the place in a number, in bits, of byte i of a field.
func (f *format) shift(i int, fd field) int {
	if f.bigEndian {
		i = fd.size - 1 - i
	}
	return 8 * i
}
