// Sorrel-bench measures Sorrel beside Redis and Valkey, and prints the results
// as Markdown. See docs/benchmark-method.md.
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
