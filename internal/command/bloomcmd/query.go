package bloomcmd

import (
	"errors"
	"slices"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value/bloom"
)

var (
	exists = reader("BF.EXISTS", command.Exactly(3), runExists, command.Doc{
		Summary:    "Tells whether a Bloom filter may hold an item.",
		Syntax:     "key item",
		Complexity: "O(K) for K hashes in all sub-filters",
		Since:      "1.0.0",
	})
	mExists = reader("BF.MEXISTS", command.AtLeast(3), runMExists, command.Doc{
		Summary:    "Tells which of some items a Bloom filter may hold.",
		Syntax:     "key item...",
		Complexity: "O(N*K) for N items and K hashes in all sub-filters",
		Since:      "1.0.0",
	})
	card = reader("BF.CARD", command.Exactly(2), runCard, command.Doc{
		Summary:    "Gives the number of items that were new to a Bloom filter.",
		Syntax:     "key",
		Complexity: "O(N) for N sub-filters",
		Since:      "2.4.4",
	})
	info = reader("BF.INFO", command.AtLeast(2), runInfo, command.Doc{
		Summary:    "Describes a Bloom filter.",
		Syntax:     "key [CAPACITY|SIZE|FILTERS|ITEMS|EXPANSION]",
		Complexity: "O(N) for N sub-filters",
		Since:      "1.0.0",
	})
)

func reader(name string, arity command.Arity, run command.Handler, doc command.Doc) command.Spec {
	return command.Spec{
		Name: name, Arity: arity, Flags: command.ReadOnly | command.Fast, Doc: doc, Run: run,
		Keys: []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
	}
}

// As in RedisBloom, a key of another type holds no item, and is no error.
func runExists(c *command.Call) error {
	filter, err := read(c)
	for _, item := range c.Args[2:] {
		c.Out.Bool(err == nil && filter.MayContain(item))
	}
	return nil
}

func runMExists(c *command.Call) error {
	c.Out.Array(len(c.Args[2:]))
	return runExists(c)
}

func runCard(c *command.Call) error {
	switch filter, err := read(c); {
	case errors.Is(err, errNotFound):
		c.Out.Int(0)
	case err != nil:
		return err
	default:
		c.Out.Int(int64(filter.Info().Items))
	}
	return nil
}

// A fact is one entry of BF.INFO.
type fact struct {
	option, label string
	number        int64
	absent        bool
}

func factsOf(i bloom.Info) [5]fact {
	// The size is what RedisBloom would report for the same filter. MEMORY USAGE tells what it takes here.
	const filterOverhead, layerOverhead = 32, 64
	return [...]fact{
		{option: "CAPACITY", label: "Capacity", number: int64(i.Capacity)},
		{option: "SIZE", label: "Size", number: int64(filterOverhead + i.Layers*layerOverhead + i.Bytes)},
		{option: "FILTERS", label: "Number of filters", number: int64(i.Layers)},
		{option: "ITEMS", label: "Number of items inserted", number: int64(i.Items)},
		{option: "EXPANSION", label: "Expansion rate", number: int64(i.Expansion), absent: !i.Scales},
	}
}

func runInfo(c *command.Call) error {
	if len(c.Args) > 3 {
		return c.Spec.ErrArity()
	}
	filter, err := read(c)
	if err != nil {
		return err
	}
	all := factsOf(filter.Info())
	facts := all[:]
	if len(c.Args) == 3 {
		i := slices.IndexFunc(facts, func(f fact) bool { return command.Is(c.Args[2], f.option) })
		if i < 0 {
			return resp.Error("Invalid information value")
		}
		facts = facts[i : i+1]
	}
	labelled := len(facts) > 1 || c.Out.Protocol == resp.RESP3
	if labelled {
		c.Out.Map(len(facts))
	} else {
		c.Out.Array(1)
	}
	for _, f := range facts {
		if labelled {
			c.Out.Status(f.label)
		}
		if f.absent {
			c.Out.Null()
		} else {
			c.Out.Int(f.number)
		}
	}
	return nil
}
