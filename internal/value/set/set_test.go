package set_test

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/set"
	"github.com/sorrel-db/sorrel/internal/value/valuetest"
)

type model = map[string]bool

func drawLimits(t *rapid.T) value.Limits {
	size := rapid.SampledFrom([]int{0, 3, 8, 40})
	return value.Limits{IntSetEntries: size.Draw(t, "ints"), SetEntries: size.Draw(t, "strings"), SetValue: size.Draw(t, "longest") * 8}
}

// drawMembers returns a source of members that are all integers, or else mixed.
func drawMembers(t *rapid.T) *rapid.Generator[[]byte] {
	edges := []int64{math.MinInt64, math.MinInt32 - 1, math.MinInt32, -32769, -32768, -129, -128, 127, 128, 32767, 32768, math.MaxInt32, math.MaxInt32 + 1, math.MaxInt64}
	texts := rapid.Map(rapid.OneOf(rapid.Int64Range(-5, 30), rapid.SampledFrom(edges)), func(n int64) string { return strconv.FormatInt(n, 10) })
	if rapid.Bool().Draw(t, "mixed") {
		texts = rapid.OneOf(texts, rapid.StringMatching("[ab0]{0,3}"), rapid.SampledFrom([]string{"-0", strings.Repeat("x", 300)}))
	}
	return rapid.Map(texts, func(s string) []byte { return []byte(s) })
}

func free(c *value.Cell) {
	if c.Root != 0 {
		set.Type().Free(c)
	}
}

func collect(all func(func([]byte) bool)) []string {
	var found []string
	for member := range all {
		found = append(found, string(member))
	}
	return found
}

func requireHolds(t require.TestingT, want model, c *value.Cell) {
	s := set.Of(c)
	require.Equal(t, len(want), s.Len())
	require.Equal(t, len(want) == 0, c.IsEmpty())
	require.LessOrEqual(t, len(c.Packed), value.MaxPacked)
	found := collect(s.All())
	require.Equal(t, slices.Sorted(maps.Keys(want)), slices.Sorted(slices.Values(found)))
	for member := range want {
		require.True(t, s.Contains([]byte(member)), member)
	}
	if set.Type().Encoding(c) == "intset" {
		var numbers []int64
		for _, member := range found {
			n, _ := num.ParseInt([]byte(member))
			numbers = append(numbers, n)
		}
		require.True(t, slices.IsSorted(numbers), found)
	}
}

func TestAgreesWithAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		env := valuetest.NewEnv(drawLimits(t))
		c, want, member := &value.Cell{Env: env}, model{}, drawMembers(t)
		s, several := set.Of(c), rapid.SliceOfN(member, 1, 40)
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				names, before := several.Draw(t, "names"), len(want)
				for _, name := range names {
					want[string(name)] = true
				}
				require.Equal(t, len(want)-before, s.Add(names...))
				if len(want) == before && c.Root == 0 {
					require.False(t, c.Changed)
				}
				require.True(t, c.Changed || len(want) == before)
			},
			"remove": func(t *rapid.T) {
				names, before := several.Draw(t, "names"), len(want)
				for _, name := range names {
					delete(want, string(name))
				}
				require.Equal(t, before-len(want), s.Remove(names...))
				require.Equal(t, len(want) < before, c.Changed)
			},
			"contains": func(t *rapid.T) {
				name := member.Draw(t, "name")
				require.Equal(t, want[string(name)], s.Contains(name))
			},
			"pop": func(t *rapid.T) {
				if len(want) > 0 {
					s.Pop(func(name []byte) { delete(want, string(name)) })
					require.True(t, c.Changed)
				}
			},
			"sample": func(t *rapid.T) {
				sample := value.Sample{Count: rapid.IntRange(0, 50).Draw(t, "count"), Repeats: rapid.Bool().Draw(t, "repeats")}
				picked, picks := model{}, 0
				s.Sample(sample, func(name []byte) {
					require.True(t, want[string(name)] && (sample.Repeats || !picked[string(name)]))
					picked[string(name)] = true
					picks++
				})
				require.Equal(t, sample.Size(len(want)), picks)
			},
			"scan": func(t *rapid.T) {
				seen := model{}
				visit := func(name []byte) { seen[string(name)] = true }
				for cursor := s.Scan(0, 3, visit); cursor != 0; {
					cursor = s.Scan(cursor, 3, visit)
				}
				require.Equal(t, want, seen)
			},
			"clone": func(t *rapid.T) {
				if c.Root != 0 {
					twin := &value.Cell{Env: env, Root: set.Type().Clone(c)}
					require.Equal(t, set.Type().Bytes(c), set.Type().Bytes(twin))
					free(c)
					c.Root = twin.Root
				}
			},
			"": func(t *rapid.T) {
				requireHolds(t, want, c)
				c.Changed = false
			},
		})
		free(c)
		valuetest.Close(t, env)
	})
}

