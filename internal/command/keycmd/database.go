package keycmd

import (
	"errors"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	errFirstDB  = resp.Error("ERR invalid first DB index")
	errSecondDB = resp.Error("ERR invalid second DB index")
)

var dbSize = command.Spec{
	Name:  "DBSIZE",
	Arity: command.Exactly(1),
	Flags: command.ReadOnly | command.Fast | command.Roams,
	Tips:  "request_policy:all_shards response_policy:agg_sum",
	Doc: command.Doc{
		Summary:    "Counts the selected database's keys.",
		Complexity: "O(1)",
		Since:      "1.0.0",
	},
	Run: runDBSize,
}

func runDBSize(c *command.Call) error {
	c.Out.Int(int64(c.Tx.Size()))
	return nil
}

var flushDB = command.Spec{
	Name:  "FLUSHDB",
	Arity: command.AtLeast(1),
	Flags: command.Write | command.Roams,
	ACL:   command.ACLDangerous,
	Tips:  "request_policy:all_shards response_policy:all_succeeded",
	Doc: command.Doc{
		Summary:    "Deletes all the keys in the selected database.",
		Syntax:     "[ASYNC|SYNC]",
		Complexity: "O(N) for N keys, which no other client waits for",
		Since:      "1.0.0",
	},
	Run: runFlushDB,
}

var flushAll = command.Spec{
	Name:  "FLUSHALL",
	Arity: command.AtLeast(1),
	Flags: command.Write | command.Roams,
	ACL:   command.ACLDangerous,
	Tips:  "request_policy:all_shards response_policy:all_succeeded",
	Doc: command.Doc{
		Summary:    "Deletes all the keys in every database.",
		Syntax:     "[ASYNC|SYNC]",
		Complexity: "O(N) for N keys, which no other client waits for",
		Since:      "1.0.0",
	},
	Run: runFlushAll,
}

func runFlushDB(c *command.Call) error {
	if err := flush(c, c.Tx.DB, c.Tx.DB+1); err != nil {
		return err
	}
	return answerOK(c.Out)
}

// runFlushAll empties the snapshot too, or a restart could bring the keys back.
func runFlushAll(c *command.Call) error {
	if err := flush(c, 0, c.Tx.Databases()); err != nil {
		return err
	}
	p := c.Server.Persistence
	if saved := p.Flushed(); saved != nil && c.Origin == command.Direct && !c.Tx.Replays {
		c.Block(command.Wait{Answer: answerOK, Until: func(end func()) func() { return p.When(saved, end) }})
		return nil
	}
	return answerOK(c.Out)
}

func answerOK(out *resp.Writer) error {
	out.OK()
	return nil
}

// flush empties the databases from first up to, but not including, end.
func flush(c *command.Call, first, end int) error {
	mode := keyspace.FlushSync
	switch args := c.Args[1:]; {
	case len(args) == 1 && command.Is(args[0], "ASYNC"):
		mode = keyspace.FlushAsync
	case len(args) > 1, len(args) == 1 && !command.Is(args[0], "SYNC"):
		return command.ErrSyntax
	}
	if c.Server.Cluster != nil { // so that no slot is frozen between its routing and its effect
		if err := c.Roam(); err != nil {
			return err
		}
	}
	c.Tx.Flush(first, end, mode)
	return nil
}

var swapDB = command.Spec{
	Name:  "SWAPDB",
	Arity: command.Exactly(3),
	Flags: command.Write | command.Fast | command.Roams,
	ACL:   command.ACLDangerous,
	Doc: command.Doc{
		Summary:    "Exchanges the contents of two databases.",
		Syntax:     "index1:int index2:int",
		Complexity: "O(1)",
		Since:      "4.0.0",
	},
	Run: runSwapDB,
}

func runSwapDB(c *command.Call) error {
	if err := c.RefuseInCluster(); err != nil {
		return err
	}
	// A malformed index is reported before one that is only out of range.
	a, errA := c.ParseDB(c.Args[1])
	b, errB := c.ParseDB(c.Args[2])
	switch {
	case errA != nil && !errors.Is(errA, command.ErrDBRange):
		return errFirstDB
	case errB != nil && !errors.Is(errB, command.ErrDBRange):
		return errSecondDB
	case errA != nil || errB != nil:
		return command.ErrDBRange
	}
	c.Tx.Swap(a, b)
	c.Out.OK()
	return nil
}
