package bloom

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/valuetest"
)

func newCell() *value.Cell { return &value.Cell{Env: valuetest.NewEnv(value.Limits{})} }

func free(c *value.Cell) {
	if c.Root != 0 {
		Type().Free(c)
	}
}

func closeCell(t require.TestingT, c *value.Cell) {
	free(c)
	valuetest.Close(t, c.Env)
}

func create(tb testing.TB, p Params) *Filter {
	tb.Helper()
	c := newCell()
	tb.Cleanup(func() { closeCell(tb, c) })
	require.NoError(tb, Create(c, p))
	f := Open(c)
	return &f
}

func item(i int) []byte {
	return strconv.AppendInt(append(make([]byte, 0, 24), "item:"...), int64(i), 10)
}

func chunksOf(f *Filter) (chunks [][]byte) {
	for at := 0; f.Chunk(at) != nil; at += len(f.Chunk(at)) {
		chunks = append(chunks, f.Chunk(at))
	}
	return chunks
}

// A model is a filter in plain slices.
type model struct {
	Params
	layers []modelLayer
}

type modelLayer struct {
	bits            []byte
	hashes          int
	items, capacity uint64
}

// addLayer takes the size from the filter, which must have the layer already.
func (m *model) addLayer(t *rapid.T, f *Filter) {
	perItem := -math.Log(m.ErrorRate) / ln2Squared
	size := f.header.layer(len(m.layers)).bytes()
	require.GreaterOrEqual(t, float64(8*size), math.Floor(float64(m.Capacity)*perItem))
	m.layers = append(m.layers, modelLayer{bits: make([]byte, size), hashes: int(math.Ceil(perItem * ln2)), capacity: m.Capacity})
	m.ErrorRate, m.Capacity = m.ErrorRate/2, m.Capacity*uint64(m.Expansion)
}

// visit reports whether an item's bits were all set, and sets them if asked to.
func (l modelLayer) visit(item []byte, set bool) bool {
	h, all := hashOf(item), true
	for range l.hashes {
		bit := h.first % uint64(8*len(l.bits))
		all = all && l.bits[bit/8]>>(bit%8)&1 == 1
		if h.first += h.step; set {
			l.bits[bit/8] |= 1 << (bit % 8)
		}
	}
	return all
}

func (m *model) add(t *rapid.T, f *Filter, item []byte) (bool, error) {
	if slices.ContainsFunc(m.layers, func(l modelLayer) bool { return l.visit(item, false) }) {
		return false, nil
	}
	if top := m.layers[len(m.layers)-1]; top.items == top.capacity {
		if !m.Scales {
			return false, ErrFull
		}
		m.addLayer(t, f)
	}
	top := &m.layers[len(m.layers)-1]
	top.visit(item, true)
	top.items++
	return true, nil
}

func (m *model) check(t *rapid.T, c *value.Cell) {
	want := Info{Layers: len(m.layers), Expansion: m.Expansion, Scales: m.Scales}
	var bits []byte
	for _, l := range m.layers {
		want.Capacity, want.Items, want.Bytes = want.Capacity+l.capacity, want.Items+l.items, want.Bytes+len(l.bits)
		bits = append(bits, l.bits...)
	}
	f := Open(c)
	require.Equal(t, want, f.Info())
	require.Equal(t, bits, slices.Concat(chunksOf(&f)...))
	if c.Root != 0 {
		written := 0
		for page := range f.bits.pages {
			written += len(f.bits.from(page * pageSize))
		}
		require.Equal(t, written, rootOf(c).written)
	}
}

func TestAgainstModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// A low rate crosses pages with few items.
		p := Params{
			ErrorRate: rapid.SampledFrom([]float64{0.25, 0.01, 1e-9, 1e-100}).Draw(t, "rate"),
			Capacity:  rapid.SampledFrom([]uint64{20, 100, 700, 1200, 6000}).Draw(t, "capacity"),
			Expansion: rapid.Uint32Range(1, 9).Draw(t, "expansion"),
			Scales:    rapid.IntRange(0, 4).Draw(t, "scales") > 0,
		}
		c, m := newCell(), model{Params: p}
		require.NoError(t, Create(c, p))
		if p.Scales {
			m.ErrorRate /= 2
		}
		created := Open(c)
		m.addLayer(t, &created)
		for range 4 {
			f, from := Open(c), rapid.IntRange(0, 1<<20).Draw(t, "from")
			for i := range rapid.SampledFrom([]int{0, 1, 30, 800}).Draw(t, "count") {
				c.Changed = false
				added, err := f.Add(item(from + i))
				if want, wantErr := m.add(t, &f, item(from+i)); added != want || c.Changed != want || (err == nil) != (wantErr == nil) {
					t.Fatalf("item %d: added %t, changed %t, error %v", from+i, added, c.Changed, err)
				}
			}
			m.check(t, c)

			next := &value.Cell{Env: c.Env}
			if c.Root != 0 && rapid.Bool().Draw(t, "clone") {
				next.Root = Type().Clone(c)
				require.Equal(t, Type().Bytes(c), Type().Bytes(next))
			} else {
				require.NoError(t, LoadHeader(next, f.Header()))
				loaded, at := Open(next), 0
				for _, l := range m.layers {
					require.NoError(t, loaded.LoadChunk(at, l.bits))
					at += len(l.bits)
				}
			}
			free(c)
			c = next
			m.check(t, c)
		}
		closeCell(t, c)
	})
}

