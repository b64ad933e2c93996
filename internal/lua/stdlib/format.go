package stdlib

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/sorrel-db/sorrel/internal/lua"
	"github.com/sorrel-db/sorrel/internal/lua/number"
)

// directive is one conversion of string.format, with the meaning that C gives it.
type directive struct {
	flags     string
	width     int
	precision int // -1 if absent
	verb      byte
}

func format(m *lua.Machine) int {
	rest, b := m.CheckString(1), m.NewBuffer()
	for arg := 1; ; {
		literal, after, found := strings.Cut(rest, "%")
		b.Add(literal)
		if !found {
			return m.Return(b.Finish())
		}
		if rest, found = strings.CutPrefix(after, "%"); found {
			b.AddByte('%')
			continue
		}
		if arg++; arg > m.NumArgs() {
			m.ArgError(arg, "no value")
		}
		var d directive
		rest = d.parse(m, after)
		d.write(m, &b, arg)
	}
}

// parse reads the directive at the start of s, and returns what follows.
func (d *directive) parse(m *lua.Machine, s string) string {
	const flags = "-+ #0"
	rest := strings.TrimLeft(s, flags)
	if d.flags = s[:len(s)-len(rest)]; len(d.flags) > len(flags) {
		m.Raisef("invalid format (repeated flags)")
	}
	d.width, rest = twoDigits(m, rest)
	d.precision = -1
	if after, found := strings.CutPrefix(rest, "."); found {
		d.precision, rest = twoDigits(m, after)
	}
	if rest == "" {
		return ""
	}
	d.verb = rest[0]
	return rest[1:]
}

func twoDigits(m *lua.Machine, s string) (n int, rest string) {
	for i := 0; s != "" && isDigit(s[0]); i, s = i+1, s[1:] {
		if i == 2 {
			m.Raisef("invalid format (width or precision too long)")
		}
		n = n*10 + int(s[0]-'0')
	}
	return n, s
}

func (d *directive) has(flag byte) bool { return strings.IndexByte(d.flags, flag) >= 0 }

func (d *directive) write(m *lua.Machine, b *lua.Buffer, arg int) {
	switch d.verb {
	case 'c':
		b.Add(cString(d.pad("", string([]byte{byte(m.CheckInt(arg))}), false)))
	case 'd', 'i':
		n := int64(m.CheckInt(arg))
		magnitude := uint64(n)
		if n < 0 {
			magnitude = -magnitude
		}
		b.Add(d.integer(d.sign(n < 0), magnitude))
	case 'o', 'u', 'x', 'X':
		b.Add(d.integer("", unsigned(m.CheckNumber(arg))))
	case 'e', 'E', 'f', 'g', 'G':
		b.Add(d.float(m.CheckNumber(arg)))
	case 'q':
		quote(b, m.CheckString(arg))
	case 's':
		s := m.CheckString(arg)
		if d.precision >= 0 {
			s = cString(s[:min(len(s), d.precision)])
		} else if len(s) < 100 { // a longer one goes in whole
			s = cString(s)
		}
		b.Add(d.pad("", s, false))
	default:
		m.Raisef("invalid option '%%%s' to 'format'", cString(string([]byte{d.verb})))
	}
}

// unsigned converts as C does on amd64.
func unsigned(f float64) uint64 {
	if f >= 1<<63 {
		return uint64(number.Int(f-(1<<63))) ^ 1<<63
	}
	return uint64(number.Int(f))
}

func (d *directive) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case d.has('+'):
		return "+"
	case d.has(' '):
		return " "
	}
	return ""
}

// pad brings prefix and body up to the width. Any zeros go between them.
func (d *directive) pad(prefix, body string, zerosAllowed bool) string {
	switch gap := d.width - len(prefix) - len(body); {
	case gap <= 0:
		return prefix + body
	case d.has('-'):
		return prefix + body + strings.Repeat(" ", gap)
	case zerosAllowed && d.has('0'):
		return prefix + strings.Repeat("0", gap) + body
	default:
		return strings.Repeat(" ", gap) + prefix + body
	}
}

func (d *directive) inCase(s string) string {
	if d.verb < 'a' {
		return strings.ToUpper(s)
	}
	return s
}

func (d *directive) integer(prefix string, n uint64) string {
	base := 10
	switch d.verb {
	case 'o':
		base = 8
	case 'x', 'X':
		base = 16
	}
	digits := ""
	if n != 0 || d.precision != 0 {
		digits = strconv.FormatUint(n, base)
	}
	digits = strings.Repeat("0", max(d.precision-len(digits), 0)) + digits
	if d.has('#') && base == 16 && n != 0 {
		prefix = "0x"
	}
	if d.has('#') && base == 8 && !strings.HasPrefix(digits, "0") {
		digits = "0" + digits
	}
	return d.inCase(d.pad(prefix, digits, d.precision < 0))
}

func (d *directive) float(f float64) string {
	sign, verb, precision := d.sign(math.Signbit(f)), d.verb|0x20, d.precision
	f = math.Abs(f)
	if precision < 0 {
		precision = 6
	}
	if verb == 'g' {
		precision = max(precision, 1)
	}
	var digits string
	switch {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return d.inCase(d.pad(sign, lua.Number(f).String(), false))
	case d.has('#'):
		digits = fmt.Sprintf("%#.*"+string(rune(verb)), precision, f)
	default:
		digits = strconv.FormatFloat(f, verb, precision, 64)
	}
	return d.inCase(d.pad(sign, digits, true))
}

func quote(b *lua.Buffer, s string) {
	b.AddByte('"')
	for i := range len(s) {
		switch c := s[i]; c {
		case '"', '\\', '\n':
			b.AddByte('\\')
			b.AddByte(c)
		case '\r':
			b.Add(`\r`)
		case 0:
			b.Add(`\000`)
		default:
			b.AddByte(c)
		}
	}
	b.AddByte('"')
}
