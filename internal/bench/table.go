//go:build linux

package bench

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/montanaflynn/stats"
)

// metric is a column of figures.
type metric struct {
	title  string
	better direction
}

type direction int

const (
	unranked direction = iota // shown without a ratio
	higher
	lower
)

// sample is one measurement of one server, a figure for each metric.
type sample []float64

// table prints a line for each row as it is measured. A cell holds the servers'
// medians, and is followed by the first server's ratio to the best of the rest.
type table struct {
	*bench
	title, note string
	metrics     []metric

	rows   []string
	ratios [][]float64 // by metric, then row
}

const (
	nameWidth   = 36
	figureWidth = 8
	ratioTitle  = "Ratio"
)

func (b *bench) newTable(title, note string, metrics ...metric) *table {
	return &table{bench: b, title: title, note: note, metrics: metrics, ratios: make([][]float64, len(metrics))}
}

// add prints a row from each server's samples.
func (t *table) add(name string, samples [][]sample) error {
	var text string
	if len(t.rows) == 0 {
		text = t.heading()
	}
	t.rows = append(t.rows, name)
	t.rowsRun++
	text += t.line(name, func(m int) (string, string) {
		figures := medians(samples, m)
		r := ratio(figures, t.metrics[m].better)
		t.ratios[m] = append(t.ratios[m], r)
		cells := make([]string, len(figures))
		for i, figure := range figures {
			cells[i] = formatFigure(figure)
		}
		return strings.Join(cells, " / "), formatRatio(r)
	})
	_, err := fmt.Fprint(t.out, text)
	return err
}

// summarize prints each metric's geometric mean and worst row.
func (t *table) summarize() error {
	if len(t.rows) < 2 || len(t.Servers) < 2 {
		return nil
	}
	means := t.line("**Geometric mean**", func(m int) (string, string) {
		mean, _ := stats.GeometricMean(t.ratios[m]) // NaN on error
		return "", formatRatio(mean)
	})
	worst := t.line("**Worst row**", func(m int) (string, string) {
		least := slices.Min(t.ratios[m])
		if math.IsNaN(least) {
			return "", formatRatio(least)
		}
		return t.rows[slices.Index(t.ratios[m], least)], formatRatio(least)
	})
	_, err := fmt.Fprint(t.out, means, worst)
	return err
}

func (t *table) heading() string {
	return fmt.Sprintf("\n### %s\n\n%s\n\n", t.title, t.note) +
		t.line("Row", func(m int) (string, string) { return t.metrics[m].title, ratioTitle }) +
		t.line("---", func(int) (string, string) { return "--:", "--:" })
}

func (t *table) line(name string, cells func(metric int) (figures, ratio string)) string {
	var line strings.Builder
	fmt.Fprintf(&line, "| %-*s |", nameWidth, name)
	for i, m := range t.metrics {
		figures, ratio := cells(i)
		fmt.Fprintf(&line, " %*s |", max(len(m.title), figureWidth*len(t.Servers)), figures)
		if m.better != unranked && len(t.Servers) > 1 {
			fmt.Fprintf(&line, " %*s |", len(ratioTitle), ratio)
		}
	}
	return line.String() + "\n"
}

// medians returns each server's median of one metric.
func medians(samples [][]sample, metric int) []float64 {
	result := make([]float64, len(samples))
	for server, rounds := range samples {
		figures := make([]float64, len(rounds))
		for i, s := range rounds {
			figures[i] = s[metric]
		}
		result[server], _ = stats.Median(figures) // NaN on error
	}
	return result
}

// ratio says how many times better the first figure is than the best of the
// rest. It is NaN where that has no meaning.
func ratio(figures []float64, better direction) float64 {
	switch {
	case better == unranked || len(figures) < 2 || slices.Min(figures) <= 0:
		return math.NaN()
	case better == higher:
		return figures[0] / slices.Max(figures[1:])
	default:
		return slices.Min(figures[1:]) / figures[0]
	}
}

func formatRatio(r float64) string {
	if math.IsNaN(r) {
		return "n/a"
	}
	return strconv.FormatFloat(r, 'f', 2, 64)
}

// formatFigure keeps three significant digits or so, without an exponent.
func formatFigure(figure float64) string {
	decimals := 0
	for limit := 100.0; decimals < 3 && math.Abs(figure) < limit; limit /= 10 {
		decimals++
	}
	return strconv.FormatFloat(figure, 'f', decimals, 64)
}

func formatSize(size int) string {
	if size%kB == 0 {
		return fmt.Sprintf("%d kB", size/kB)
	}
	return fmt.Sprintf("%d B", size)
}
