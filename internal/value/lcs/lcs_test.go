package lcs

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// The answers are those of LCS in Redis 8.8.
func TestChoiceAmongEqualAnswers(t *testing.T) {
	for _, c := range []struct {
		a, b, want string
		matches    []Match
	}{
		{"", "a", "", nil},
		{"a", "", "", nil},
		{"ab", "cd", "", nil},
		{"ab", "ba", "b", []Match{{1, 0, 1}}},
		{"aaa", "a", "a", []Match{{2, 0, 1}}},
		{"ab", "abb", "ab", []Match{{1, 2, 1}, {0, 0, 1}}},
		{"abab", "baba", "bab", []Match{{1, 0, 3}}},
		{"the quick brown fox", "a quiet brown box", " qui brown ox", []Match{{17, 15, 2}, {9, 7, 7}, {3, 1, 4}}},
	} {
		a, b := []byte(c.a), []byte(c.b)
		assert.Equal(t, len(c.want), Length(a, b), "%+v", c)
		assert.Equal(t, "<>"+c.want, string(AppendSubsequence([]byte("<>"), a, b)), "%+v", c)
		assert.Equal(t, c.matches, AppendMatches(nil, a, b), "%+v", c)
	}
}

// model fills the whole table and returns the subsequence's offsets, last first.
func model(a, b []byte) (pairs [][2]int) {
	cells := make([][]int, len(a)+1)
	cells[0] = make([]int, len(b)+1)
	for i := range a {
		cells[i+1] = make([]int, len(b)+1)
		for j := range b {
			cells[i+1][j+1] = max(cells[i][j+1], cells[i+1][j])
			if a[i] == b[j] {
				cells[i+1][j+1] = cells[i][j] + 1
			}
		}
	}
	for i, j := len(a), len(b); i > 0 && j > 0; {
		switch {
		case a[i-1] == b[j-1]:
			i, j = i-1, j-1
			pairs = append(pairs, [2]int{i, j})
		case cells[i][j-1] == cells[i][j]:
			j--
		default:
			i--
		}
	}
	return pairs
}

func randomText(r *rand.Rand, n, alphabet int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = byte(r.IntN(alphabet))
	}
	return b
}

func TestAgainstModel(t *testing.T) {
	lengths := rapid.OneOf(rapid.IntRange(0, 700), rapid.SampledFrom([]int{63, 64, 65, 128, 129, 600, 4300}))
	alphabets := rapid.SampledFrom([]int{1, 2, 3, 20, 256})
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		a := randomText(r, lengths.Draw(t, "len a"), alphabets.Draw(t, "alphabet a"))
		b := randomText(r, min(lengths.Draw(t, "len b"), 1<<20/(len(a)+1)), alphabets.Draw(t, "alphabet b"))
		want := model(a, b)
		require.Equal(t, len(want), Length(a, b))

		text := make([]byte, len(want))
		for n, pair := range want {
			text[len(want)-1-n] = a[pair[0]]
		}
		require.Equal(t, text, AppendSubsequence([]byte{}, a, b))

		var got [][2]int
		for _, m := range AppendMatches(nil, a, b) {
			if len(got) > 0 {
				require.NotEqual(t, [2]int{m.A + m.Len, m.B + m.Len}, got[len(got)-1], "a stretch is split")
			}
			for n := m.Len - 1; n >= 0; n-- {
				got = append(got, [2]int{m.A + n, m.B + n})
			}
		}
		require.Equal(t, want, got)
	})
}

func TestMemory(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	short, long := randomText(r, 100, 26), randomText(r, 10000, 26)
	text, matches := make([]byte, 0, len(long)), make([]Match, 0, len(short))
	assert.Zero(t, testing.AllocsPerRun(5, func() {
		Length(short, long)
		Length(long, short)
		AppendSubsequence(text, short, short)
		AppendMatches(matches, short, short)
	}))

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	AppendSubsequence(text, long, long)
	runtime.ReadMemStats(&after)
	assert.Less(t, int(after.TotalAlloc-before.TotalAlloc), 400_000)
}

func BenchmarkLCS(b *testing.B) {
	for _, n := range []int{10, 100, 5000} {
		r := rand.New(rand.NewPCG(1, 0))
		x, y, dst := randomText(r, n, 4), randomText(r, n, 4), make([]byte, 0, n)
		b.Run(fmt.Sprint("Length/", n), func(b *testing.B) {
			for b.Loop() {
				Length(x, y)
			}
		})
		b.Run(fmt.Sprint("Subsequence/", n), func(b *testing.B) {
			for b.Loop() {
				AppendSubsequence(dst, x, y)
			}
		})
	}
}
