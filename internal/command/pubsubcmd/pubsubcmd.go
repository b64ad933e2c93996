// Package pubsubcmd holds the commands that subscribe and publish.
//
// They take no keys, so they lock nothing in the keyspace. A message that is
// published within a transaction or a script is posted when that commits.
package pubsubcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/pubsub"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// Family returns the Pub/Sub commands.
func Family() command.Family {
	return command.Family{Group: "pubsub", Specs: []command.Spec{
		subscribe, psubscribe, ssubscribe, unsubscribe, punsubscribe, sunsubscribe, publish, spublish, container,
	}}
}

const (
	anyState       = command.Loading | command.Stale
	pubsubFlags    = anyState | command.PubSub
	subscribeFlags = pubsubFlags | command.NoScript | command.WhileSubscribed
)

var publish = command.Spec{
	Name:     "PUBLISH",
	Arity:    command.Exactly(3),
	Flags:    pubsubFlags | command.Fast | command.SideEffects,
	Channels: command.ChannelSpec{Index: 1},
	Doc: command.Doc{
		Summary: "Sends a message to the subscribers of a channel and of the patterns that match it, and counts them.",
		Syntax:  "channel message", Complexity: "O(N+M) for N receivers and M patterns on the server", Since: "2.0.0",
	},
	Run: publishing("PUBLISH", pubsub.Channel),
}

var spublish = command.Spec{
	Name:          "SPUBLISH",
	Arity:         command.Exactly(3),
	Flags:         pubsubFlags | command.Fast | command.SideEffects,
	ShardChannels: []command.KeySpec{command.KeyAt(1, command.NotKey)},
	Channels:      command.ChannelSpec{Index: 1},
	Doc: command.Doc{
		Summary: "Sends a message to the subscribers of a shard channel, and counts them.",
		Syntax:  "shardchannel message", Complexity: "O(N) for N receivers", Since: "7.0.0",
	},
	Run: publishing("SPUBLISH", pubsub.ShardChannel),
}

// publishing makes a message wait for all that its sender's earlier commands saw, since it may tell of them.
func publishing(name string, kind pubsub.Kind) command.Handler {
	return func(c *command.Call) error {
		if journal.IsReserved(c.Args[1]) {
			return publishReserved(c)
		}
		if c.Origin != command.Direct {
			return publishAtCommit(c, name, kind)
		}
		forward(c, name, kind)
		c.Out.Int(int64(c.Server.PubSub.Publish(kind, c.Args[1], c.Args[2], c.Client.Seen, c.Tx)))
		return nil
	}
}

const (
	// maxUnposted stops a script that publishes without end. MULTI is bounded by what it may queue.
	maxUnposted = 256 << 20
	errUnposted = resp.Error("ERR a script may publish at most 256 MB of messages")
)

func publishAtCommit(c *command.Call, name string, kind pubsub.Kind) error {
	if c.Origin == command.InScript && c.Unposted > maxUnposted {
		return errUnposted
	}
	if forward(c, name, kind) {
		if c.Unposted == 0 {
			c.Tx.AtCommit(func(journal.Offset) { c.Unposted = 0 })
		}
		c.Unposted += command.RequestCost + len(c.Args[1]) + len(c.Args[2])
	}
	parcel := c.Server.PubSub.Prepare(kind, c.Args[1], c.Args[2], c.Tx)
	if parcel.Receivers > 0 {
		c.Unposted += parcel.Size()
		c.Tx.AtCommit(func(needs journal.Offset) {
			c.Unposted = 0
			parcel.Post(max(needs, c.Client.Seen))
		})
	}
	c.Out.Int(int64(parcel.Receivers))
	return nil
}