func combine(op set.Operation, models []model) model {
	result := model{}
	for _, m := range models {
		for member := range m {
			holders := 0
			for _, other := range models {
				if other[member] {
					holders++
				}
			}
			if op == set.Union || op == set.Intersection && holders == len(models) || op == set.Difference && holders == 1 && models[0][member] {
				result[member] = true
			}
		}
	}
	return result
}

func requireAlgebra(t require.TestingT, env *value.Env, cells []*value.Cell, models []model) {
	sets := func() (all []set.Set) {
		for _, c := range cells {
			all = append(all, set.Of(c))
		}
		return all
	}
	for _, op := range []set.Operation{set.Union, set.Intersection, set.Difference} {
		want, room := combine(op, models), &value.Cell{Env: env}
		result := op.Apply(set.Of(room), sets())
		require.Equal(t, len(want), result.Len())
		require.Equal(t, slices.Sorted(maps.Keys(want)), slices.Sorted(slices.Values(collect(result.All()))))
		result.Discard()

		result = op.Apply(set.Of(room), sets())
		result.Store()
		requireHolds(t, want, room)
		free(room)
	}
	for _, limit := range []int{1, 5, math.MaxInt} {
		want := min(limit, len(combine(set.Intersection, models)))
		require.Equal(t, want, set.CountCommon(set.Of(&value.Cell{Env: env}), sets(), limit))
	}
	for _, c := range cells {
		free(c)
	}
	valuetest.Close(t, env)
}

func TestAlgebraAgreesWithMaps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		env := valuetest.NewEnv(drawLimits(t))
		var cells []*value.Cell
		var models []model
		for range rapid.IntRange(1, 6).Draw(t, "sets") {
			c, m := &value.Cell{Env: env}, model{}
			for _, name := range rapid.SliceOfN(drawMembers(t), 0, 100).Draw(t, "names") {
				set.Of(c).Add(name)
				m[string(name)] = true
			}
			cells, models = append(cells, c), append(models, m)
		}
		requireAlgebra(t, env, cells, models)
	})
}

// These sets fill several segments, and are large enough for different members to share a hash.
func TestAlgebraOfLargeSets(t *testing.T) {
	env := valuetest.NewEnv(value.Limits{IntSetEntries: 512, SetEntries: 128, SetValue: 64})
	var cells []*value.Cell
	var models []model
	for _, step := range []int{2, 3, 5} {
		c, m := &value.Cell{Env: env}, model{}
		for i := 0; i < 90_000; i += step {
			name := "m" + strconv.Itoa(i)
			set.Of(c).Add([]byte(name))
			m[name] = true
		}
		cells, models = append(cells, c), append(models, m)
	}
	requireAlgebra(t, env, cells, models)
}

func TestPackedSetsAreBoundedWhateverTheLimits(t *testing.T) {
	env := valuetest.NewEnv(value.Limits{IntSetEntries: math.MaxInt, SetEntries: math.MaxInt, SetValue: math.MaxInt})
	for prefix, count := range map[string]int{"1000000000000": 17_000, strings.Repeat("x", 1000): 140} {
		c, want := &value.Cell{Env: env}, model{}
		for i := range count {
			name := prefix + strconv.Itoa(i)
			set.Of(c).Add([]byte(name))
			want[name] = true
		}
		require.Equal(t, "hashtable", set.Type().Encoding(c))
		requireHolds(t, want, c)
		free(c)
	}
	valuetest.Close(t, env)
}

func TestPicksAreEven(t *testing.T) {
	const size, picksOfEach = 100, 400
	for _, limits := range []value.Limits{{IntSetEntries: size}, {SetEntries: size, SetValue: size}, {}} {
		env := valuetest.NewEnv(limits)
		c := &value.Cell{Env: env}
		for i := range size {
			set.Of(c).Add([]byte(strconv.Itoa(i)))
		}
		for _, sample := range []value.Sample{{Count: 1}, {Count: 4}, {Count: 50}, {Count: 200, Repeats: true}} {
			picks := map[string]int{}
			for range size * picksOfEach / sample.Count {
				set.Of(c).Sample(sample, func(name []byte) { picks[string(name)]++ })
			}
			require.Len(t, picks, size)
			for _, n := range picks {
				require.InDelta(t, picksOfEach, n, picksOfEach*0.4, "eight standard deviations, for %+v", sample)
			}
		}
		free(c)
		valuetest.Close(t, env)
	}
}
