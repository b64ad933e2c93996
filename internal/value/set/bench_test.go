package set_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/set"
	"github.com/sorrel-db/sorrel/internal/value/valuetest"
)

// BenchmarkAlgebra stores the results of two sets that have half of their members in common.
func BenchmarkAlgebra(b *testing.B) {
	for _, shape := range []struct {
		prefix string
		size   int
	}{{"", 8}, {"", 250}, {"member:", 8}, {"member:", 80}, {"member:", 1_000_000}} {
		env := valuetest.NewEnv(value.Limits{IntSetEntries: 512, SetEntries: 128, SetValue: 64})
		x, y, room := &value.Cell{Env: env}, &value.Cell{Env: env}, &value.Cell{Env: env}
		for i := range shape.size {
			set.Of(x).Add([]byte(shape.prefix + strconv.Itoa(2*i)))
			set.Of(y).Add([]byte(shape.prefix + strconv.Itoa(2*i+i%2)))
		}
		for op, name := range []string{set.Union: "union", set.Intersection: "intersection", set.Difference: "difference"} {
			b.Run(fmt.Sprint(name, "/", shape.prefix, shape.size), func(b *testing.B) {
				for b.Loop() {
					result := set.Operation(op).Apply(set.Of(room), []set.Set{set.Of(x), set.Of(y)})
					result.Store()
					free(room)
					room.Reset(nil, 0, 0)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*shape.size), "ns/member")
			})
		}
		free(x)
		free(y)
		valuetest.Close(b, env)
	}
}
