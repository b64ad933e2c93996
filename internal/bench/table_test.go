//go:build linux

package bench

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTableComparesMediansWithTheBetterPeer(t *testing.T) {
	var out strings.Builder
	b := &bench{Options: Options{Servers: []string{"a", "b", "c"}}, out: &out}
	table := b.newTable("Title", "Note.", metric{"Rate", higher}, metric{"Cost", lower}, metric{"Aside", unranked})
	require.NoError(t, table.add("one", [][]sample{
		{{9999, 100, 1}, {800, 100, 1}, {1, 100, 1}},
		{{100, 400, 2}},
		{{50, 200, 3}},
	}))
	require.NoError(t, table.add("two", [][]sample{{{200, 800, 0.5}}, {{10, 100, 12.34}}, {{100, 900, 0}}}))
	require.NoError(t, table.summarize())

	want := `### Title  Note.
		| Row | Rate | Ratio | Cost | Ratio | Aside |
		| --- | --: | --: | --: | --: | --: |
		| one | 800 / 100 / 50.0 | 8.00 | 100 / 400 / 200 | 2.00 | 1.00 / 2.00 / 3.00 |
		| two | 200 / 10.0 / 100 | 2.00 | 800 / 100 / 900 | 0.12 | 0.500 / 12.3 / 0.000 |
		| **Geometric mean** | | 4.00 | | 0.50 | |
		| **Worst row** | two | 2.00 | two | 0.12 | |`
	require.Equal(t, strings.Fields(want), strings.Fields(out.String()))
}

func TestRatioNeedsAPeerAndPositiveFigures(t *testing.T) {
	require.True(t, math.IsNaN(ratio([]float64{1}, higher)))
	require.True(t, math.IsNaN(ratio([]float64{-1, 5}, lower)))
}
