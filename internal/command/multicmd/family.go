// Package multicmd has MULTI and the commands that go with it. The session does the queueing.
package multicmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// Family returns the commands.
func Family() command.Family {
	return command.Family{
		Group: "transactions",
		ACL:   command.ACLTransaction,
		Specs: []command.Spec{multi, exec, discard, watch, unwatch},
	}
}

const (
	anyTime = command.NoScript | command.Loading | command.Stale
	quick   = anyTime | command.Fast | command.AllowBusy
)

var multi = command.Spec{
	Name:  "MULTI",
	Arity: command.Exactly(1),
	Flags: quick | command.Unqueued,
	Doc:   command.Doc{Summary: "Has the commands that follow queued until EXEC.", Complexity: "O(1)", Since: "1.2.0"},
	Run:   runMulti,
}

func runMulti(c *command.Call) error {
	if c.Multi.IsOpen() {
		return resp.Error("ERR MULTI calls can not be nested")
	}
	c.Multi.Open()
	c.Out.OK()
	return nil
}

var exec = command.Spec{
	Name:  "EXEC",
	Arity: command.Exactly(1),
	Flags: anyTime | command.SkipSlowlog | command.Unqueued,
	Doc: command.Doc{
		Summary:    "Runs the queued commands at one instant, unless a watched key has changed.",
		Complexity: "That of the queued commands",
		Since:      "1.2.0",
	},
	Run: runExec,
}

func runExec(c *command.Call) error {
	if !c.Multi.IsOpen() {
		return resp.Error("ERR EXEC without MULTI")
	}
	return c.Multi.Exec(c)
}

var discard = command.Spec{
	Name:  "DISCARD",
	Arity: command.Exactly(1),
	Flags: quick | command.Unqueued,
	Doc: command.Doc{
		Summary:    "Drops the queued commands, and stops watching keys.",
		Complexity: "O(N) for N watched keys",
		Since:      "2.0.0",
	},
	Run: runDiscard,
}

func runDiscard(c *command.Call) error {
	if !c.Multi.IsOpen() {
		return resp.Error("ERR DISCARD without MULTI")
	}
	c.Multi.Discard(c)
	c.Out.OK()
	return nil
}

var watch = command.Spec{
	Name:  "WATCH",
	Arity: command.AtLeast(2),
	Flags: quick | command.Unqueued,
	Keys:  []command.KeySpec{command.KeysFrom(1, 1, command.RO)},
	Doc: command.Doc{
		Summary:    "Makes the next EXEC fail if any of the keys changes or expires before it.",
		Syntax:     "key...",
		Complexity: "O(1) for each key",
		Since:      "2.2.0",
	},
	Run: runWatch,
}

func runWatch(c *command.Call) error {
	if c.Multi.IsOpen() {
		return resp.Error("ERR WATCH inside MULTI is not allowed")
	}
	if err := c.Server.CheckHoldings("watched keys", c.Multi.Watch.SizeWith(c.Keys)); err != nil {
		c.Multi.Watch.Break() // the client may have sent its transaction already
		return err
	}
	for _, k := range c.Keys {
		c.Tx.Watch(&c.Multi.Watch, k)
	}
	c.Out.OK()
	return nil
}

var unwatch = command.Spec{
	Name:  "UNWATCH",
	Arity: command.Exactly(1),
	Flags: quick,
	Doc:   command.Doc{Summary: "Stops watching keys.", Complexity: "O(N) for N watched keys", Since: "2.2.0"},
	Run:   runUnwatch,
}

func runUnwatch(c *command.Call) error {
	c.Tx.Unwatch(&c.Multi.Watch)
	c.Out.OK()
	return nil
}
