package zset

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/valuetest"
)

func BenchmarkSet(b *testing.B) {
	for _, shape := range []struct{ members, scores int }{{8, 1000}, {1e6, 1e9}, {1e6, 1}} {
		env := newEnv()
		z, name := Of(&value.Cell{Env: env}), []byte("member:0000000")
		nameOf := func(n int) []byte {
			for i := len(name) - 1; name[i] != ':'; i, n = i-1, n/10 {
				name[i] = '0' + byte(n%10)
			}
			return name
		}
		for i := range shape.members {
			_, _, _ = z.Add(nameOf(i), float64(rand.IntN(shape.scores)), 0)
		}
		run := func(what string, op func()) {
			b.Run(fmt.Sprintf("members=%d/scores=%d/%s", shape.members, shape.scores, what), func(b *testing.B) {
				for b.Loop() {
					op()
				}
				b.ReportMetric(float64(int(env.Heap.Used())+len(z.cell.Packed))/float64(shape.members)-float64(len(name)), "B/member")
			})
		}
		walk := func(span Span) {
			for name := range z.Walk(span, Ascending) {
				_ = name[0]
			}
		}
		run("rank", func() { z.Rank(nameOf(rand.IntN(shape.members))) })
		run("ten by rank", func() { walk(z.All().Slice(rand.IntN(shape.members/8), 10, Ascending)) })
		run("ten by score", func() {
			walk(z.ByScore(ScoreBound{Score: float64(rand.IntN(shape.scores))}, ScoreBound{Score: 1e9}).Slice(0, 10, Ascending))
		})
		result := Of(&value.Cell{Env: env})
		run("union", func() {
			result.cell.Reset(nil, 0, 0)
			combiner := CombinerOf(env)
			combiner.Add(z.cell, value.SortedSet)
			combiner.Add(z.cell, value.SortedSet)
			combiner.Union(Sum).Store(result.cell)
			combiner.Reset()
			release(result)
		})
		run("update", func() { _, _, _ = z.Add(nameOf(rand.IntN(shape.members)), float64(rand.IntN(shape.scores+1)), 0) })
		run("increment", func() { _, _, _ = z.Add(nameOf(rand.IntN(shape.members)), 1, Increment) })
		release(z)
		valuetest.Close(b, env)
	}
}
