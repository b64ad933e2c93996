package bitmap

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// bitmaps draws strings of noise, or of long runs with a few bits flipped.
func bitmaps(maxLen int) *rapid.Generator[[]byte] {
	return rapid.Custom(func(t *rapid.T) []byte {
		n := rapid.IntRange(0, maxLen).Draw(t, "len")
		if rapid.Bool().Draw(t, "long") {
			n = maxLen - n
		}
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		b := bytes.Repeat([]byte{byte(-r.IntN(2))}, n)
		for range min(n, []int{0, 2, n}[r.IntN(3)]) * 3 {
			b[r.IntN(n)] ^= 1 << r.IntN(8)
		}
		return b
	})
}

func TestBitOrder(t *testing.T) {
	b := make([]byte, 2)
	require.False(t, Set(b, 0, true))
	require.False(t, Set(b, 14, true))
	require.True(t, Set(b, 14, true))
	require.Equal(t, []byte{0x80, 0x02}, b)
	require.True(t, Set(b, 0, false))
	require.Equal(t, []byte{0x00, 0x02}, b)
	require.True(t, Get(b, 14))
	require.False(t, Get(b, 1<<63))
}

func TestCountAndFirstAgainstModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := bitmaps(700).Draw(t, "b")
		size := uint64(len(b)) * 8
		start := rapid.Uint64Range(0, size+9).Draw(t, "start")
		for _, end := range []uint64{0, start, start + 1, start + 5, rapid.Uint64Range(0, size).Draw(t, "end"), 1<<64 - 1} {
			offsets := map[bool][]uint64{}
			for i := start; i < min(end, size); i++ {
				offsets[Get(b, i)] = append(offsets[Get(b, i)], i)
			}
			require.EqualValues(t, len(offsets[true]), Count(b, start, end))
			for _, bit := range []bool{false, true} {
				got, found := First(b, bit, start, end)
				require.Equal(t, len(offsets[bit]) > 0, found)
				if found {
					require.Equal(t, offsets[bit][0], got)
				}
			}
		}
	})
}

func TestCountAndFirstAcrossChunks(t *testing.T) {
	b := make([]byte, 1<<20+77)
	size := uint64(len(b)) * 8
	for _, at := range []uint64{size - 1, 1<<22 + 8, 1<<21 + 8, 1<<21 + 7} {
		before := Count(b, 0, size)
		Set(b, at, true)
		got, _ := First(b, true, 0, size)
		require.Equal(t, at, got)
		require.Equal(t, before+1, Count(b, 0, size))
	}
}

// modelBit gives a bit of the result from the first source's, and how many of the others are set.
func modelBit(op Op, first bool, set, others int) bool {
	total := set
	if first {
		total++
	}
	return [...]bool{
		And: total == others+1, Or: total > 0, Xor: total%2 == 1, Not: !first,
		Diff: first && set == 0, Diff1: !first && set > 0, AndOr: first && set > 0, One: total == 1,
	}[op]
}

func TestCombineAgainstModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		maxLen := rapid.SampledFrom([]int{40, 300, 2*blockSize + 200}).Draw(t, "maxLen")
		sources := rapid.SliceOfN(bitmaps(maxLen), 1, 7).Draw(t, "sources")
		untouched := bytes.Join(sources, nil)
		for op := And; op <= One; op++ {
			want := make([]byte, maxLen)
			for i := range uint64(maxLen) * 8 {
				set := 0
				for _, s := range sources[1:] {
					if Get(s, i) {
						set++
					}
				}
				Set(want, i, modelBit(op, Get(sources[0], i), set, len(sources)-1))
			}
			got := bytes.Repeat([]byte{0xa5}, maxLen)
			Combine(op, got, sources)
			require.Equal(t, want, got, "op %d", op)
		}
		require.Equal(t, untouched, bytes.Join(sources, nil))
	})
}

// With the tests above, this covers whichever twin the processor does not use.
func TestKernelsMatchPortableTwins(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := bitmaps(700).Draw(t, "a"), bitmaps(700).Draw(t, "b")
		require.Equal(t, countOnesPortable(a), countOnes(a))
		require.Equal(t, runLengthPortable(a, 0), runLength(a, 0))
		require.Equal(t, runLengthPortable(a, 0xff), runLength(a, 0xff))
		n := min(len(a), len(b))
		a, b = a[len(a)-n:], b[len(b)-n:]
		for g := gateAnd; g <= gateNand; g++ {
			want, got := make([]byte, n), make([]byte, n)
			mergePortable(g, want, a, b)
			merge(g, got, a, b)
			require.Equal(t, want, got, "gate %d", g)
		}
		noise := rapid.SliceOfN(rapid.Byte(), n+1, n+1).Draw(t, "tally")
		want, got := tally{make([]byte, n), make([]byte, n)}, tally{make([]byte, n), make([]byte, n)}
		addToTallyPortable(want, tally{noise[:n], noise[1:]}, a, b)
		addToTally(got, tally{noise[:n], noise[1:]}, a, b)
		require.Equal(t, want, got)
	})
}

func TestNothingAllocates(t *testing.T) {
	a, dst := make([]byte, 1000), make([]byte, 1000)
	require.Zero(t, testing.AllocsPerRun(10, func() {
		Count(a, 3, 7000)
		First(a, true, 3, 7000)
		Combine(One, dst, [][]byte{a, a, a})
		Field{Width: 8}.Increment(dst, 7990, 1, Wrap)
	}))
}

func BenchmarkBulk(b *testing.B) {
	const size = 1 << 20
	sources := [][]byte{bytes.Repeat([]byte{0xff}, size), bytes.Repeat([]byte{2}, size), bytes.Repeat([]byte{3}, size)}
	dst := make([]byte, size)
	run := func(name string, f func()) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(size)
			for b.Loop() {
				f()
			}
		})
	}
	run("Count", func() { Count(sources[0], 0, size*8) })
	run("First", func() { First(sources[0], false, 0, size*8) })
	for op := And; op <= One; op++ {
		run(fmt.Sprint("Combine/", op), func() { Combine(op, dst, sources) })
	}
}

func TestCombineAcrossChunks(t *testing.T) {
	long, short := bytes.Repeat([]byte{0xF0}, 2*chunkSize+5), bytes.Repeat([]byte{0x3C}, chunkSize+3)
	got := make([]byte, len(long))
	Combine(Xor, got, [][]byte{short, long})
	require.True(t, bytes.Equal(append(bytes.Repeat([]byte{0xCC}, len(short)), long[len(short):]...), got))
}
