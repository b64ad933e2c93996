package hllcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/hll"
)

const (
	errNoSketch  = resp.Error("ERR The specified key does not exist")
	errNotSparse = resp.Error("ERR HLL encoding is not sparse")
	errSIMD      = resp.Error("ERR PFDEBUG SIMD is not supported: the processor decides which instructions are used")
)

var pfDebug = command.Spec{
	Name:  "PFDEBUG",
	Arity: command.Exactly(3),
	Flags: command.Write | command.DenyOOM | command.Admin,
	Keys:  []command.KeySpec{command.KeyAt(2, command.RW|command.Access)},
	Doc: command.Doc{
		Summary:    "Shows a HyperLogLog's ENCODING or its runs (DECODE), or makes it dense (TODENSE) and lists its registers (GETREG).",
		Syntax:     "subcommand key",
		Complexity: "O(N) for a string of N bytes",
		Since:      "2.8.9",
	},
	Run: runPFDebug,
}

// As in Redis, a fault in the key is reported before an unknown subcommand.
func runPFDebug(c *command.Call) error {
	subcommand := c.Args[1]
	if command.Is(subcommand, "SIMD") {
		return errSIMD
	}
	if !c.Tx.Exists(c.Keys[0]) {
		return errNoSketch
	}
	cell, err := edit(c, c.Tx.EditQuietly)
	if err != nil {
		return err
	}
	switch dense := hll.IsDense(cell.Packed); {
	case command.Is(subcommand, "ENCODING"):
		if dense {
			c.Out.Status("dense")
		} else {
			c.Out.Status("sparse")
		}
	case command.Is(subcommand, "DECODE"):
		if dense {
			return errNotSparse
		}
		c.Out.Bulk(hll.DescribeRuns(cell))
	case command.Is(subcommand, "TODENSE"):
		if !hll.MakeDense(cell) {
			return errDamaged
		}
		c.Out.Flag(!dense)
	case command.Is(subcommand, "GETREG"):
		return writeRegisters(c, cell)
	default:
		return resp.Errorf("ERR Unknown PFDEBUG subcommand '%s'", command.Quote(subcommand))
	}
	return nil
}

func writeRegisters(c *command.Call, cell *value.Cell) error {
	const registerCost = 16
	if !hll.MakeDense(cell) {
		return errDamaged
	}
	ranks := hll.Ranks(cell.Packed)
	c.Tx.Spend(len(ranks) * registerCost)
	c.Out.Array(len(ranks))
	for _, rank := range &ranks {
		c.Out.Int(int64(rank))
	}
	return nil
}

var pfSelfTest = command.Spec{
	Name:  "PFSELFTEST",
	Arity: command.Exactly(1),
	Flags: command.Admin,
	Doc: command.Doc{
		Summary:    "Checks that HyperLogLogs are stored and estimated correctly on this machine.",
		Complexity: "O(1), though it counts a million elements",
		Since:      "2.8.9",
	},
	Run: runPFSelfTest,
}

func runPFSelfTest(c *command.Call) error {
	if err := hll.SelfTest(c.Tx); err != nil {
		return resp.Errorf("TESTFAILED %v", err)
	}
	c.Out.OK()
	return nil
}
