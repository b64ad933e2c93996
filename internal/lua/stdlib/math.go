package stdlib

import (
	"math"
	"math/rand/v2"

	"github.com/sorrel-db/sorrel/internal/lua"
	"github.com/sorrel-db/sorrel/internal/lua/number"
)

const radiansPerDegree = math.Pi / 180

func openMath(m *lua.Machine) {
	var random generator
	m.AfterRun(func() { random.seeded = false })
	library := Register(m, "math", []Func{
		{"abs", unary(math.Abs)},
		{"acos", unary(math.Acos)},
		{"asin", unary(math.Asin)},
		{"atan2", binary(math.Atan2)},
		{"atan", unary(math.Atan)},
		{"ceil", unary(math.Ceil)},
		{"cosh", unary(math.Cosh)},
		{"cos", unary(math.Cos)},
		{"deg", unary(func(x float64) float64 { return x / radiansPerDegree })},
		{"exp", unary(math.Exp)},
		{"floor", floor},
		{"fmod", binary(fmod)},
		{"frexp", frexp},
		{"ldexp", ldexp},
		{"log10", unary(log10)},
		{"log", unary(math.Log)},
		{"max", extreme(func(x, best float64) bool { return x > best })},
		{"min", extreme(func(x, best float64) bool { return x < best })},
		{"modf", modf},
		{"pow", binary(number.Pow)},
		{"rad", unary(func(x float64) float64 { return x * radiansPerDegree })},
		{"random", random.draw},
		{"randomseed", func(m *lua.Machine) int { random.seed(CheckInt32(m, 1)); return 0 }},
		{"sinh", unary(math.Sinh)},
		{"sin", unary(math.Sin)},
		{"sqrt", unary(math.Sqrt)},
		{"tanh", unary(math.Tanh)},
		{"tan", unary(math.Tan)},
	})
	m.RawSet(library, lua.String("pi"), lua.Number(math.Pi))
	m.RawSet(library, lua.String("huge"), lua.Number(math.Inf(1)))
	m.RawSet(library, lua.String("mod"), library.Get(lua.String("fmod")))
}

func unary(f func(float64) float64) lua.GoFunc {
	return func(m *lua.Machine) int { return m.Return(lua.Number(f(m.CheckNumber(1)))) }
}

// floor is too common to pay for unary's indirect call.
func floor(m *lua.Machine) int { return m.Return(lua.Number(math.Floor(m.CheckNumber(1)))) }

func binary(f func(x, y float64) float64) lua.GoFunc {
	return func(m *lua.Machine) int {
		y := m.CheckNumber(2) // Redis complains of the second argument first
		return m.Return(lua.Number(f(m.CheckNumber(1), y)))
	}
}

func extreme(beats func(x, best float64) bool) lua.GoFunc {
	return func(m *lua.Machine) int {
		best := m.CheckNumber(1)
		for i := 2; i <= m.NumArgs(); i++ {
			if x := m.CheckNumber(i); beats(x, best) {
				best = x
			}
		}
		return m.Return(lua.Number(best))
	}
}

func fmod(x, y float64) float64 {
	if f := math.Mod(x, y); !math.IsNaN(f) {
		return f
	}
	return number.Invalid()
}

// log10 is exact for powers of ten, which math.Log10 is not.
func log10(x float64) float64 {
	f := math.Log10(x)
	if n := math.Round(f); math.Abs(n) <= 308 && math.Pow10(int(n)) == x {
		return n
	}
	return f
}

func frexp(m *lua.Machine) int {
	fraction, exponent := math.Frexp(m.CheckNumber(1))
	return m.Return(lua.Number(fraction), lua.Int(exponent))
}

func ldexp(m *lua.Machine) int {
	exponent := CheckInt32(m, 2)
	return m.Return(lua.Number(math.Ldexp(m.CheckNumber(1), exponent)))
}

func modf(m *lua.Machine) int {
	x := m.CheckNumber(1)
	whole, fraction := math.Modf(x)
	if math.IsInf(x, 0) {
		fraction = math.Copysign(0, x)
	}
	return m.Return(lua.Number(whole), lua.Number(fraction))
}

// generator is POSIX's lrand48, whose sequence Redis gives on every system.
// Unless a script seeds it, it starts anywhere: pooled machines must not repeat
// one another, nor follow a seed that another client's script chose.
type generator struct {
	state  uint64
	seeded bool // during this Run
}

func (g *generator) seed(n int) { *g = generator{uint64(uint32(n))<<16 | 0x330e, true} }

func (g *generator) next() uint64 {
	if !g.seeded {
		*g = generator{rand.Uint64(), true}
	}
	g.state = (g.state*0x5deece66d + 0xb) & (1<<48 - 1)
	return g.state >> 17
}

func (g *generator) draw(m *lua.Machine) int {
	fraction := float64(g.next()%math.MaxInt32) / math.MaxInt32
	low, n := 1, m.NumArgs()
	switch n {
	case 0:
		return m.Return(lua.Number(fraction))
	case 1:
	case 2:
		low = CheckInt32(m, 1)
	default:
		m.Raisef("wrong number of arguments")
	}
	high := CheckInt32(m, n)
	if low > high {
		m.ArgError(n, "interval is empty")
	}
	return m.Return(lua.Number(math.Floor(fraction*float64(high-low+1)) + float64(low)))
}
