package num

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func mustParse(t require.TestingT, s string) Extended {
	x, ok := ParseExtended([]byte(s))
	require.True(t, ok, "%.60q", s)
	return x
}

// The answers are those of SET and INCRBYFLOAT in Redis 8.8 on x86-64.
var sums = []struct{ x, y, want string }{
	{"3.5", "0.2", "3.7"},
	{"0.1", "0.2", "0.3"},
	{"1000", "0.1", "1000.09999999999999998"},
	{"7.25e2", "1.5E+1", "740"},
	{"+.5", "5.", "5.5"},
	{"0X.8", "0x1.p1", "2.5"},
	{"0x1e2", "0x1P-2", "482.25"},
	{"-0", "-0", "0"},
	{"0", "-1e-30", "0"},
	{"1", "-1e-18", "1"},
	{"0", "0x1p-18", "0.00000381469726562"},
	{"0", "0x3p-18", "0.00001144409179688"},
	{"0", "1e30", "1000000000000000000024696061952"},
	{"18446744073709551615", "1", "18446744073709551616"},
	{"18446744073709551616", "1", "18446744073709551616"},
	{"18446744073709551618", "1", "18446744073709551620"},
	{"-18446744073709551616", "0.50000000000000000006", "-18446744073709551615"},
	{"1.18973149535723176502e4932", "-0xffffffffffffffffp16320", "0"},
	{"1.9e-4951", "0x1p-16445", "0"},
	{"0x1.00000000000000000001p-16446", "1", "1"},
	{"0e999999999999999999999", "0x0p99999999999", "0"},
	{strings.Repeat("0", 5118) + "1", "1", "2"},
}

// Redis 8.8 says that these are not valid floats.
var refused = []string{
	"", " 1", "1 ", "\t1", "1\x00", ".", "-", "+-1", "-.e1", "1..", "1e", "1e+", "1e1.0", "1p2", "1_0", "1,5",
	"0x", "0x.", "0x1p", "0xp1", "infin", "nan", "-NaN", "nan(1)",
	"1e4933", "1.18973149535723176508e4932", "0x1p16384", "1e99999999999999999999",
	"1.8e-4951", "0x1p-16446", "1e-99999999999999999999", strings.Repeat("0", 5119) + "1",
}

func TestSums(t *testing.T) {
	for _, c := range sums {
		got := mustParse(t, c.x).Add(mustParse(t, c.y)).Append([]byte("="))
		assert.Equal(t, "="+c.want, string(got), "%.40s + %s", c.x, c.y)
	}
}

func TestRefusedFloats(t *testing.T) {
	for _, s := range refused {
		_, ok := ParseExtended([]byte(s))
		assert.False(t, ok, "%.40q", s)
	}
}

func TestLimitsAndSpecialValues(t *testing.T) {
	inf, top := mustParse(t, "+INF"), MaxExtended()
	nan := inf.Sub(inf)
	assert.True(t, nan.IsNaN())
	assert.True(t, inf.Add(nan).IsNaN())
	assert.Equal(t, inf, inf.Add(inf))
	assert.Equal(t, inf, inf.Sub(top))
	assert.Equal(t, top, top.Add(mustParse(t, "0x.fp16319")))
	assert.Equal(t, inf, top.Add(mustParse(t, "0x1p16319")))
	assert.Len(t, top.Neg().Append(nil), 4934)
	assert.Equal(t, "nan-infinf", string(inf.Append(inf.Neg().Append(nan.Append(nil)))))

	ascending := []Extended{nan, mustParse(t, "-Infinity"), top.Neg(), {}, mustParse(t, "0x1p-16445"), top, inf}
	for i, x := range ascending {
		for j, y := range ascending {
			assert.Equal(t, max(-1, min(i-j, 1)), x.Cmp(y), "%d against %d", i, j)
		}
	}
}

// exact returns the value of a finite x, set to round as Extended does.
func exact(x Extended) *big.Float {
	f := new(big.Float).SetUint64(x.mant)
	if x.neg {
		f.Neg(f)
	}
	return f.SetMantExp(f, int(x.exp))
}

// finite draws numbers near enough to each other to overlap, tie and cancel.
func finite() *rapid.Generator[Extended] {
	return rapid.Custom(func(t *rapid.T) Extended {
		mant := rapid.Uint64().Draw(t, "mant") ^ rapid.SampledFrom([]uint64{0, 1 << 63, 1<<64 - 1}).Draw(t, "flip")
		return nearest(rapid.Bool().Draw(t, "neg"), uint128{lo: mant}, rapid.IntRange(-80, 80).Draw(t, "exp")-60)
	})
}

