package pubsubcmd

import (
	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/pubsub"
	"github.com/sorrel-db/sorrel/internal/resp"
)

var subscribe = command.Spec{
	Name:     "SUBSCRIBE",
	Arity:    command.AtLeast(2),
	Flags:    subscribeFlags | command.DenyOOM,
	Channels: command.ChannelSpec{Index: 1, ToEnd: true},
	Doc: command.Doc{
		Summary: "Starts to receive the messages of some channels.",
		Syntax:  "channel...", Complexity: "O(N) for N channels", Since: "2.0.0",
	},
	Run: subscribing(pubsub.Channel),
}

var unsubscribe = command.Spec{
	Name:  "UNSUBSCRIBE",
	Arity: command.AtLeast(1),
	Flags: subscribeFlags,
	Doc: command.Doc{
		Summary: "Ends the subscriptions to some channels, or to all.",
		Syntax:  "[channel...]", Complexity: "O(N) for N channels", Since: "2.0.0",
	},
	Run: unsubscribing(pubsub.Channel),
}

var psubscribe = command.Spec{
	Name:     "PSUBSCRIBE",
	Arity:    command.AtLeast(2),
	Flags:    subscribeFlags | command.DenyOOM,
	Channels: command.ChannelSpec{Index: 1, ToEnd: true, Patterns: true},
	Doc: command.Doc{
		Summary: "Starts to receive the messages of the channels that match some patterns.",
		Syntax:  "pattern:pattern...", Complexity: "O(N) for N patterns", Since: "2.0.0",
	},
	Run: subscribing(pubsub.Pattern),
}

var punsubscribe = command.Spec{
	Name:  "PUNSUBSCRIBE",
	Arity: command.AtLeast(1),
	Flags: subscribeFlags,
	Doc: command.Doc{
		Summary: "Ends the subscriptions to some patterns, or to all.",
		Syntax:  "[pattern:pattern...]", Complexity: "O(N) for N patterns", Since: "2.0.0",
	},
	Run: unsubscribing(pubsub.Pattern),
}

var ssubscribe = command.Spec{
	Name:          "SSUBSCRIBE",
	Arity:         command.AtLeast(2),
	Flags:         subscribeFlags | command.DenyOOM,
	ShardChannels: []command.KeySpec{command.KeysFrom(1, 1, command.NotKey)},
	Channels:      command.ChannelSpec{Index: 1, ToEnd: true},
	Doc: command.Doc{
		Summary: "Starts to receive the messages of some shard channels.",
		Syntax:  "shardchannel...", Complexity: "O(N) for N shard channels", Since: "7.0.0",
	},
	Run: subscribing(pubsub.ShardChannel),
}

var sunsubscribe = command.Spec{
	Name:          "SUNSUBSCRIBE",
	Arity:         command.AtLeast(1),
	Flags:         subscribeFlags,
	ShardChannels: []command.KeySpec{command.KeysFrom(1, 1, command.NotKey)},
	Doc: command.Doc{
		Summary: "Ends the subscriptions to some shard channels, or to all.",
		Syntax:  "[shardchannel...]", Complexity: "O(N) for N shard channels", Since: "7.0.0",
	},
	Run: unsubscribing(pubsub.ShardChannel),
}

func newChange(c *command.Call, kind pubsub.Kind) pubsub.Change {
	change := pubsub.Change{Hub: c.Server.PubSub, Subscriber: &c.Client.Subscriber, Inbox: &c.Client.Inbox, Kind: kind, Meter: c.Tx}
	if c.Origin != command.Direct {
		change.Reply, change.AtCommit = c.Out, c.Tx.AtCommit
	} else if c.Client.Replies == client.ReplyOn { // a confirmation is sent even if replies are not
		change.Out = c.Out
	}
	return change
}

func subscribing(kind pubsub.Kind) command.Handler {
	return func(c *command.Call) error {
		if kind == pubsub.ShardChannel && c.Origin == command.InMulti {
			return resp.Error("ERR SSUBSCRIBE isn't allowed for a DENY BLOCKING client")
		}
		if err := c.Server.CheckHoldings("subscriptions", c.Client.Subscriber.SizeWith(kind, c.Args[1:])); err != nil {
			return err
		}
		change := newChange(c, kind)
		for _, name := range c.Args[1:] {
			change.Subscribe(name)
		}
		if router := c.Server.Cluster; kind == pubsub.ShardChannel && router != nil && router.Table() != c.RoutedBy() {
			c.Server.DropStrayChannels(c.Client, c.Tx) // the review of a new table may have missed these
		}
		if c.CheckAccess() != nil { // whoever has changed the user since Admit may have missed these
			c.Server.Clients.Kill(c.Client)
		}
		return nil
	}
}

func unsubscribing(kind pubsub.Kind) command.Handler {
	return func(c *command.Call) error {
		change := newChange(c, kind)
		if len(c.Args) == 1 {
			change.UnsubscribeAll()
		}
		for _, name := range c.Args[1:] {
			change.Unsubscribe(name)
		}
		return nil
	}
}