func TestErrorRate(t *testing.T) {
	// Small filters differ by chance, so the rate is that of several.
	for _, c := range []struct {
		Params
		items, filters, trials int
	}{
		{Params{0.25, 1000, 2, false}, 1000, 10, 10_000},
		{Params{0.1, 100_000, 2, false}, 100_000, 1, 300_000},
		{Params{0.01, 100_000, 2, false}, 100_000, 1, 300_000},
		{Params{0.001, 100_000, 2, false}, 100_000, 1, 1_000_000},
		{Params{0.01, 1, 2, false}, 1, 100, 1000},
		{Params{0.001, 10, 2, false}, 10, 100, 5000},
		{Params{1e-5, 100, 2, false}, 100, 20, 200_000},
		{Params{1e-7, 1000, 2, false}, 1000, 1, 3_000_000},
		{Params{0.1, 6000, 2, true}, 90_000, 1, 100_000},
		{Params{0.01, 6000, 2, true}, 90_000, 1, 300_000},
		{Params{0.001, 6000, 2, true}, 90_000, 4, 600_000},
		{Params{0.1, 10, 2, true}, 10_000, 10, 10_000},
		{Params{0.01, 100, 2, true}, 10_000, 10, 30_000},
		{Params{0.001, 100, 2, true}, 10_000, 20, 50_000},
		{Params{0.01, 10, 1, true}, 400, 20, 10_000},
	} {
		wrong, next := 0, 0
		for range c.filters {
			f, first := create(t, c.Params), next
			for ; f.header.items() < uint64(c.items); next++ {
				if _, err := f.Add(item(next)); err != nil {
					t.Fatal(err)
				}
			}
			for i := first; i < next+c.trials; i++ {
				switch found := f.MayContain(item(i)); {
				case i < next && !found:
					t.Fatalf("%+v: item %d is lost", c.Params, i)
				case i >= next && found:
					wrong++
				}
			}
			next += c.trials
		}
		measured := float64(wrong) / float64(c.filters*c.trials)
		t.Logf("%+v: %.3g", c.Params, measured)
		assert.LessOrEqual(t, measured, c.ErrorRate, "%+v", c.Params)
	}
}

func TestSizesAreRedisBloomsWhereTheyMeetTheRate(t *testing.T) {
	for p, bytes := range map[Params]int{
		{0.1, 10, 2, true}: 8, {0.01, 100, 2, true}: 144, {0.001, 100, 2, true}: 200, {0.001, 1_000_000, 2, true}: 1_977_536,
	} {
		assert.Equal(t, bytes, create(t, p).Info().Bytes, "%+v", p)
	}
}

func TestPagesAreAllocatedWhenWritten(t *testing.T) {
	f := create(t, Params{ErrorRate: 0.001, Capacity: 1 << 30})
	require.Greater(t, f.Info().Bytes, 1<<30)
	require.NoError(t, f.LoadChunk(0, make([]byte, 3*pageSize)))
	require.False(t, f.MayContain(item(1)))
	empty := Type().Bytes(f.cell)
	require.Less(t, empty, 256<<10)

	_, err := f.Add(item(1))
	require.NoError(t, err)
	require.True(t, f.MayContain(item(1)))
	require.Equal(t, empty+f.header.top().hashes()*pageSize, Type().Bytes(f.cell))
}

func TestLimits(t *testing.T) {
	c := newCell()
	defer closeCell(t, c)
	require.ErrorIs(t, Create(c, Params{ErrorRate: 1e-9, Capacity: 1 << 30}), ErrTooLarge)
	require.ErrorIs(t, Create(c, Params{math.SmallestNonzeroFloat64, 1, 2, true}), ErrTooLarge)
	require.True(t, c.IsEmpty())

	for p, layers := range map[Params]int{{0.01, 1, 1 << 16, true}: 2, {0.25, 1, 1, true}: MaxLayers} {
		f := create(t, p)
		var err error
		for i := 0; err == nil; i++ {
			_, err = f.Add(item(i))
		}
		require.ErrorIs(t, err, ErrTooLarge)
		require.Equal(t, layers, f.Info().Layers)
		require.True(t, f.MayContain(item(0)))
		require.NoError(t, f.header.check())
	}
}

func BenchmarkFilter(b *testing.B) {
	for _, n := range []int{8, 1_000_000, 50_000_000} {
		f := create(b, Params{0.01, uint64(max(n, 100)), 2, true})
		n = min(n, 1_000_000)
		b.Run(fmt.Sprint("add/", f.Info().Capacity), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				_, _ = f.Add(item(i % n))
			}
		})
		b.Run(fmt.Sprint("find/", f.Info().Capacity), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				f.MayContain(item(i % n))
			}
		})
	}
}
