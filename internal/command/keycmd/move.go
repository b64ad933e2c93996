package keycmd

import (
	"bytes"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	errSameKey = resp.Error("ERR source and destination objects are the same")
)

var rename = command.Spec{
	Name:  "RENAME",
	Arity: command.Exactly(3),
	Flags: command.Write,
	Keys: []command.KeySpec{
		command.KeyAt(1, command.RW|command.Access|command.Delete),
		command.KeyAt(2, command.OW|command.Update),
	},
	Doc: command.Doc{
		Summary:    "Gives a key a new name, replacing any key that has it.",
		Syntax:     "key newkey:key",
		Complexity: "O(1)",
		Since:      "1.0.0",
	},
	Run: runRename,
}

func runRename(c *command.Call) error {
	from, to := c.Keys[0], c.Keys[1]
	if !c.Tx.Exists(from) {
		return command.ErrNoKey
	}
	if !bytes.Equal(from.Name, to.Name) {
		c.Tx.Rename(from, to)
	}
	c.Out.OK()
	return nil
}

var renameNX = command.Spec{
	Name:  "RENAMENX",
	Arity: command.Exactly(3),
	Flags: command.Write | command.Fast,
	Keys: []command.KeySpec{
		command.KeyAt(1, command.RW|command.Access|command.Delete),
		command.KeyAt(2, command.OW|command.Insert),
	},
	Doc: command.Doc{
		Summary:    "Gives a key a new name, unless that name is taken.",
		Syntax:     "key newkey:key",
		Complexity: "O(1)",
		Since:      "1.0.0",
	},
	Run: runRenameNX,
}

func runRenameNX(c *command.Call) error {
	if !c.Tx.Exists(c.Keys[0]) {
		return command.ErrNoKey
	}
	c.Out.Flag(renameIfFree(c.Tx, c.Keys[0], c.Keys[1]))
	return nil
}

func renameIfFree(tx *keyspace.Tx, from, to keyspace.Key) bool {
	if tx.Exists(to) {
		return false
	}
	tx.Rename(from, to)
	return true
}

var move = command.Spec{
	Name:  "MOVE",
	Arity: command.Exactly(3),
	Flags: command.Write | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Access|command.Update)},
	Doc: command.Doc{
		Summary:    "Hands a key over to another database, unless its name is taken there.",
		Syntax:     "key db:int",
		Complexity: "O(1)",
		Since:      "1.0.0",
	},
	Run: runMove,
}

func runMove(c *command.Call) error {
	if err := c.RefuseInCluster(); err != nil {
		return err
	}
	db, err := c.ParseDB(c.Args[2])
	if err != nil {
		return err
	}
	if db == c.Tx.DB {
		return errSameKey
	}
	key := c.Keys[0]
	c.Out.Flag(c.Tx.Exists(key) && renameIfFree(c.Tx, key, key.In(db)))
	return nil
}

var copyKey = command.Spec{
	Name:  "COPY",
	Arity: command.AtLeast(3),
	Flags: command.Write | command.DenyOOM,
	Keys: []command.KeySpec{
		command.KeyAt(1, command.RO|command.Access),
		command.KeyAt(2, command.OW|command.Update),
	},
	Doc: command.Doc{
		Summary:    "Copies a key's value and expiry to another key, in any database.",
		Syntax:     "source:key destination:key [DB destination-db:int] [REPLACE]",
		Complexity: "O(N) for a value of size N",
		Since:      "6.2.0",
	},
	Run: runCopy,
}

func runCopy(c *command.Call) (err error) {
	db, replace := c.Tx.DB, false
	for args := c.Args[3:]; len(args) > 0; args = args[1:] {
		switch {
		case command.Is(args[0], "REPLACE"):
			replace = true
		case command.Is(args[0], "DB") && len(args) > 1:
			args = args[1:]
			if db, err = c.ParseDB(args[0]); err != nil {
				return err
			}
		default:
			return command.ErrSyntax
		}
	}
	from, to := c.Keys[0], c.Keys[1].In(db)
	if db == c.Tx.DB && bytes.Equal(from.Name, to.Name) {
		return errSameKey
	}
	allowed := c.Tx.Touch(from) && (replace || !c.Tx.Exists(to))
	if allowed {
		c.Tx.Copy(from, to)
	}
	c.Out.Flag(allowed)
	return nil
}
