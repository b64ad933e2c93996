package members_test

import (
	"maps"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/members"
	"github.com/sorrel-db/sorrel/internal/value/valuetest"
)

type content struct {
	value  string
	marked bool
}

func TestAgreesWithAMap(t *testing.T) {
	texts := rapid.Custom(func(t *rapid.T) string {
		letter := rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "letter")
		return strings.Repeat(letter, rapid.SampledFrom([]int{0, 1, 2, 62, 63, 254, 255, 5000}).Draw(t, "length"))
	})
	rapid.Check(t, func(t *rapid.T) {
		env := valuetest.NewEnv(value.Limits{})
		table, model := new(members.Table), map[string]content{}
		var it members.Item
		find := func(t *rapid.T) (string, bool) {
			name := texts.Draw(t, "name")
			_, want := model[name]
			require.Equal(t, want, table.Find(env, []byte(name), &it))
			return name, want
		}
		t.Repeat(map[string]func(*rapid.T){
			"put": func(t *rapid.T) {
				name, _ := find(t)
				c := content{texts.Draw(t, "value"), rapid.Bool().Draw(t, "marked")}
				table.Put(env, &it, []byte(name), len(c.value), c.marked)
				copy(it.Value(), c.value)
				model[name] = c
			},
			"remove": func(t *rapid.T) {
				if name, found := find(t); found {
					table.Remove(env, &it)
					delete(model, name)
				}
			},
			"remove a block": func(t *rapid.T) {
				if name, found := find(t); found {
					require.Equal(t, name, string(members.Name(env.Heap, it.Ref)))
					table.RemoveBlocks(env, []mem.Ref{it.Ref})
					delete(model, name)
				}
			},
			"copy": func(*rapid.T) {
				duplicate := new(members.Table)
				table.CopyTo(env, duplicate)
				table.Clear(env)
				table = duplicate
			},
			"": func(t *rapid.T) {
				seen := map[string]content{}
				note := func(it *members.Item) { seen[string(it.Name())] = content{string(it.Value()), it.Marked} }
				for cursor := table.Scan(env, 0, 3, note); cursor != 0; {
					cursor = table.Scan(env, cursor, 3, note)
				}
				require.True(t, maps.Equal(model, seen))
				env.Mem.Drain()
				require.EqualValues(t, env.Heap.Used(), table.Bytes(env))
			},
		})
		table.Clear(env)
		valuetest.Close(t, env)
	})
}

func TestSamplesAreDistinctAndReachEveryMember(t *testing.T) {
	const size = 800
	env, table := valuetest.NewEnv(value.Limits{}), new(members.Table)
	var it members.Item
	for i := range size {
		name := []byte(strconv.Itoa(i))
		table.Find(env, name, &it)
		table.Put(env, &it, name, 0, false)
	}
	ever := map[mem.Ref]bool{}
	for round := range 2000 {
		count, picked := 1+round%45, map[mem.Ref]bool{}
		visits := 0
		table.Sample(env, value.Sample{Count: count}, func(it members.Item) {
			picked[it.Ref], ever[it.Ref] = true, true
			visits++
		})
		require.Equal(t, [2]int{count, count}, [2]int{visits, len(picked)})
	}
	require.Len(t, ever, size) // each is expected 57 times
	table.Clear(env)
	valuetest.Close(t, env)
}
