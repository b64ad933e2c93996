package stringcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/notify"
)

var set = command.Spec{
	Name:  "SET",
	Arity: command.AtLeast(3),
	Flags: command.Write | command.DenyOOM,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Access|command.Update).Varying(setKeyFlags)},
	Doc: command.Doc{
		Summary:    "Stores a string in place of whatever a key holds, if any given condition is met.",
		Syntax:     "key value [NX|XX|" + comparisonSyntax + "] [GET] [" + deadlineSyntax + "|KEEPTTL]",
		Complexity: "O(1), or O(N) to compare a string of N bytes",
		Since:      "1.0.0",
	},
	Run: runSet,
}

func setKeyFlags(args [][]byte) command.KeyFlags {
	switch named := optionsAmong(args[3:]); {
	case named.has(optGet):
		return command.RW | command.Access | command.Update
	case named.has(comparisons):
		return command.RW | command.Update
	}
	return command.OW | command.Update
}

func runSet(c *command.Call) error {
	if len(c.Args) > 3 {
		return setWithOptions(c)
	}
	c.Tx.SetString(c.Keys[0], c.Args[2], keyspace.NoExpiry)
	c.Tx.Announce(notify.Set, c.Keys[0])
	c.Out.OK()
	return nil
}

// setValue replaces whatever the call's key holds. An expiry that has passed only deletes it.
func setValue(c *command.Call, value []byte, expiry keyspace.Expiry) {
	c.Tx.SetString(c.Keys[0], value, expiry)
	if c.Tx.Passed(expiry) {
		return
	}
	c.Tx.Announce(notify.Set, c.Keys[0])
	if expiry.IsDeadline() {
		c.Tx.Announce(notify.Expire, c.Keys[0])
	}
}

func setWithOptions(c *command.Call) error {
	var opts options
	if err := opts.parse(c.Args[3:], presences|comparisons|optGet|deadlines|optKeepTTL); err != nil {
		return err
	}
	expiry, err := opts.expiry(c, keyspace.NoExpiry)
	if err != nil {
		return err
	}
	var (
		key   = c.Keys[0]
		old   []byte
		found bool
	)
	if opts.given.has(optGet) {
		if old, found, err = c.Tx.String(key); err != nil {
			return err
		}
	}
	allowed, err := opts.allowSet(c.Tx, key)
	switch {
	case err != nil:
		return err
	case opts.given.has(optGet):
		writeValue(c, key, old, found)
	case allowed:
		c.Out.OK()
	default:
		c.Out.Null()
	}
	if allowed {
		setValue(c, c.Args[2], expiry)
	}
	return nil
}

// allowSet reports whether a key meets the conditions among the options.
func (o *options) allowSet(tx *keyspace.Tx, key keyspace.Key) (bool, error) {
	switch {
	case !o.given.has(presences | comparisons):
		return true, nil
	case !tx.Exists(key):
		return !o.given.has(optXX | optIfEq | optIfDEq), nil
	case o.given.has(optNX):
		return false, nil
	case !o.given.has(comparisons):
		return true, nil
	}
	value, _, err := tx.String(key)
	if err != nil {
		return false, err
	}
	return compare(tx, value, o.given&comparisons, o.match)
}

var setNX = command.Spec{
	Name:  "SETNX",
	Arity: command.Exactly(3),
	Flags: command.Write | command.DenyOOM | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.OW|command.Insert)},
	Doc: command.Doc{
		Summary:         "Stores a string unless the key exists.",
		Syntax:          "key value",
		Complexity:      "O(1)",
		Since:           "1.0.0",
		DeprecatedSince: "2.6.12",
		ReplacedBy:      "SET with NX",
	},
	Run: runMSetNX,
}

var setEx = command.Spec{
	Name:  "SETEX",
	Arity: command.Exactly(4),
	Flags: command.Write | command.DenyOOM,
	Keys:  []command.KeySpec{command.KeyAt(1, command.OW|command.Update)},
	Doc: command.Doc{
		Summary:         "Stores a string that expires after some seconds.",
		Syntax:          "key seconds:int value",
		Complexity:      "O(1)",
		Since:           "2.0.0",
		DeprecatedSince: "2.6.12",
		ReplacedBy:      "SET with EX",
	},
	Run: setExpiring(command.Seconds),
}

var pSetEx = command.Spec{
	Name:  "PSETEX",
	Arity: command.Exactly(4),
	Flags: command.Write | command.DenyOOM,
	Keys:  []command.KeySpec{command.KeyAt(1, command.OW|command.Update)},
	Doc: command.Doc{
		Summary:         "Stores a string that expires after some milliseconds.",
		Syntax:          "key milliseconds:int value",
		Complexity:      "O(1)",
		Since:           "2.6.0",
		DeprecatedSince: "2.6.12",
		ReplacedBy:      "SET with PX",
	},
	Run: setExpiring(command.Milliseconds),
}

func setExpiring(form command.TimeForm) command.Handler {
	return func(c *command.Call) error {
		expiry, err := c.ParseExpiry(c.Args[2], form)
		if err != nil {
			return err
		}
		setValue(c, c.Args[3], expiry)
		c.Out.OK()
		return nil
	}
}

var getSet = command.Spec{
	Name:  "GETSET",
	Arity: command.Exactly(3),
	Flags: command.Write | command.DenyOOM | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Access|command.Update)},
	Doc: command.Doc{
		Summary:         "Stores a string and returns the one that it replaces.",
		Syntax:          "key value",
		Complexity:      "O(1)",
		Since:           "1.0.0",
		DeprecatedSince: "6.2.0",
		ReplacedBy:      "SET with GET",
	},
	Run: runGetSet,
}

func runGetSet(c *command.Call) error {
	if err := runGet(c); err != nil {
		return err
	}
	setValue(c, c.Args[2], keyspace.NoExpiry)
	return nil
}
