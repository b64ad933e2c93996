package observecmd

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/stats"
)

var latencyHistogram = command.Spec{
	Name:  "HISTOGRAM",
	Arity: command.AtLeast(2),
	Flags: admin,
	Tips:  perNode,
	Doc: command.Doc{
		Summary: "Gives, for some commands or for all, how many calls ended within each doubling of time.",
		Syntax:  "[command...]", Complexity: "O(N) for N commands", Since: "7.0.0",
	},
	Run: runLatencyHistogram,
}

func runLatencyHistogram(c *command.Call) error {
	c.Publish()
	start, written := c.Out.Mark(), 0
	var times stats.Histogram
	for _, spec := range namedCommands(c, c.Args[2:]) {
		if c.Latencies(spec, &times) {
			c.Out.BulkString(spec.FullName())
			writeHistogram(c.Out, &times)
			written++
		}
	}
	c.Out.MapAt(start, written)
	return nil
}

// namedCommands returns, once each, the commands with some full names and their subcommands. No names stand for all that have been used.
func namedCommands(c *command.Call, names [][]byte) (specs []*command.Spec) {
	if len(names) == 0 {
		return slices.Collect(c.UsedCommands())
	}
	seen := map[*command.Spec]bool{nil: true}
	add := func(spec *command.Spec) {
		if !seen[spec] {
			seen[spec], specs = true, append(specs, spec)
		}
	}
	for _, name := range names {
		c.Tx.Spend(command.RequestCost)
		container, sub, isSub := bytes.Cut(name, []byte("|"))
		switch spec := c.Server.Commands.Find(container); {
		case spec == nil:
		case isSub:
			add(spec.Subcommand(sub))
		default:
			add(spec)
			for i := range spec.Subcommands {
				add(&spec.Subcommands[i])
			}
		}
	}
	return specs
}

// writeHistogram gives running totals, at those doublings of 1024 ns at which they rise.
func writeHistogram(out *resp.Writer, times *stats.Histogram) {
	const firstDoubling = 10
	var calls [64]int64 // by the bits in their nanoseconds
	for from, n := range times.Buckets() {
		calls[max(firstDoubling, bits.Len64(uint64(from)))] += n
	}
	out.Map(2)
	out.BulkString("calls")
	out.Int(times.Total())
	out.BulkString("histogram_usec")
	start, written, total := out.Mark(), 0, int64(0)
	for doubling, n := range calls {
		if total += n; n > 0 {
			bound := int64(1) << doubling
			out.Int((bound + bound/128) / 1000) // Redis's bounds are this much wider
			out.Int(total)
			written++
		}
	}
	out.MapAt(start, written)
}
