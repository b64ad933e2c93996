// Package chart draws the headline figures as SVG. It reads them from the benchmark's own
// Markdown, so that suites may be run apart and the picture cannot differ from the tables.
package chart

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strconv"
	"strings"
)

//go:embed chart.svg.tmpl
var drawing string

// A headline is a column of a table that has a summary.
type headline struct{ label, table, column string }

const cpuColumn = "Server CPU, ns/command"

func headlines() []headline {
	return []headline{
		{"Strings, pipelined", "Pipelined", cpuColumn},
		{"Strings, one at a time", "Unpipelined", cpuColumn},
		{"Other types, pipelined", "Data types", cpuColumn},
		{"Scripts and transactions", "Scripts and transactions", cpuColumn},
		{"Memory overhead of strings", "Memory", "Overhead, B/key"},
	}
}

// The layout, in pixels.
const (
	origin, perUnit   = 200, 170
	firstRow, rowStep = 52, 30
)

// A bar is one headline's geometric mean, with a mark at its worst row.
type bar struct {
	Label       string
	Mean, Worst float64
	Y           int
}

// Draw writes the chart of a page that holds the benchmark's tables.
func Draw(out io.Writer, page string) error {
	var bars []bar
	for i, h := range headlines() {
		b := bar{Label: h.label, Y: firstRow + i*rowStep}
		var err error
		if b.Mean, err = h.ratio(page, "**Geometric mean**"); err != nil {
			return err
		}
		if b.Worst, err = h.ratio(page, "**Worst row**"); err != nil {
			return err
		}
		bars = append(bars, b)
	}
	length := func(ratio float64) int { return int(ratio * perUnit) }
	t := template.Must(template.New("chart").Funcs(template.FuncMap{"length": length}).Parse(drawing))
	return t.Execute(out, struct {
		Bars           []bar
		Origin, Bottom int
	}{bars, origin, firstRow + len(bars)*rowStep})
}

// ratio returns the ratio that follows the headline's column in a row.
func (h headline) ratio(page, row string) (float64, error) {
	_, section, _ := strings.Cut(strings.ReplaceAll(page, "\r\n", "\n"), "### "+h.table+"\n")
	section, _, _ = strings.Cut(section, "\n#")
	at := 0
	for line := range strings.Lines(section) {
		cells := strings.Split(line, "|")
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		if at == 0 {
			at = slices.Index(cells, h.column) + 1
		} else if at < len(cells) && cells[1] == row {
			return strconv.ParseFloat(cells[at], 64)
		}
	}
	return 0, fmt.Errorf("no table %q with a column %q and a row %q", h.table, h.column, row)
}
