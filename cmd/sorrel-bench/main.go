// Sorrel-bench measures Sorrel beside Redis and Valkey, and prints the results
// as Markdown. See docs/benchmarks.md.
package main

import (
	"fmt"
	"os"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "sorrel-bench:", err)
		os.Exit(1)
	}
}
