package stringcmd

import (
	"math"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	errNumKeys = resp.Error("ERR invalid numkeys value")
	errPairs   = resp.Error("ERR wrong number of key-value pairs")
)

var mSet = command.Spec{
	Name:  "MSET",
	Arity: command.AtLeast(3),
	Flags: command.Write | command.DenyOOM,
	Keys:  []command.KeySpec{command.KeysFrom(1, 2, command.OW|command.Update)},
	Tips:  "request_policy:multi_shard response_policy:all_succeeded",
	Doc: command.Doc{
		Summary:    "Stores several strings at once.",
		Syntax:     "<key value>...",
		Complexity: "O(N) for N keys",
		Since:      "1.0.1",
	},
	Run: runMSet,
}

func runMSet(c *command.Call) error {
	pairs := c.Args[1:]
	if len(pairs)%2 != 0 {
		return c.Spec.ErrArity()
	}
	setPairs(c, pairs, 0, keyspace.NoExpiry)
	c.Out.OK()
	return nil
}

var mSetNX = command.Spec{
	Name:  "MSETNX",
	Arity: command.AtLeast(3),
	Flags: command.Write | command.DenyOOM,
	Keys:  []command.KeySpec{command.KeysFrom(1, 2, command.OW|command.Insert)},
	Doc: command.Doc{
		Summary:    "Stores several strings at once, unless any of the keys exists.",
		Syntax:     "<key value>...",
		Complexity: "O(N) for N keys",
		Since:      "1.0.1",
	},
	Run: runMSetNX,
}

func runMSetNX(c *command.Call) error {
	pairs := c.Args[1:]
	if len(pairs)%2 != 0 {
		return c.Spec.ErrArity()
	}
	c.Out.Flag(setPairs(c, pairs, optNX, keyspace.NoExpiry))
	return nil
}

var mSetEx = command.Spec{
	Name:  "MSETEX",
	Arity: command.AtLeast(4),
	Flags: command.Write | command.DenyOOM,
	Keys:  []command.KeySpec{command.CountedKeys(1, 2, command.OW|command.Update)},
	Tips:  "request_policy:multi_shard response_policy:all_succeeded",
	Doc: command.Doc{
		Summary:    "Stores several strings with one expiry, if all the keys meet any given condition.",
		Syntax:     "numkeys:int <key value>... [NX|XX] [" + deadlineSyntax + "|KEEPTTL]",
		Complexity: "O(N) for N keys",
		Since:      "8.4.0",
	},
	Run: runMSetEx,
}

func runMSetEx(c *command.Call) error {
	count, ok := num.ParseInt(c.Args[1])
	rest := c.Args[2:]
	switch {
	case !ok || count < 1 || count > math.MaxInt32:
		return errNumKeys
	case 2*count > int64(len(rest)):
		return errPairs
	}
	opts := options{journalled: c.Tx.Replays}
	if err := opts.parse(rest[2*count:], presences|deadlines|optKeepTTL); err != nil {
		return err
	}
	expiry, err := opts.expiry(c, keyspace.NoExpiry)
	if err != nil {
		return err
	}
	c.Out.Flag(setPairs(c, rest, opts.given&presences, expiry))
	return nil
}

// setPairs gives each of the call's keys its value in pairs. It sets none, and
// reports false, if any key fails the presence: NX, XX or no option.
func setPairs(c *command.Call, pairs [][]byte, presence option, expiry keyspace.Expiry) bool {
	if presence != 0 {
		for _, key := range c.Keys {
			if c.Tx.Exists(key) != (presence == optXX) {
				return false
			}
		}
	}
	// Unlike SET, MSETEX stores keys whose deadline has passed, and they then expire.
	stored, passed := expiry, c.Tx.Passed(expiry)
	if passed {
		stored = keyspace.NoExpiry
	}
	for i, key := range c.Keys {
		c.Tx.SetString(key, pairs[2*i+1], stored)
		if expiry.IsDeadline() {
			c.Tx.Announce(notify.Expire, key)
		}
		c.Tx.Announce(notify.Set, key)
		if passed {
			c.Tx.Discard(key, notify.Expired)
		}
	}
	return true
}
