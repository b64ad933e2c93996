package hll

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sorrel-db/sorrel/internal/value"
)

const defaultSparseBytes = 3000

func newCell(sparseBytes int64) *value.Cell {
	return &value.Cell{Env: &value.Env{Limits: &value.Limits{HLLSparseBytes: sparseBytes}}}
}

func element(i int) []byte { return strconv.AppendInt([]byte("user_id_"), int64(i), 10) }

// sketchOf returns a sketch of the elements from one number up to another.
func sketchOf(from, to int) *value.Cell {
	c := newCell(defaultSparseBytes)
	Create(c)
	for i := from; i < to; i++ {
		Add(c, element(i))
	}
	return c
}

// decode reads a sketch naively. It returns more or fewer registers than there should be if that is damaged.
func decode(sketch []byte) (ranks []uint8) {
	body := sketch[headerSize:]
	if IsDense(sketch) {
		ranks = make([]uint8, numRegisters)
		for bit := range 8 * len(body) {
			ranks[bit/6] |= body[bit/8] >> (bit % 8) & 1 << (bit % 6)
		}
		return ranks
	}
	for at := 0; at < len(body) && len(ranks) <= numRegisters; at++ {
		b := int(body[at])
		rank, length := 0, b+1
		switch {
		case b >= 128:
			rank, length = b/4%32+1, b%4+1
		case b >= 64:
			length = b%64*256 + 1
			if at++; at < len(body) {
				length += int(body[at])
			}
		}
		ranks = append(ranks, slices.Repeat([]uint8{uint8(rank)}, length)...)
	}
	return ranks
}

func estimateOf(ranks []uint8) int64 {
	var h histogram
	for _, rank := range ranks {
		h[rank]++
	}
	return h.estimate()
}

func TestAgainstModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.SampledFrom([]int64{0, 100, defaultSparseBytes, 20_000}).Draw(t, "limit")
		var cells [3]*value.Cell
		var models [3]registers
		for i := range cells {
			cells[i] = newCell(limit)
			Create(cells[i])
		}
		for range 8 {
			i := rapid.IntRange(0, 2).Draw(t, "sketch")
			c, model := cells[i], &models[i]
			if rapid.Bool().Draw(t, "add") {
				from := rapid.IntRange(0, 10_000).Draw(t, "from")
				for n := range rapid.IntRange(0, 3000).Draw(t, "count") {
					index, rank := locate(element(from + n))
					c.Changed = false
					if !Add(c, element(from+n)) || c.Changed != (rank > model[index]) {
						t.Fatalf("element %d: changed is %t", from+n, c.Changed)
					}
					model[index] = max(model[index], rank)
				}
			} else {
				var u Union
				j := rapid.IntRange(0, 2).Draw(t, "source")
				require.True(t, u.Include(c.Packed) && u.Include(cells[j].Packed))
				for index, rank := range models[j] {
					model[index] = max(model[index], rank)
				}
				require.Equal(t, estimateOf(model[:]), u.Count())
				u.Store(c)
			}
			require.True(t, IsSketch(c.Packed))
			require.True(t, IsDense(c.Packed) || int64(len(c.Packed)) <= max(limit, headerSize+maxRunSize))
			require.Equal(t, model[:], decode(c.Packed))
			count, fresh := Cached(c.Packed)
			if !fresh {
				count, _ = Recount(c)
			}
			require.Equal(t, estimateOf(model[:]), count)
		}
	})
}

func TestFirstMiscount(t *testing.T) {
	for n := range 128 {
		count, _ := Recount(sketchOf(0, n))
		require.EqualValues(t, n, count)
	}
	count, _ := Recount(sketchOf(0, 128))
	require.EqualValues(t, 129, count)
}

func TestAccuracy(t *testing.T) {
	const standardError = 0.0081
	for n := 1000; n <= 1_000_000; n *= 10 {
		count, _ := Recount(sketchOf(0, n))
		require.InEpsilon(t, n, count, 3*standardError)
	}
}

func TestMeasureAgreesWithReadRun(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	// The top two bits of each byte decide how it is read, so try them all.
	for forms := range 1 << 16 {
		var runs [9]byte
		var w uint64
		for i := range 8 {
			runs[i] = byte(forms>>(2*i))<<6 | byte(rng.Uint32())>>2
			w |= uint64(runs[i]) << (8 * i)
		}
		var want, got struct{ size, last, length int }
		for want.size < 8 {
			r, next := readRun(runs[:], want.size)
			if next > 8 {
				break
			}
			want.size, want.last, want.length = next, want.size, want.length+r.length
		}
		if got.size, got.last, got.length = measure(w); got != want {
			t.Fatalf("%x: got %v, want %v", runs[:8], got, want)
		}
	}
}

