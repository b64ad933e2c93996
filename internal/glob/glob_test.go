package glob

import (
	"bytes"
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

type corner struct {
	pattern         string
	matches, misses []string
}

// The answers are those of KEYS in Redis 8.8.
var corners = []corner{
	{``, []string{""}, []string{"a"}},
	{`*`, []string{"", "a"}, nil},
	{`**`, []string{"a"}, []string{""}},
	{`a**`, []string{"a", "ab"}, []string{""}},
	{`?`, []string{"\x00", "\xff"}, []string{"", "é"}},
	{`a*a`, []string{"aa", "aba"}, []string{"a"}},
	{`*a?c*c`, []string{"aabcc"}, []string{"aabc"}},
	{`\`, []string{`\`}, []string{""}},
	{`a\*`, []string{"a*"}, []string{"ab", `a\`}},
	{`[`, nil, []string{"", "["}},
	{`[ab`, []string{"a", "b"}, []string{"[ab", "ab"}},
	{`[a*`, []string{"a", "*"}, []string{"ab"}},
	{`[]`, nil, []string{"", "]", "[]"}},
	{`[]a]`, nil, []string{"]", "a", "a]"}},
	{`[^]`, []string{"a", "]", "^"}, []string{""}},
	{`[^`, []string{"a", "^"}, []string{""}},
	{`[!a]`, []string{"!", "a"}, []string{"b"}},
	{`[c-a]`, []string{"a", "b", "c"}, []string{"-", "d"}},
	{`[a-]`, []string{"]", "^", "a"}, []string{"-", "b"}},
	{`[a-]b]`, []string{"_", "b"}, []string{"ab]"}},
	{`[a-`, []string{"a", "-"}, []string{"b"}},
	{`[-a]`, []string{"a", "-"}, []string{"0"}},
	{`[a-c-e]`, []string{"b", "-", "e"}, []string{"d"}},
	{`[\a-c]`, []string{"a", "-", "c"}, []string{"b"}},
	{`[Z-\]]`, []string{"[]", `\]`}, []string{"]"}},
	{`[\]]`, []string{"]"}, []string{`\]`}},
	{`[a\`, []string{"a", `\`}, []string{"b"}},
	{`[acegi]`, []string{"a", "i"}, []string{"b", "h"}},
	{"[a-\xf0]", []string{"\x00", "A", "\xf0", "\xff"}, []string{"b", "\x80"}},
	{"[\x00-\xff]", []string{"\x00", "\xff"}, []string{"a", "\xfe"}},
	{"[\x80-\x7f]", []string{"\x00", "a", "\xff"}, []string{""}},
	{strings.Repeat("*?", 1000) + "*", []string{strings.Repeat("a", 1001)}, nil},
	{strings.Repeat("*?", 1001), nil, []string{strings.Repeat("a", 1001)}},
}

// The answers are those of COMMAND LIST FILTERBY PATTERN in Redis 8.8.
var foldCorners = []corner{
	{`G\E[R-T]`, []string{"get"}, []string{"set"}},
	{`[^G]et`, []string{"set"}, []string{"get"}},
	{`[\G]et`, nil, []string{"get"}},
	{`[\g]et`, []string{"get"}, nil},
	{`[S-g]et`, nil, []string{"get", "set"}},
	{"[\xf0-h]et", nil, []string{"get", "set"}},
	{"[\xff-h]et", []string{"get"}, []string{"set"}},
}

func TestCorners(t *testing.T) {
	check := func(c corner, p *Pattern) {
		for _, s := range c.matches {
			assert.True(t, p.Match([]byte(s)), "%.40q on %.40q", c.pattern, s)
		}
		for _, s := range c.misses {
			assert.False(t, p.Match([]byte(s)), "%.40q on %.40q", c.pattern, s)
		}
	}
	for _, c := range corners {
		check(c, Compile([]byte(c.pattern)))
	}
	for _, c := range foldCorners {
		check(c, CompileFold([]byte(c.pattern)))
	}
}

func checkAgainstModel(t require.TestingT, pattern, s []byte) {
	require.Equal(t, modelMatch(pattern, s, false), Compile(pattern).Match(s), "%q on %q", pattern, s)
	require.Equal(t, modelMatch(pattern, s, true), CompileFold(pattern).Match(s), "%q on %q, folded", pattern, s)
}

func TestSegmentsAgainstModel(t *testing.T) {
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "ab", "A", "*", "*", "?", "[^a]", "[Aac]"}), 0, 8)
	subjects := rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom([]byte("aabA")), 0, 12), 30, 30)
	rapid.Check(t, func(t *rapid.T) {
		pattern := []byte(strings.Join(pieces.Draw(t, "pattern"), ""))
		for _, s := range subjects.Draw(t, "subjects") {
			checkAgainstModel(t, pattern, s)
		}
	})
}

func TestClassesAgainstModel(t *testing.T) {
	bodies := rapid.SliceOfN(rapid.SampledFrom([]byte("---^\\]aczAZ?@\x00\x7f\x80\xfe\xff")), 0, 10)
	rapid.Check(t, func(t *rapid.T) {
		pattern := append([]byte("["), bodies.Draw(t, "body")...)
		for c := range 256 {
			checkAgainstModel(t, pattern, []byte{byte(c)})
		}
	})
}

func FuzzMatch(f *testing.F) {
	for _, c := range append(foldCorners, corners...) {
		for _, s := range append(c.matches, c.misses...) {
			f.Add([]byte(c.pattern), []byte(s))
		}
	}
	f.Fuzz(func(t *testing.T, pattern, s []byte) {
		checkAgainstModel(t, pattern[:min(len(pattern), 200)], s[:min(len(s), 200)])
	})
}

func TestManyStarsDoNotBlowUp(t *testing.T) {
	p := Compile([]byte(strings.Repeat("a*", 900) + "b*"))
	s := bytes.Repeat([]byte("a"), 1<<20)
	require.False(t, p.Match(s))
	require.Less(t, p.Cost(len(s)), 2*len(s))
}

func TestCost(t *testing.T) {
	cost := func(pattern string, n int) int { return Compile([]byte(pattern)).Cost(n) }
	assert.Equal(t, 1, cost("[]", math.MaxInt32))
	assert.Equal(t, 1, cost("abc", 2))
	assert.Less(t, cost("user:*:?", 1<<30), 10, "anchored ends do not depend on the subject")
	assert.GreaterOrEqual(t, cost("*"+strings.Repeat("[ab]", 100)+"*", 1099), 100*1000)
	assert.Equal(t, math.MaxInt32, cost("*???*", math.MaxInt))
}

func TestCompileMemoryIsProportional(t *testing.T) {
	for _, piece := range []string{"a", "?", "[ac]", "[ace]", "*a"} {
		pattern := bytes.Repeat([]byte(piece), 1<<18)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		CompileFold(pattern)
		runtime.ReadMemStats(&after)
		assert.Less(t, int(after.TotalAlloc-before.TotalAlloc), 15*len(pattern), piece)
	}
}

var typicalPatterns = []string{"*", "user:*", "*:token", "*session*", "user:*:sess?on:[0-9a-f]*n", "*[x-z]?q*"}

const typicalKey = "user:1234567:session:0f3a9c2e77d1:token"

func TestMatchDoesNotAllocate(t *testing.T) {
	key := []byte(typicalKey)
	for _, pattern := range typicalPatterns {
		p := Compile([]byte(pattern))
		assert.Zero(t, testing.AllocsPerRun(10, func() { p.Match(key) }), pattern)
	}
}

func BenchmarkMatch(b *testing.B) {
	for _, pattern := range typicalPatterns {
		b.Run(pattern, func(b *testing.B) {
			p, key := Compile([]byte(pattern)), []byte(typicalKey)
			for b.Loop() {
				p.Match(key)
			}
		})
	}
}
