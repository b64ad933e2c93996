// Package pubsubcmd holds the commands that subscribe and publish.
//
// They take no keys, so they lock nothing in the keyspace. A message that is
// published within a transaction or a script is posted when that commits.
package pubsubcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/pubsub"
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
	Flags:    pubsubFlags | command.Fast,
	Channels: command.ChannelSpec{Index: 1},
	Doc: command.Doc{
		Summary: "Sends a message to the subscribers of a channel and of the patterns that match it, and counts them.",
		Syntax:  "channel message", Complexity: "O(N+M) for N receivers and M patterns on the server", Since: "2.0.0",
	},
	Run: publishing(pubsub.Channel),
}

var spublish = command.Spec{
	Name:          "SPUBLISH",
	Arity:         command.Exactly(3),
	Flags:         pubsubFlags | command.Fast,
	ShardChannels: []command.KeySpec{command.KeyAt(1, command.NotKey)},
	Channels:      command.ChannelSpec{Index: 1},
	Doc: command.Doc{
		Summary: "Sends a message to the subscribers of a shard channel, and counts them.",
		Syntax:  "shardchannel message", Complexity: "O(N) for N receivers", Since: "7.0.0",
	},
	Run: publishing(pubsub.ShardChannel),
}

func publishing(kind pubsub.Kind) command.Handler {
	return func(c *command.Call) error {
		// A message may tell of its sender's earlier commands, so it waits for all that they saw.
		hub, channel, payload, seen := c.Server.PubSub, c.Args[1], c.Args[2], c.Client.Seen
		if c.Origin == command.Direct {
			c.Out.Int(int64(hub.Publish(kind, channel, payload, seen, c.Tx)))
			return nil
		}
		receivers, post := hub.Prepare(kind, channel, payload, c.Tx)
		if receivers > 0 {
			c.Tx.AtCommit(func(needs journal.Offset) { post(max(needs, seen)) })
		}
		c.Out.Int(int64(receivers))
		return nil
	}
}
