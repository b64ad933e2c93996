package zset

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/valuetest"
)

type member struct {
	name  string
	score float64
}

type model map[string]float64

func (m model) sorted() (all []member) {
	for name, score := range m {
		all = append(all, member{name, score})
	}
	slices.SortFunc(all, func(a, b member) int { return cmp.Or(cmp.Compare(a.score, b.score), cmp.Compare(a.name, b.name)) })
	return all
}

func list(members iter.Seq2[[]byte, float64]) (all []member) {
	for name, score := range members {
		all = append(all, member{string(name), score})
	}
	return all
}

func newEnv() *value.Env {
	return valuetest.NewEnv(value.Limits{SortedSetEntries: 128, SortedSetValue: 64})
}

func release(z Set) {
	if z.isLarge() {
		Type().Free(z.cell)
	}
}

// A chooser draws members. Big steps come from a seed, since rapid would be slow to draw each.
type chooser struct {
	*rand.Rand
	names, scores int // how many differ
}

// crowded asks for scores that differ by too little to show in a leaf.
const crowded = 1 << 20

func drawChooser(t *rapid.T) chooser {
	return chooser{
		Rand:   rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)),
		names:  rapid.SampledFrom([]int{10, 200, 20000}).Draw(t, "names"),
		scores: rapid.SampledFrom([]int{1, 5, 1000, crowded, 1 << 50}).Draw(t, "scores"),
	}
}

func (c chooser) name() string {
	n := c.IntN(c.names)
	if n%150 == 149 {
		return strings.Repeat("long", 20) + fmt.Sprint(n)
	}
	return []string{"", "m"}[n%2] + fmt.Sprint(n)
}

func (c chooser) score() float64 {
	n := c.IntN(c.scores)
	if c.scores == crowded {
		return 1e12 + float64(n)
	}
	return float64(n) / []float64{1, -1, 1000, 7}[n%4]
}

// checkNode checks what a link says of its node.
func checkNode(t require.TestingT, l large, to *link, height int) {
	require.Positive(t, to.count)
	if height == 0 {
		require.LessOrEqual(t, to.count, maxLeaf)
		require.True(t, l.keyOf(l.leaf(to).at(0)) == to.first)
		return
	}
	links, count := l.branch(to).used(), 0
	for i := range links {
		checkNode(t, l, &links[i], height-1)
		count += links[i].count
	}
	require.True(t, links[0].first == to.first && count == to.count)
}

func check(t require.TestingT, z Set, want []member) {
	require.Equal(t, len(want), z.Len())
	require.Equal(t, len(want) == 0, z.cell.IsEmpty())
	require.True(t, slices.Equal(want, list(z.Walk(z.All(), Ascending))))
	if z.isLarge() {
		checkNode(t, z.large(), &z.large().top, z.large().height)
	}
}

func count(all []member, holds func(member) bool) (n int) {
	for _, m := range all {
		if holds(m) {
			n++
		}
	}
	return n
}

func checkQueries(t require.TestingT, z Set, all []member, c chooser) {
	name := c.name()
	rank, score, found := z.Rank([]byte(name))
	want := slices.IndexFunc(all, func(m member) bool { return m.name == name })
	require.Equal(t, want >= 0, found)
	require.True(t, !found || rank == want && score == all[want].score)

	low, high := ScoreBound{c.score(), c.IntN(2) == 0}, ScoreBound{c.score(), c.IntN(2) == 0}
	start := count(all, func(m member) bool { return m.score < low.Score || low.Exclusive && m.score == low.Score })
	end := count(all, func(m member) bool { return m.score < high.Score || !high.Exclusive && m.score == high.Score })
	span := z.ByScore(low, high)
	require.Equal(t, Span{start, max(start, end)}, span)

	span = span.Slice(c.IntN(5), c.IntN(200), Descending)
	got := list(z.Walk(span, Descending))
	slices.Reverse(got)
	require.True(t, slices.Equal(all[span.Start:span.End], got))

	if c.scores == 1 {
		below := count(all, func(m member) bool { return m.name < name })
		require.Equal(t, Span{below, len(all)}, z.ByName(NameBound{Name: []byte(name)}, NameBound{Infinity: 1}))
		if near := below + c.IntN(1<<c.IntN(9)) - 1; near >= 0 && near < len(all) {
			require.Equal(t, Span{below, near + 1}, z.ByName(NameBound{Name: []byte(name)}, NameBound{Name: []byte(all[near].name)}))
		}
	}
}

func TestAgreesWithModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		env, c, m := newEnv(), drawChooser(t), model{}
		z := Of(&value.Cell{Env: env})
		for range 12 {
			n := rapid.SampledFrom([]int{1, 5, 100, 4000}).Draw(t, "n")
			switch rapid.SampledFrom([]string{"add", "add", "remove", "cut", "clone"}).Draw(t, "step") {
			case "add":
				for range n {
					name, score := c.name(), c.score()
					old, existed := m[name]
					_, outcome, err := z.Add([]byte(name), score, 0)
					require.True(t, err == nil && (outcome == Added) == !existed && (outcome == Unchanged) == (existed && old == score))
					m[name] = score
				}
			case "remove":
				for range 4 * n {
					name := c.name()
					_, existed := m[name]
					require.True(t, existed == z.Remove([]byte(name)))
					delete(m, name)
				}
			case "cut":
				span := z.All().Slice(c.IntN(2)*c.IntN(len(m)+1), n, c.IntN(2) == 0)
				for _, gone := range m.sorted()[span.Start:span.End] {
					delete(m, gone.name)
				}
				z.RemoveSpan(span)
			case "clone":
				if z.isLarge() {
					twin := Type().Clone(z.cell)
					release(z)
					z.cell.Root = twin
				}
			}
			all := m.sorted()
			check(t, z, all)
			for range 10 {
				checkQueries(t, z, all, c)
			}
		}
		if env.Mem.Drain(); z.isLarge() {
			require.EqualValues(t, env.Heap.Used(), Type().Bytes(z.cell))
		}
		release(z)
		valuetest.Close(t, env)
	})
}

func TestCombinationsAgreeWithModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		env, c := newEnv(), drawChooser(t)
		var inputs []Set
		var first model
		highest, seen := model{}, map[string]int{}
		for _, n := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 5, 100, 1500}), 1, 4).Draw(t, "sizes") {
			z, m := Of(&value.Cell{Env: env}), model{}
			for range n {
				m[c.name()] = c.score()
			}
			for name, score := range m {
				_, _, err := z.Add([]byte(name), score, 0)
				require.NoError(t, err)
				if seen[name]++; seen[name] == 1 || 2*score > highest[name] {
					highest[name] = 2 * score
				}
			}
			if inputs = append(inputs, z); first == nil {
				first = m
			}
		}
		combiner := CombinerOf(env)
		expect := func(combine func(Aggregate) *Builder, want model, times func(int) bool) {
			want = maps.Clone(want)
			maps.DeleteFunc(want, func(name string, _ float64) bool { return !times(seen[name]) })
			z := Of(&value.Cell{Env: env})
			for i, in := range inputs {
				combiner.Add(in.cell, value.SortedSet)
				combiner.Weigh(i, 2)
			}
			combine(Max).Store(z.cell)
			combiner.Reset()
			check(t, z, want.sorted())
			release(z)
		}
		expect(func(Aggregate) *Builder { return combiner.Difference() }, first, func(n int) bool { return n == 1 })
		expect(combiner.Intersection, highest, func(n int) bool { return n == len(inputs) })
		expect(combiner.Union, highest, func(int) bool { return true })
		shared := 0
		for _, times := range seen {
			shared += times / len(inputs)
		}
		for _, in := range inputs {
			combiner.Add(in.cell, value.SortedSet)
		}
		require.Equal(t, shared, combiner.IntersectionLen(0))
		require.Equal(t, min(shared, 3), combiner.IntersectionLen(3))
		combiner.Reset()
		for _, in := range inputs {
			release(in)
		}
		valuetest.Close(t, env)
	})
}

func TestScoresKeepEveryBit(t *testing.T) {
	roundTrip := func(t require.TestingT, score float64) {
		encoded := appendScore(nil, score)
		require.Len(t, encoded, scoreSize(encoded[0]))
		require.Equal(t, math.Float64bits(score), math.Float64bits(readScore(encoded)))
		require.Equal(t, math.Float64bits(score), math.Float64bits(itemScore(itemValue(new([maxScoreSize]byte), score))))
	}
	for exp := range 64 {
		for _, n := range []float64{math.Ldexp(1, exp) - 1, math.Ldexp(1, exp), wholeTag - float64(exp), math.Inf(1)} {
			for _, scale := range []float64{1, -1, 1000, -1000} {
				roundTrip(t, n/scale)
			}
		}
	}
	rapid.Check(t, func(t *rapid.T) { roundTrip(t, rapid.Float64().Draw(t, "score")) })
}

// A packed set is bounded in bytes too, so that generous limits cannot overflow its count.
func TestOutgrowsPackingWhateverTheLimits(t *testing.T) {
	env := valuetest.NewEnv(value.Limits{SortedSetEntries: math.MaxInt, SortedSetValue: math.MaxInt})
	z := Of(&value.Cell{Env: env})
	for i := 0; !z.isLarge(); i++ {
		require.Less(t, len(z.cell.Packed), value.MaxPacked)
		_, _, err := z.Add(fmt.Appendf(nil, "%500d", i), 0.1234, 0)
		require.NoError(t, err)
	}
	release(z)
	valuetest.Close(t, env)
}
