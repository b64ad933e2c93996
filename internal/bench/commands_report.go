//go:build linux

package bench

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/montanaflynn/stats"
)

// reportSweep prints a summary of each family, and then the rows with a thin margin or none, worst first.
func (b *bench) reportSweep(title string, findings []finding) error {
	if len(findings) == 0 {
		return nil
	}
	b.rowsRun += len(findings)
	slices.SortStableFunc(findings, func(x, y finding) int { return cmp.Compare(x.ratio(), y.ratio()) })
	// Rows with no peer have no ratio, and sort first.
	ranked := slices.DeleteFunc(slices.Clone(findings), func(f finding) bool { return math.IsNaN(f.ratio()) })
	alone := findings[:len(findings)-len(ranked)]

	var text strings.Builder
	fmt.Fprintf(&text, "\n### %s\n\nServer CPU per request. Large is %d elements or bytes, and many is %d. Rows with no peer: %d.\n",
		title, b.drillScale().size, manyWidth, len(alone))
	if len(ranked) > 0 {
		families := map[string][]finding{}
		for _, f := range ranked {
			family := string(f.subject().Group())
			families[family] = append(families[family], f)
		}
		text.WriteString("\n| Family | Rows | Behind | Geometric mean | Worst row | Ratio |\n| --- | --: | --: | --: | --- | --: |\n")
		for _, family := range slices.Sorted(maps.Keys(families)) {
			text.WriteString(familyLine(family, families[family]))
		}
		text.WriteString(familyLine("**All**", ranked))
	}
	listed := ranked[:countUnder(ranked, thinMargin)]
	if b.AllRows || len(ranked) == 0 {
		listed = slices.Concat(ranked, alone)
	}
	if len(listed) > 0 {
		text.WriteString("\n| Row | Server CPU, ns/request | Ratio |\n| --- | --: | --: |\n")
	}
	for _, f := range listed {
		fmt.Fprintf(&text, "| %-*s | %s | %s |\n", nameWidth, f.name(), formatFigures(f.costs), formatRatio(f.ratio()))
	}
	_, err := fmt.Fprint(b.out, text.String())
	return err
}

func familyLine(family string, worstFirst []finding) string {
	logs := make([]float64, len(worstFirst))
	for i, f := range worstFirst {
		logs[i] = math.Log(f.ratio())
	}
	mean, _ := stats.Mean(logs) // there is a row; the product of hundreds could overflow
	return fmt.Sprintf("| %s | %d | %d | %s | %s | %s |\n", family, len(worstFirst), countUnder(worstFirst, 1),
		formatRatio(math.Exp(mean)), worstFirst[0].name(), formatRatio(worstFirst[0].ratio()))
}

func countUnder(worstFirst []finding, limit float64) int {
	n, _ := slices.BinarySearchFunc(worstFirst, limit, func(f finding, limit float64) int { return cmp.Compare(f.ratio(), limit) })
	return n
}

func formatFigures(figures []float64) string {
	cells := make([]string, len(figures))
	for i, figure := range figures {
		if cells[i] = "n/a"; !math.IsNaN(figure) {
			cells[i] = formatFigure(figure)
		}
	}
	return strings.Join(cells, " / ")
}
