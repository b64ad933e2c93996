package command

import (
	"iter"

	"github.com/sorrel-db/sorrel/internal/stats"
)

// What it costs for each event loop, in the units of Spend, to look through its counts and to add one of its histograms.
const countsCost, histogramCost = 2 << 10, 8 << 10

// UsedCommands yields the commands and subcommands that have run or been refused.
func (c *Call) UsedCommands() iter.Seq[*Spec] {
	return func(yield func(*Spec) bool) {
		cost := c.Server.EventLoops * countsCost
		c.Tx.Spend(cost)
		used := c.Server.Stats.Used()
		for spec := range c.Server.Commands.Each() {
			if !used[spec.id] {
				continue
			}
			if c.Tx.Spend(cost); !yield(spec) {
				return
			}
		}
	}
}

// Latencies returns a command's totals, with a histogram if its calls have been tracked.
func (c *Call) Latencies(spec *Spec) stats.Command {
	c.Tx.Spend(c.Server.EventLoops * histogramCost)
	return c.Server.Stats.CommandWithLatencies(spec.id)
}
