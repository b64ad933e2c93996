package streamcmd

import "github.com/sorrel-db/sorrel/internal/command"

var xLen = command.Spec{
	Name:  "XLEN",
	Arity: command.Exactly(2),
	Flags: command.ReadOnly | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RO)},
	Doc:   command.Doc{Summary: "Counts a stream's entries.", Syntax: "key", Complexity: "O(1)", Since: "5.0.0"},
	Run:   runLen,
}

func runLen(c *command.Call) error {
	switch s, err := read(c, 0); {
	case err != nil:
		return err
	case s.Exists():
		c.Out.Int(s.Len())
	default:
		c.Out.Int(0)
	}
	return nil
}

var (
	xRange = ranged("XRANGE", "start end", "oldest", func(c *command.Call) error {
		return runRange(c, c.Args[2], c.Args[3], false)
	})
	xRevRange = ranged("XREVRANGE", "end start", "newest", func(c *command.Call) error {
		return runRange(c, c.Args[3], c.Args[2], true)
	})
)

func ranged(name, bounds, first string, run command.Handler) command.Spec {
	return command.Spec{
		Name:  name,
		Arity: command.AtLeast(4),
		Flags: command.ReadOnly,
		Keys:  []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
		Doc: command.Doc{
			Summary:    "Returns a stream's entries between two IDs, " + first + " first.",
			Syntax:     "key " + bounds + " [COUNT count:int]",
			Complexity: "O(log N + M) for M entries returned",
			Since:      "5.0.0",
		},
		Run: run,
	}
}

func runRange(c *command.Call, start, end []byte, backward bool) error {
	low, high, err := parseRange(start, end)
	if err != nil {
		return err
	}
	limit := int64(unlimited)
	for args := c.Args[4:]; len(args) > 0; args = args[2:] {
		if len(args) < 2 || !command.Is(args[0], "COUNT") {
			return command.ErrSyntax
		}
		if limit, err = command.Int(args[1]); err != nil {
			return err
		}
		limit = max(limit, 0)
	}
	var w entryWriter
	switch s, err := read(c, 0); {
	case err != nil:
		return err
	case !s.Exists():
		c.Out.Array(0)
	case limit == 0:
		c.Out.NullArray()
	case backward:
		w.Backward(s, low, high)
		w.writeAll(c.Out, limit)
	default:
		w.Forward(s, low, high)
		w.writeAll(c.Out, limit)
	}
	return nil
}
