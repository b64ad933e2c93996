package bloomcmd

import (
	"errors"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/bloom"
)

var (
	add = adder("BF.ADD", command.Exactly(3), runAdd, command.Doc{
		Summary:    "Puts an item in a Bloom filter, and tells whether it was surely new.",
		Syntax:     "key item",
		Complexity: "O(K) for K hashes in all sub-filters",
	})
	mAdd = adder("BF.MADD", command.AtLeast(3), runMAdd, command.Doc{
		Summary:    "Puts items in a Bloom filter, and tells which were surely new.",
		Syntax:     "key item...",
		Complexity: "O(N*K) for N items and K hashes in all sub-filters",
	})
	insert = adder("BF.INSERT", command.AtLeast(4), runInsert, command.Doc{
		Summary: "Puts items in a Bloom filter, and says how to create it if it is missing.",
		Syntax: "key [CAPACITY capacity:int] [ERROR error-rate:float] [EXPANSION expansion:int] " +
			"[NOCREATE] [NONSCALING] ITEMS item...",
		Complexity: "O(N*K) for N items and K hashes in all sub-filters",
	})
)

func adder(name string, arity command.Arity, run command.Handler, doc command.Doc) command.Spec {
	doc.Since = "1.0.0"
	return command.Spec{
		Name: name, Arity: arity, Flags: command.Write | command.DenyOOM, Doc: doc, Run: run,
		Keys: []command.KeySpec{command.KeyAt(1, command.RW|command.Access|command.Insert)},
	}
}

// A creation says what to do about a missing filter.
type creation struct {
	params
	forbidden bool
}

func edit(c *command.Call, missing creation) (bloom.Filter, error) {
	cell, err := c.Tx.Edit(c.Keys[0], value.Bloom)
	if err != nil {
		return bloom.Filter{}, err
	}
	if cell.IsEmpty() {
		if missing.forbidden {
			return bloom.Filter{}, errNotFound
		}
		if err := bloom.Create(cell, missing.Params); err != nil {
			return bloom.Filter{}, refusal(err)
		}
	}
	return bloom.Open(cell), nil
}

func runAdd(c *command.Call) error {
	filter, err := edit(c, creation{params: defaultParams()})
	if err != nil {
		return err
	}
	added, err := filter.Add(c.Args[2])
	if err != nil {
		return refusal(err)
	}
	c.Out.Bool(added)
	return nil
}

func runMAdd(c *command.Call) error { return addAll(c, creation{params: defaultParams()}, c.Args[2:]) }

// addAll replies for each item. The reply ends early, with an error, at one that finds a filter full.
func addAll(c *command.Call, missing creation, items [][]byte) error {
	filter, err := edit(c, missing)
	if err != nil {
		return err
	}
	start, replies := c.Out.Mark(), 0
	for ; replies < len(items) && !errors.Is(err, bloom.ErrFull); replies++ {
		var added bool
		if added, err = filter.Add(items[replies]); err != nil {
			c.Server.WriteError(c.Out, refusal(err))
		} else {
			c.Out.Bool(added)
		}
	}
	c.Out.ArrayAt(start, replies)
	return nil
}

func runInsert(c *command.Call) error {
	missing := creation{params: defaultParams()}
	for words := c.Args[2:]; len(words) > 0; {
		if command.Is(words[0], "ITEMS") {
			if len(words) == 1 {
				break
			}
			return addAll(c, missing, words[1:])
		}
		taken, err := missing.parseOption(words)
		if err != nil {
			return err
		}
		words = words[taken:]
	}
	return c.Spec.ErrArity()
}

// parseOption returns how many words it took. It takes an option that lacks its value, since no items can follow.
func (cr *creation) parseOption(words [][]byte) (taken int, err error) {
	switch word, last := words[0], len(words) == 1; {
	case command.Is(word, "NOCREATE"):
		cr.forbidden = true
		return 1, nil
	case command.Is(word, "NONSCALING"):
		cr.Scales = false
		return 1, nil
	case command.Is(word, "CAPACITY"):
		if !last && cr.setCapacity(words[1]) != nil {
			err = resp.Error("Bad capacity")
		}
	case command.Is(word, "ERROR"):
		if !last && cr.setErrorRate(words[1]) != nil {
			err = resp.Error("Bad error rate")
		}
	case command.Is(word, "EXPANSION"):
		if !last && cr.setExpansion(words[1]) != nil {
			err = resp.Error("Bad expansion")
		}
	default:
		err = resp.Error("Unknown argument received")
	}
	return min(2, len(words)), err
}