func TestKernels(t *testing.T) {
	kernels := map[string]struct {
		merge, pack func(*registers, *denseRegisters)
		estimate    func(*registers) int64
	}{
		"native":   {(*registers).merge, (*registers).pack, (*registers).estimate},
		"portable": {(*registers).mergePortable, (*registers).packPortable, (*registers).estimatePortable},
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for name, k := range kernels {
		for _, ranks := range [][2]int{{0, 1}, {0, 5}, {0, 32}, {7, 18}, {15, 32}, {23, 32}, {30, 33}, {0, 64}} {
			var a, b, want registers
			for i := range a {
				a[i], b[i] = uint8(ranks[0]+rng.IntN(ranks[1]-ranks[0])), uint8(rng.IntN(ranks[1]))
				want[i] = max(a[i], b[i])
			}
			sketch := make([]byte, headerSize+denseSize)
			k.pack(&a, denseOf(sketch))
			require.Equal(t, a[:], decode(sketch), name)
			k.merge(&b, denseOf(sketch))
			require.Equal(t, want[:], b[:], name)
			require.Equal(t, estimateOf(want[:]), k.estimate(&b), name)
		}
	}
}

func TestFullRegistersOverflow(t *testing.T) {
	require.EqualValues(t, int64(math.MinInt64), estimateOf(slices.Repeat([]uint8{maxRank}, numRegisters)))
}

// FuzzSketch runs every operation on any string, which must be refused exactly if it is damaged.
type meter int

func (m *meter) Spend(bytes int) { *m += meter(bytes) }

func TestSelfTestPassesAndAnnouncesItsWork(t *testing.T) {
	var spent meter
	require.NoError(t, SelfTest(&spent))
	require.Greater(t, int(spent), testElements*value.ElementCost)
}

func TestManyAtOnceLeaveTheBytesOfOneByOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		from, had := rapid.IntRange(0, 1e6).Draw(t, "from"), rapid.IntRange(0, 300).Draw(t, "had")
		elements := make([][]byte, rapid.SampledFrom([]int{minLandmarked, 100, 1000, 2500}).Draw(t, "added"))
		for i := range elements {
			elements[i] = element(from + had/2 + i)
		}
		got := sketchOf(from, from+had)
		require.True(t, Add(got, elements...))
		require.Equal(t, sketchOf(from, from+max(had, had/2+len(elements))).Packed, got.Packed)
	})
}

func FuzzSketch(f *testing.F) {
	for _, n := range []int{0, 3, 40, 5000} {
		sketch := sketchOf(0, n).Packed
		f.Add(sketch, []byte("a"))
		f.Add(sketch[:len(sketch)-1], []byte("b"))
		f.Add(append(slices.Clone(sketch), 0x83), []byte("c"))
	}
	f.Fuzz(func(t *testing.T, s, element []byte) {
		if !IsSketch(s) {
			return
		}
		open := func() *value.Cell {
			c := newCell(int64(len(s) + len(element) - 1))
			c.Packed = slices.Clip(slices.Clone(s))
			return c
		}
		ranks := decode(s)
		sound := len(ranks) == numRegisters

		var u Union
		count, counted := Recount(open())
		require.Equal(t, sound, counted)
		require.Equal(t, sound, u.Include(s))
		added := open()
		if !Add(added, element) {
			require.False(t, sound)
			require.Equal(t, s, added.Packed)
		}
		if !sound {
			return
		}
		require.Equal(t, estimateOf(ranks), count)
		require.Equal(t, count, u.Count())

		index, rank := locate(element)
		ranks[index] = max(ranks[index], rank)
		require.Equal(t, ranks, decode(added.Packed))
		merged := open()
		require.True(t, u.Include(added.Packed))
		u.Store(merged)
		require.Equal(t, ranks, decode(merged.Packed))
	})
}

func BenchmarkSketch(b *testing.B) {
	for _, n := range []int{8, 1000, 1_000_000} {
		c, other, size := sketchOf(0, n), sketchOf(n/2, n+n/2), strconv.Itoa(n)
		b.Run("add/"+size, func(b *testing.B) {
			var elements [1024][]byte
			for i := range elements {
				elements[i] = element(i % n)
			}
			for i := 0; b.Loop(); i++ {
				Add(c, elements[i%len(elements)])
			}
		})
		b.Run("recount/"+size, func(b *testing.B) {
			for b.Loop() {
				Recount(c)
			}
		})
		b.Run("merge/"+size, func(b *testing.B) {
			into := newCell(defaultSparseBytes)
			for b.Loop() {
				var u Union
				u.Include(c.Packed)
				u.Include(other.Packed)
				into.Packed = into.Packed[:0]
				Create(into)
				u.Store(into)
			}
		})
	}
}
