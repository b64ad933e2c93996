package pubsubcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/pubsub"
)

// What it costs, in the units of Spend, to look at a channel, and to compile a byte of a pattern.
const channelCost, compileCost = 128, 32

var container = command.Spec{
	Name:        "PUBSUB",
	Arity:       command.AtLeast(2),
	Doc:         command.Doc{Summary: "Reports on subscriptions.", Complexity: "That of the subcommand.", Since: "2.8.0"},
	Subcommands: []command.Spec{channels, numSub, numPat, shardChannels, shardNumSub, help()},
}

func help() command.Spec {
	help := command.Help(anyState)
	help.Doc.Since = "6.2.0"
	return help
}

var channels = command.Spec{
	Name:  "CHANNELS",
	Arity: command.AtLeast(2),
	Flags: pubsubFlags,
	Doc: command.Doc{
		Summary: "Lists the channels that have subscribers, or those of them that match a pattern.",
		Syntax:  "[pattern:pattern]", Complexity: "O(N) for N channels", Since: "2.8.0",
	},
	Run: listing(pubsub.Channel),
}

var shardChannels = command.Spec{
	Name:  "SHARDCHANNELS",
	Arity: command.AtLeast(2),
	Flags: pubsubFlags,
	Doc: command.Doc{
		Summary: "Lists the shard channels that have subscribers, or those of them that match a pattern.",
		Syntax:  "[pattern:pattern]", Complexity: "O(N) for N shard channels", Since: "7.0.0",
	},
	Run: listing(pubsub.ShardChannel),
}

func listing(kind pubsub.Kind) command.Handler {
	return func(c *command.Call) error {
		var filter command.Filter
		switch len(c.Args) {
		case 2:
		case 3:
			c.Tx.Spend(len(c.Args[2]) * compileCost)
			filter = command.NewFilter(c.Args[2])
		default:
			return c.ErrSubcommandUsage()
		}
		c.Tx.Spend(c.Server.PubSub.Topics(kind) * channelCost)
		start, count := c.Out.Mark(), 0
		c.Server.PubSub.EachName(kind, func(name string) {
			if c.Tx.Spend(len(name)); filter.Admits(c.Tx, []byte(name)) {
				c.Out.BulkString(name)
				count++
			}
		})
		c.Out.ArrayAt(start, count)
		return nil
	}
}

var numSub = command.Spec{
	Name:  "NUMSUB",
	Arity: command.AtLeast(2),
	Flags: pubsubFlags,
	Doc: command.Doc{
		Summary: "Counts the subscribers of each of some channels, leaving out those by pattern.",
		Syntax:  "[channel...]", Complexity: "O(N) for N channels", Since: "2.8.0",
	},
	Run: counting(pubsub.Channel),
}

var shardNumSub = command.Spec{
	Name:  "SHARDNUMSUB",
	Arity: command.AtLeast(2),
	Flags: pubsubFlags,
	Doc: command.Doc{
		Summary: "Counts the subscribers of each of some shard channels.",
		Syntax:  "[shardchannel...]", Complexity: "O(N) for N shard channels", Since: "7.0.0",
	},
	Run: counting(pubsub.ShardChannel),
}

func counting(kind pubsub.Kind) command.Handler {
	return func(c *command.Call) error {
		names := c.Args[2:]
		c.Out.Array(2 * len(names))
		for _, name := range names {
			c.Tx.Spend(channelCost + len(name))
			c.Out.Bulk(name)
			c.Out.Int(int64(c.Server.PubSub.SubscribersOf(kind, name)))
		}
		return nil
	}
}

var numPat = command.Spec{
	Name:  "NUMPAT",
	Arity: command.Exactly(2),
	Flags: pubsubFlags,
	Doc:   command.Doc{Summary: "Counts the distinct patterns that have subscribers.", Complexity: "O(1)", Since: "2.8.0"},
	Run: func(c *command.Call) error {
		c.Out.Int(int64(c.Server.PubSub.Topics(pubsub.Pattern)))
		return nil
	},
}