func TestArithmeticAgainstBigFloat(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		xs := rapid.SliceOfN(finite(), 10, 10).Draw(t, "xs")
		for _, x := range xs {
			want := strings.TrimSuffix(strings.TrimRight(exact(x).Text('f', 17), "0"), ".")
			if want == "-0" {
				want = "0"
			}
			require.Equal(t, want, string(x.Append(nil)))
			for _, y := range xs {
				require.Equal(t, exact(x).Cmp(exact(y)), x.Cmp(y))
				require.Zero(t, new(big.Float).Add(exact(x), exact(y)).Cmp(exact(x.Add(y))))
				require.Zero(t, new(big.Float).Sub(exact(x), exact(y)).Cmp(exact(x.Sub(y))))
			}
		}
	})
}

var floatSyntax = regexp.MustCompile(
	`^(?i)[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?(\d+))?|0x(?:[\da-f]+\.?[\da-f]*|\.[\da-f]+)(?:p[-+]?(\d+))?|(inf|infinity))$`)

// checkParseExtended compares with exact fractions, and the two conversions with each other.
func checkParseExtended(t require.TestingT, s string) {
	got, ok := ParseExtended([]byte(s))
	parts := floatSyntax.FindStringSubmatch(s)
	switch {
	case parts == nil || len(s) > maxExtendedLen:
		require.False(t, ok, s)
		return
	case parts[3] != "":
		require.True(t, ok && got.IsInf(), s)
		return
	case len(parts[1]+parts[2]) > 5:
		return // too slow to work out exactly
	}
	rat, _ := new(big.Rat).SetString(s)
	want := new(big.Float).SetPrec(64).SetRat(rat)
	if want.MantExp(nil) < minExp+64 {
		want = roundSubnormal(rat)
	}
	require.Equal(t, want.MantExp(nil) <= maxExp+64 && want.Sign() == rat.Sign(), ok, s)
	if ok {
		require.Zero(t, want.Cmp(exact(got)), s)
	}
	if n := new(numeral); n.scan([]byte(s)) && n.significant > 0 {
		if small, ok := n.convertSmall(); ok {
			require.Equal(t, n.convertBig(), small, s)
		}
	}
}

// roundSubnormal adds a number whose last place is the smallest subnormal, and takes it away again.
func roundSubnormal(x *big.Rat) *big.Float {
	bias := new(big.Float).SetMantExp(big.NewFloat(float64(x.Sign())), minExp+63)
	sum, _ := bias.Rat(nil)
	f := new(big.Float).SetPrec(64).SetRat(sum.Add(sum, x))
	return f.Sub(f, bias)
}

func TestParseAgainstBigRat(t *testing.T) {
	texts := rapid.OneOf(
		rapid.StringMatching(`[0-9]{0,22}\.?[0-9]{0,22}(e-?[0-3]?[0-9])?`),
		rapid.StringMatching(`-?[0-9]\.[0-9]{0,45}e-?49[2-5][0-9]`),
		rapid.StringMatching(`0x[08f]{0,18}\.[018f]{0,18}p(-?[0-9]|163[0-9]{2}|-164[0-9]{2})`),
		rapid.StringMatching(`[-+.01expinf ]{0,6}`),
		rapid.Custom(func(t *rapid.T) string { // on or just past a tie
			tie := exact(Extended{mant: rapid.Uint64Min(1<<63).Draw(t, "mant")}).SetPrec(65)
			tie.SetMantExp(tie.Add(tie, big.NewFloat(0.5)), -rapid.IntRange(0, 9).Draw(t, "shift"))
			return fmt.Sprintf("%.10f%s", tie, rapid.StringMatching(`0{0,30}1?`).Draw(t, "excess"))
		}),
	)
	rapid.Check(t, func(t *rapid.T) {
		for _, s := range rapid.SliceOfN(texts, 10, 10).Draw(t, "texts") {
			checkParseExtended(t, s)
		}
	})
}

func FuzzParseExtended(f *testing.F) {
	for _, s := range refused {
		f.Add(s)
	}
	for _, c := range sums {
		f.Add(c.x)
		f.Add(c.y)
	}
	f.Fuzz(func(t *testing.T, s string) { checkParseExtended(t, s) })
}

func increment(dst, stored, delta []byte) []byte {
	x, _ := ParseExtended(stored)
	y, _ := ParseExtended(delta)
	return x.Add(y).Append(dst)
}

func TestEverydayIncrementDoesNotAllocate(t *testing.T) {
	dst, stored, delta := make([]byte, 0, 64), []byte("1000.09999999999999998"), []byte("-2.5e-3")
	require.Zero(t, testing.AllocsPerRun(10, func() { dst = increment(dst[:0], stored, delta) }))
	require.Equal(t, "1000.09749999999999998", string(dst))
}

func BenchmarkIncrement(b *testing.B) {
	for _, s := range []string{"10.5", "1000.09999999999999998", "1e300", "1e4900", "1e-4900"} {
		b.Run(s, func(b *testing.B) {
			dst, stored, delta := make([]byte, 0, 5000), []byte(s), []byte("0.1")
			for b.Loop() {
				increment(dst, stored, delta)
			}
		})
	}
}
