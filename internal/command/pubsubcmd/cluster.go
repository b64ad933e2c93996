package pubsubcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/pubsub"
)

// forward passes a message on to other servers, and reports whether a copy of it now waits for the transaction to end.
// In a cluster it goes by the bus alone, so that a replica does not get it twice.
func forward(c *command.Call, name string, kind pubsub.Kind) bool {
	if c.Server.Broadcast == nil {
		return c.Tx.Relay(name, c.Args[1], c.Args[2])
	}
	if c.Tx.Replays {
		return false
	}
	c.Tx.Spend(len(c.Args[1]) + len(c.Args[2]))
	post := c.Server.Broadcast(kind, c.Args[1], c.Args[2])
	if c.Origin == command.Direct {
		post(c.Client.Seen)
	} else {
		c.Tx.AtCommit(func(needs journal.Offset) { post(max(needs, c.Client.Seen)) })
	}
	return true
}
