package load_test

import (
	"encoding/binary"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/rdb/load"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/valuetest"
)

// An outcome is what became of a payload.
type outcome struct {
	Refused, Large bool
	Packed         string
}

func outcomeOf(env *value.Env, body []byte) outcome {
	var p load.Payload
	c := &value.Cell{Env: env}
	if p.Read(c, rdb.AppendFooter(body, rdb.Version14)) != nil {
		return outcome{Refused: true}
	}
	defer p.Discard()
	return outcome{Large: c.Root != 0, Packed: string(c.Packed)}
}

// A listpack that does not state its count is built an element at a time.
func TestAListpackGivesTheSameValueWholeAsByElements(t *testing.T) {
	limits := config.Default().Values
	limits.HashEntries, limits.SetEntries, limits.SortedSetEntries = 5, 5, 5
	env := valuetest.NewEnv(limits)
	defer valuetest.Close(t, env)
	names := rapid.StringMatching(`[ab]{0,2}|-?[0-9]{1,20}|item:[0-9]{12}|x{63,65}|y{207,208}`)
	scores := rapid.SampledFrom([]string{"1", "2", "-0", "0.5", "1e300", "-70000", "inf", "nan", "one"})
	types := []rdb.Type{rdb.TypeListQuicklist2, rdb.TypeSetListpack, rdb.TypeHashListpack, rdb.TypeZSetListpack}
	rapid.Check(t, func(t *rapid.T) {
		for _, kind := range types {
			elements, head := rapid.SliceOfN(names, 0, 12).Draw(t, "elements"), []byte{byte(kind)}
			for i := 1; i < len(elements) && kind == rdb.TypeZSetListpack; i += 2 {
				elements[i] = scores.Draw(t, "score")
			}
			if kind == rdb.TypeListQuicklist2 {
				head = encode(head, 1, int(rdb.NodePacked))
			}
			counted := listpack(elements...)
			uncounted := counted[:4] + "\xff\xff" + counted[6:]
			require.Equal(t, outcomeOf(env, encode(head, uncounted)), outcomeOf(env, encode(head, counted)))
		}
	})
}

func TestAnIntsetGivesTheSameValueAsItsMembers(t *testing.T) {
	limits := config.Default().Values
	limits.IntSetEntries, limits.SetEntries = 5, 5
	env := valuetest.NewEnv(limits)
	defer valuetest.Close(t, env)
	rapid.Check(t, func(t *rapid.T) {
		numbers := slices.Sorted(slices.Values(rapid.SliceOfN(rapid.Int64(), 0, 7).Draw(t, "numbers")))
		intset := binary.LittleEndian.AppendUint32([]byte{8, 0, 0, 0}, uint32(len(numbers)))
		members := encode([]byte{byte(rdb.TypeSet)}, len(numbers))
		for _, n := range numbers {
			intset, members = binary.LittleEndian.AppendUint64(intset, uint64(n)), encode(members, strconv.FormatInt(n, 10))
		}
		require.Equal(t, outcomeOf(env, members), outcomeOf(env, encode([]byte{byte(rdb.TypeSetIntset)}, string(intset))))
	})
}
