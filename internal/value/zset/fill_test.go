package zset

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/valuetest"
)

func TestFillerTakesAnyOrderAndNoRepeat(t *testing.T) {
	var f Filler
	rapid.Check(t, func(t *rapid.T) {
		c, m := drawChooser(t), model{}
		for range rapid.SampledFrom([]int{1, 30, 200, 1500}).Draw(t, "count") {
			m[c.name()] = c.score()
		}
		given := m.sorted()
		switch rapid.SampledFrom([]string{"up", "down", "any"}).Draw(t, "order") {
		case "down":
			slices.Reverse(given)
		case "any":
			c.Shuffle(len(given), func(i, j int) { given[i], given[j] = given[j], given[i] })
		}
		repeats := rapid.Bool().Draw(t, "repeats")
		if repeats {
			given = slices.Insert(given, c.IntN(len(given)), member{given[c.IntN(len(given))].name, c.score()})
		}
		z := Of(&value.Cell{Env: newEnv()})
		f.Start(z.cell, c.IntN(2)*len(given))
		for _, next := range given {
			f.Add([]byte(next.name), next.score)
		}
		if require.Equal(t, !repeats, f.Finish()); !repeats {
			check(t, z, m.sorted())
		}
		release(z)
		valuetest.Close(t, z.cell.Env)
	})
}
