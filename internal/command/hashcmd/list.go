package hashcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value"
)

var hGetAll = command.Spec{
	Name:  "HGETALL",
	Arity: command.Exactly(2),
	Flags: command.ReadOnly,
	Keys:  key(command.RO | command.Access),
	Tips:  "nondeterministic_output_order",
	Doc: command.Doc{
		Summary:    "Returns every field of a hash with its value.",
		Syntax:     "key",
		Complexity: "O(N) for N fields in the hash",
		Since:      "2.0.0",
	},
	Run: runHGetAll,
}

func runHGetAll(c *command.Call) error {
	h, err := read(c)
	if err != nil {
		return err
	}
	c.Out.Map(h.Live())
	h.Each(func(name, text []byte) {
		c.Out.Bulk(name)
		c.Out.Bulk(text)
	})
	return nil
}

var hKeys = command.Spec{
	Name:  "HKEYS",
	Arity: command.Exactly(2),
	Flags: command.ReadOnly,
	Keys:  key(command.RO | command.Access),
	Tips:  "nondeterministic_output_order",
	Doc: command.Doc{
		Summary:    "Returns the names of a hash's fields.",
		Syntax:     "key",
		Complexity: "O(N) for N fields in the hash",
		Since:      "2.0.0",
	},
	Run: runHKeys,
}

func runHKeys(c *command.Call) error {
	h, err := read(c)
	if err != nil {
		return err
	}
	c.Out.Array(h.Live())
	h.Each(func(name, _ []byte) { c.Out.Bulk(name) })
	return nil
}

var hVals = command.Spec{
	Name:  "HVALS",
	Arity: command.Exactly(2),
	Flags: command.ReadOnly,
	Keys:  key(command.RO | command.Access),
	Tips:  "nondeterministic_output_order",
	Doc: command.Doc{
		Summary:    "Returns the values of a hash's fields.",
		Syntax:     "key",
		Complexity: "O(N) for N fields in the hash",
		Since:      "2.0.0",
	},
	Run: runHVals,
}

func runHVals(c *command.Call) error {
	h, err := read(c)
	if err != nil {
		return err
	}
	c.Out.Array(h.Live())
	h.Each(func(_, text []byte) { c.Out.Bulk(text) })
	return nil
}

var hScan = command.Spec{
	Name:  "HSCAN",
	Arity: command.AtLeast(3),
	Flags: command.ReadOnly,
	Keys:  key(command.RO | command.Access),
	Tips:  "nondeterministic_output",
	Doc: command.Doc{
		Summary:    "Returns some fields with their values, and a cursor from which to go on.",
		Syntax:     "key cursor:int [MATCH pattern:pattern] [COUNT count:int] [NOVALUES]",
		Complexity: "O(N) for a count of N",
		Since:      "2.8.0",
	},
	Run: runHScan,
}

func runHScan(c *command.Call) error {
	cursor, err := command.ParseCursor(c.Args[2])
	if err != nil {
		return err
	}
	h, err := read(c)
	if err != nil {
		return err
	}
	words, withValues := c.Args[3:], true
	if h.Len() == 0 {
		words = nil // Redis does not look at the options then
	}
	options, err := command.ParseScanOptions(words, func(rest [][]byte) int {
		if !command.Is(rest[0], "NOVALUES") {
			return 0
		}
		withValues = false
		return 1
	})
	if err != nil {
		return err
	}

	c.Out.Array(2)
	mark, written := c.Out.Mark(), 0
	next := h.Scan(cursor, options.Count, func(name, text []byte) {
		if !options.Match.Admits(c.Tx, name) {
			return
		}
		c.Out.Bulk(name)
		if written++; withValues {
			c.Out.Bulk(text)
			written++
		}
	})
	c.Out.ArrayAt(mark, written)
	c.Out.BulkIntAt(mark, int64(next))
	return nil
}

var hRandField = command.Spec{
	Name:  "HRANDFIELD",
	Arity: command.AtLeast(2),
	Flags: command.ReadOnly,
	Keys:  key(command.RO | command.Access),
	Tips:  "nondeterministic_output",
	Doc: command.Doc{
		Summary:    "Returns fields picked at random. A negative count allows repeats.",
		Syntax:     "key [count:int [WITHVALUES]]",
		Complexity: "O(N) for a count of N",
		Since:      "6.2.0",
	},
	Run: runHRandField,
}

func runHRandField(c *command.Call) error {
	if len(c.Args) == 2 {
		return pickOne(c)
	}
	sample, withValues, err := command.ParseSample(c.Args[2:], "WITHVALUES")
	if err != nil {
		return err
	}
	h, err := read(c)
	if err != nil {
		return err
	}
	size, err := command.SampleSize(sample, h.Live())
	if err != nil {
		return err
	}
	nested := withValues && c.Out.Protocol == resp.RESP3
	if withValues && !nested {
		size *= 2
	}
	c.Out.Array(size)
	h.Sample(sample, func(name, text []byte) {
		if nested {
			c.Out.Array(2)
		}
		if c.Out.Bulk(name); withValues {
			c.Out.Bulk(text)
		}
	})
	return nil
}

func pickOne(c *command.Call) error {
	h, err := read(c)
	switch {
	case err != nil:
		return err
	case h.Live() == 0:
		c.Out.Null()
	default:
		h.Sample(value.Sample{Count: 1}, func(name, _ []byte) { c.Out.Bulk(name) })
	}
	return nil
}
