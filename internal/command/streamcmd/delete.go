package streamcmd

import (
	"math"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/stream"
)

const idBlockSyntax = "<IDS numids:int id...>"

// What became of an entry that XDELEX or XACKDEL was given.
const (
	notFound    = -1
	deleted     = 1
	stillNeeded = 2
)

// searchCost is about what it costs to find an entry by its ID.
const searchCost = 4 * value.ElementCost

var xDel = command.Spec{
	Name:  "XDEL",
	Arity: command.AtLeast(3),
	Flags: command.Write | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Delete)},
	Doc: command.Doc{
		Summary:    "Removes entries from a stream, and returns how many were there.",
		Syntax:     "key id...",
		Complexity: "O(log N) for each ID",
		Since:      "5.0.0",
	},
	Run: func(c *command.Call) error {
		s, err := edit(c, 0)
		if err != nil {
			return err
		}
		count, err := countIDs(c, s.Exists(), c.Args[2:], s.Delete)
		if count > 0 {
			c.Tx.Signal(c.Keys[0])
			c.Tx.Announce(notify.XDel, c.Keys[0])
		}
		return err
	},
}

// countIDs replies with the number of IDs for which an action succeeds, and returns it.
// If there is nothing to act on, they are not even checked.
func countIDs(c *command.Call, exists bool, args [][]byte, act func(stream.ID) bool) (int64, error) {
	if !exists {
		args = nil
	}
	ids, err := appendIDs(command.Room[stream.ID](len(args)), args)
	if err != nil {
		return 0, err
	}
	c.Tx.Spend(len(ids) * searchCost)
	var count int64
	for _, id := range ids {
		if act(id) {
			count++
		}
	}
	c.Out.Int(count)
	return count, nil
}

var xDelEx = command.Spec{
	Name:  "XDELEX",
	Arity: command.AtLeast(5),
	Flags: command.Write | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Delete)},
	Doc: command.Doc{
		Summary:    "Removes entries from a stream with regard to its groups, and returns what became of each.",
		Syntax:     "key " + policySyntax + " " + idBlockSyntax,
		Complexity: "O(log N) for each ID and group",
		Since:      "8.2.0",
	},
	Run: runDelEx,
}

func runDelEx(c *command.Call) error {
	s, err := edit(c, 0)
	if err != nil {
		return err
	}
	return deleteEach(c, s, s.Exists(), c.Args[2:], func(id stream.ID, policy stream.Policy) int64 {
		switch {
		case !s.Unreference(id, policy):
			return stillNeeded
		case s.Delete(id):
			return deleted
		}
		return notFound
	})
}

var xAckDel = command.Spec{
	Name:  "XACKDEL",
	Arity: command.AtLeast(6),
	Flags: command.Write | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Update|command.Delete)},
	Doc: command.Doc{
		Summary:    "Acknowledges a group's pending entries, removes them from the stream, and returns what became of each.",
		Syntax:     "key group " + policySyntax + " " + idBlockSyntax,
		Complexity: "O(log N) for each ID and group",
		Since:      "8.2.0",
	},
	Run: runAckDel,
}

func runAckDel(c *command.Call) error {
	s, err := readToEdit(c, 0)
	if err != nil {
		return err
	}
	g, found := s.Group(c.Args[2])
	return deleteEach(c, s, found, c.Args[3:], func(id stream.ID, policy stream.Policy) int64 {
		switch {
		case !g.Ack(id):
			return notFound
		case !s.Unreference(id, policy):
			return stillNeeded
		}
		s.Delete(id)
		return deleted
	})
}

// deleteEach parses a policy and a block of IDs, and replies with the outcome for each.
func deleteEach(c *command.Call, s stream.Stream, exists bool, args [][]byte, remove func(stream.ID, stream.Policy) int64) error {
	policy, words, err := parseDeletion(args)
	if err != nil {
		return err
	}
	if !exists {
		c.Out.Array(len(words))
		for range words {
			c.Out.Int(notFound)
		}
		return nil
	}
	ids, err := appendIDs(command.Room[stream.ID](len(words)), words)
	if err != nil {
		return err
	}
	c.Tx.Spend(len(ids) * searchCost)
	c.Out.Array(len(ids))
	before := s.Len()
	for _, id := range ids {
		c.Out.Int(remove(id, policy))
	}
	if s.Len() < before {
		c.Tx.Signal(c.Keys[0])
		c.Tx.Announce(notify.XDel, c.Keys[0])
	}
	return nil
}

func parseDeletion(args [][]byte) (policy stream.Policy, ids [][]byte, err error) {
	var refs policyOption
	for err == nil && len(args) > 0 {
		switch {
		case refs.take(args[0]):
			args = args[1:]
		case len(args) > 1 && command.Is(args[0], "IDS"):
			ids, args, err = parseIDBlock(args[1:], math.MaxInt64, resp.Error("ERR Number of IDs must be a positive integer"),
				resp.Error("ERR The `numids` parameter must match the number of arguments"))
		default:
			err = command.ErrSyntax
		}
	}
	return refs.policy, ids, err
}
