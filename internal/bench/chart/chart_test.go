package chart_test

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/sorrel-db/sorrel/internal/bench/chart"
)

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("../../../docs/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheManualsChartShowsItsFigures(t *testing.T) {
	var drawn strings.Builder
	if err := chart.Draw(&drawn, read(t, "benchmarks.md")); err != nil {
		t.Fatal(err)
	}
	if drawn.String() != read(t, "chart.svg") {
		t.Error("run: go run ./cmd/sorrel-bench -chart docs/benchmarks.md > docs/chart.svg")
	}
}

func TestAMissingTableIsNamed(t *testing.T) {
	page := strings.Replace(read(t, "benchmarks.md"), "### Unpipelined", "### Other", 1)
	if err := chart.Draw(io.Discard, page); err == nil || !strings.Contains(err.Error(), `"Unpipelined"`) {
		t.Errorf("got %v", err)
	}
}

func FuzzDraw(f *testing.F) {
	f.Add("### Pipelined\n| Row | Server CPU, ns/command | Ratio |\n| **Geometric mean** | | 2.00 |\n")
	f.Fuzz(func(t *testing.T, page string) {
		var drawn strings.Builder
		if err := chart.Draw(&drawn, page); (err == nil) != strings.HasSuffix(drawn.String(), "</svg>\n") {
			t.Errorf("drew %q, with error %v", drawn.String(), err)
		}
	})
}
