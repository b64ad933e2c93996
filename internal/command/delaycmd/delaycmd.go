// Package delaycmd has delay queues: plain sorted sets whose scores say when each job is due.
//
// To take a job moves its score to the end of a lease, so one that nobody acknowledges with ZREM
// falls due again. A second key for jobs in progress would need a reaper to move them back.
// Both commands read the clock, and so are journalled as ZADD.
package delaycmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/zset"
)

// Family returns the commands.
func Family() command.Family {
	return command.Family{Group: command.Recipes, ACL: command.ACLSortedSet, Specs: []command.Spec{add, take}}
}

var add = command.Spec{
	Name:   "DELAY.ADD",
	Arity:  command.Exactly(4),
	Flags:  command.Write | command.DenyOOM | command.Fast,
	Keys:   []command.KeySpec{command.KeyAt(1, command.RW|command.Update)},
	Member: 3,
	Doc: command.Doc{
		Summary:    "Makes a member of a sorted set due after a delay, and says whether it is new.",
		Syntax:     "key delay-ms:int member",
		Complexity: "O(log N)",
		Since:      command.RecipesSince,
	},
	Run: runAdd,
}

func runAdd(c *command.Call) error {
	delay, err := command.IntWithin(c.Args[2], "delay-ms", 0, command.MaxMillis)
	if err != nil {
		return err
	}
	queue, err := edit(c)
	if err != nil {
		return err
	}
	job, due := c.Args[3], int64(c.Tx.Now())+delay
	_, outcome, _ := queue.Add(job, float64(due), 0) // only an increment can fail
	if outcome != zset.Unchanged {
		c.Tx.Announce(notify.ZAdd, c.Keys[0])
		if record := c.Tx.Restate(); record != nil {
			record.Command(c.Tx.DB, "ZADD", 3)
			record.Arg(c.Keys[0].Name)
			record.Int(due)
			record.Arg(job)
		}
	}
	c.Out.Flag(outcome == zset.Added)
	return nil
}

func edit(c *command.Call) (zset.Set, error) {
	cell, err := c.Tx.Edit(c.Keys[0], value.SortedSet)
	return zset.Of(cell), err
}
