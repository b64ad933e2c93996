package hashcmd

import (
	"iter"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/value/hash"
)

var hGet = command.Spec{
	Name:   "HGET",
	Arity:  command.Exactly(3),
	Flags:  command.ReadOnly | command.Fast,
	Keys:   key(command.RO | command.Access),
	Member: 2,
	Doc: command.Doc{
		Summary:    "Looks up one field, and gives null if it is missing.",
		Syntax:     "key field",
		Complexity: "O(1)",
		Since:      "2.0.0",
	},
	Run: runHGet,
}

func runHGet(c *command.Call) error {
	var f hash.Field
	if err := readField(c, &f); err != nil {
		return err
	}
	writeValue(c, &f)
	return nil
}

// readField looks up the field that follows the key.
func readField(c *command.Call, f *hash.Field) error {
	h, err := read(c)
	if err == nil {
		h.Find(c.Args[2], f)
	}
	return err
}

func writeValue(c *command.Call, f *hash.Field) {
	if f.Exists {
		c.Out.Bulk(f.Value())
	} else {
		c.Out.Null()
	}
}

var hMGet = command.Spec{
	Name:   "HMGET",
	Arity:  command.AtLeast(3),
	Flags:  command.ReadOnly | command.Fast,
	Keys:   key(command.RO | command.Access),
	Member: 2,
	Doc: command.Doc{
		Summary:    "Looks up several fields, and gives null for each that is missing.",
		Syntax:     "key field...",
		Complexity: "O(N) for N fields named",
		Since:      "2.0.0",
	},
	Run: runHMGet,
}

func runHMGet(c *command.Call) error {
	h, err := read(c)
	if err != nil {
		return err
	}
	var f hash.Field
	for name := range answerEach(c, h, c.Args[2:]) {
		h.Find(name, &f)
		writeValue(c, &f)
	}
	return nil
}

// answerEach starts a reply that has an element for each of the names, and yields them.
func answerEach(c *command.Call, h hash.Hash, names [][]byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		c.Out.Array(len(names))
		for i, name := range names {
			if h.LookAhead(names, i, 1); !yield(name) {
				return
			}
		}
	}
}

var hExists = command.Spec{
	Name:   "HEXISTS",
	Arity:  command.Exactly(3),
	Flags:  command.ReadOnly | command.Fast,
	Keys:   key(command.RO),
	Member: 2,
	Doc: command.Doc{
		Summary:    "Tells whether a hash has a field.",
		Syntax:     "key field",
		Complexity: "O(1)",
		Since:      "2.0.0",
	},
	Run: runHExists,
}

func runHExists(c *command.Call) error {
	var f hash.Field
	if err := readField(c, &f); err != nil {
		return err
	}
	c.Out.Flag(f.Exists)
	return nil
}

var hStrLen = command.Spec{
	Name:   "HSTRLEN",
	Arity:  command.Exactly(3),
	Flags:  command.ReadOnly | command.Fast,
	Keys:   key(command.RO),
	Member: 2,
	Doc: command.Doc{
		Summary:    "Returns the length of a field's value, or 0 if it is missing.",
		Syntax:     "key field",
		Complexity: "O(1)",
		Since:      "3.2.0",
	},
	Run: runHStrLen,
}

func runHStrLen(c *command.Call) error {
	var f hash.Field
	if err := readField(c, &f); err != nil {
		return err
	}
	length := 0
	if f.Exists {
		length = len(f.Value())
	}
	c.Out.Int(int64(length))
	return nil
}

var hLen = command.Spec{
	Name:  "HLEN",
	Arity: command.Exactly(2),
	Flags: command.ReadOnly | command.Fast,
	Keys:  key(command.RO),
	Doc: command.Doc{
		Summary:    "Counts a hash's fields.",
		Syntax:     "key",
		Complexity: "O(1)",
		Since:      "2.0.0",
	},
	Run: runHLen,
}

func runHLen(c *command.Call) error {
	h, err := read(c)
	if err != nil {
		return err
	}
	c.Out.Int(int64(h.Len()))
	return nil
}
