package hashcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/value/hash"
)

var hSet = command.Spec{
	Name:   "HSET",
	Arity:  command.AtLeast(4),
	Flags:  command.Write | command.DenyOOM | command.Fast,
	Keys:   key(command.RW | command.Update),
	Member: 2,
	Doc: command.Doc{
		Summary:    "Sets fields, which lose their deadlines, and returns how many are new.",
		Syntax:     "key <field value>...",
		Complexity: "O(N) for N fields named",
		Since:      "2.0.0",
	},
	Run: runHSet,
}

func runHSet(c *command.Call) error {
	added, err := setPairs(c)
	if err == nil {
		c.Out.Int(added)
	}
	return err
}

var hMSet = command.Spec{
	Name:   "HMSET",
	Arity:  command.AtLeast(4),
	Flags:  command.Write | command.DenyOOM | command.Fast,
	Keys:   key(command.RW | command.Update),
	Member: 2,
	Doc: command.Doc{
		Summary:    "Sets fields, which lose their deadlines.",
		Syntax:     "key <field value>...",
		Complexity: "O(N) for N fields named",
		Since:      "2.0.0",

		DeprecatedSince: "4.0.0",
		ReplacedBy:      "HSET",
	},
	Run: runHMSet,
}

func runHMSet(c *command.Call) error {
	_, err := setPairs(c)
	if err == nil {
		c.Out.OK()
	}
	return err
}

func setPairs(c *command.Call) (added int64, err error) {
	pairs := c.Args[2:]
	if len(pairs)%2 != 0 {
		return 0, c.Spec.ErrArity()
	}
	h, err := edit(c)
	if err != nil {
		return 0, err
	}
	h.Reserve(len(pairs) / 2)
	var f hash.Field
	for i := 0; i < len(pairs); i += 2 {
		if h.LookAhead(pairs, i, 2); !h.Find(pairs[i], &f) {
			added++
		}
		h.Set(&f, pairs[i+1], hash.NoDeadline)
		c.Tx.AnnounceField(notify.HSet, c.Keys[0], pairs[i])
	}
	return added, nil
}

var hSetNX = command.Spec{
	Name:   "HSETNX",
	Arity:  command.Exactly(4),
	Flags:  command.Write | command.DenyOOM | command.Fast,
	Keys:   key(command.RW | command.Insert),
	Member: 2,
	Doc: command.Doc{
		Summary:    "Sets a field unless it exists.",
		Syntax:     "key field value",
		Complexity: "O(1)",
		Since:      "2.0.0",
	},
	Run: runHSetNX,
}

func runHSetNX(c *command.Call) error {
	h, err := edit(c)
	if err != nil {
		return err
	}
	var f hash.Field
	vacant := !h.Find(c.Args[2], &f)
	if vacant {
		h.Set(&f, c.Args[3], hash.NoDeadline)
		c.Tx.AnnounceField(notify.HSet, c.Keys[0], c.Args[2])
	}
	c.Out.Flag(vacant)
	return nil
}

var hDel = command.Spec{
	Name:   "HDEL",
	Arity:  command.AtLeast(3),
	Flags:  command.Write | command.Fast,
	Keys:   key(command.RW | command.Delete),
	Member: 2,
	Doc: command.Doc{
		Summary:    "Removes fields, and returns how many existed.",
		Syntax:     "key field...",
		Complexity: "O(N) for N fields named",
		Since:      "2.0.0",
	},
	Run: runHDel,
}

func runHDel(c *command.Call) error {
	h, err := edit(c)
	if err != nil {
		return err
	}
	names, removed := c.Args[2:], int64(0)
	var f hash.Field
	for i, name := range names {
		if h.LookAhead(names, i, 1); h.Find(name, &f) {
			h.Remove(&f)
			c.Tx.AnnounceField(notify.HDel, c.Keys[0], name)
			removed++
		}
	}
	c.Out.Int(removed)
	return nil
}

var hGetDel = command.Spec{
	Name:   "HGETDEL",
	Arity:  command.AtLeast(5),
	Flags:  command.Write | command.Fast,
	Keys:   key(command.RW | command.Access | command.Delete),
	Member: -1,
	Doc: command.Doc{
		Summary:    "Removes fields, and returns their values.",
		Syntax:     "key FIELDS numfields:int field...",
		Complexity: "O(N) for N fields named",
		Since:      "8.0.0",
	},
	Run: runHGetDel,
}

func runHGetDel(c *command.Call) error {
	h, names, err := openFields(c, edit)
	if err != nil {
		return err
	}
	var f hash.Field
	for name := range answerEach(c, h, names) {
		h.Find(name, &f)
		if writeValue(c, &f); f.Exists {
			h.Remove(&f)
			c.Tx.AnnounceField(notify.HDel, c.Keys[0], name)
		}
	}
	return nil
}
