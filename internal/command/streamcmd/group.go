package streamcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value/stream"
)

const errGroupNeedsKey = resp.Error("ERR The XGROUP subcommand requires the key to exist. " +
	"Note that for CREATE you may want to use the MKSTREAM option to create an empty stream automatically.")

func xGroup() command.Spec {
	keys := func(use command.KeyFlags) []command.KeySpec {
		return []command.KeySpec{command.KeyAt(2, command.RW|use)}
	}
	return container("XGROUP", "Manages a stream's consumer groups.",
		command.Spec{
			Name: "CREATE", Arity: command.AtLeast(5), Flags: command.Write | command.DenyOOM, Keys: keys(command.Insert),
			Doc: command.Doc{
				Summary:    "Makes a group, which will read the entries after an ID.",
				Syntax:     "key group <id|$> [MKSTREAM] [ENTRIESREAD entriesread:int]",
				Complexity: "O(log N)", Since: "5.0.0",
			},
			Run: runCreateGroup,
		},
		command.Spec{
			Name: "SETID", Arity: command.AtLeast(5), Flags: command.Write, Keys: keys(command.Update),
			Doc: command.Doc{
				Summary:    "Makes a group go on from another ID.",
				Syntax:     "key group <id|$> [ENTRIESREAD entriesread:int]",
				Complexity: "O(log N)", Since: "5.0.0",
			},
			Run: runSetGroupID,
		},
		command.Spec{
			Name: "DESTROY", Arity: command.Exactly(4), Flags: command.Write, Keys: keys(command.Delete),
			Doc: command.Doc{
				Summary: "Removes a group, with its consumers and its list of pending entries.",
				Syntax:  "key group", Complexity: "O(N) for N pending entries", Since: "5.0.0",
			},
			Run: runDestroyGroup,
		},
		command.Spec{
			Name: "CREATECONSUMER", Arity: command.Exactly(5), Flags: command.Write | command.DenyOOM, Keys: keys(command.Insert),
			Doc: command.Doc{
				Summary: "Adds a consumer to a group.",
				Syntax:  "key group consumer", Complexity: "O(log N)", Since: "6.2.0",
			},
			Run: runCreateConsumer,
		},
		command.Spec{
			Name: "DELCONSUMER", Arity: command.Exactly(5), Flags: command.Write, Keys: keys(command.Delete),
			Doc: command.Doc{
				Summary: "Removes a consumer, and returns how many entries are no longer pending.",
				Syntax:  "key group consumer", Complexity: "O(M log N) for M of its entries", Since: "5.0.0",
			},
			Run: runDeleteConsumer,
		},
	)
}

func editGrouped(c *command.Call, mayCreate bool) (stream.Stream, error) {
	s, err := edit(c, 0)
	if err == nil && !s.Exists() && !mayCreate {
		err = errGroupNeedsKey
	}
	return s, err
}

func editGroup(c *command.Call) (stream.Group, error) {
	s, err := editGrouped(c, false)
	if err != nil {
		return stream.Group{}, err
	}
	return subcommandGroup(c, s)
}

// parseGroupOptions parses what follows the ID of CREATE or SETID.
func parseGroupOptions(c *command.Call, creating bool) (at stream.Position, makeStream bool, err error) {
	at.Read = stream.Unknown
	for args := c.Args[5:]; err == nil && len(args) > 0; args = args[1:] {
		switch {
		case creating && command.Is(args[0], "MKSTREAM"):
			makeStream = true
		case len(args) > 1 && command.Is(args[0], "ENTRIESREAD"):
			at.Read, err = intAtLeast(args[1], stream.Unknown, resp.Error("ERR value for ENTRIESREAD must be positive or -1"))
			args = args[1:]
		default:
			err = c.ErrSubcommandUsage()
		}
	}
	return at, makeStream, err
}

func runCreateGroup(c *command.Call) error {
	const mostWords = 8
	at, makeStream, err := parseGroupOptions(c, true)
	if err != nil {
		return err
	}
	s, err := editGrouped(c, makeStream)
	switch {
	case err != nil:
	case len(c.Args) > mostWords:
		err = c.ErrSubcommandUsage()
	case !isSymbol(c.Args[4], '$'):
		at.LastID, err = parseID(c.Args[4])
	case s.Exists():
		at.LastID = s.History().LastID
	}
	if err != nil {
		return err
	}
	if _, found := s.Group(c.Args[3]); found {
		return resp.Error("BUSYGROUP Consumer Group name already exists")
	}
	if !s.Exists() {
		c.Tx.Signal(c.Keys[0])
	}
	s.Create().AddGroup(c.Args[3], at)
	c.Tx.Announce(notify.XGroupCreate, c.Keys[0])
	c.Out.OK()
	return nil
}

func runSetGroupID(c *command.Call) error {
	const mostWords = 7
	at, _, err := parseGroupOptions(c, false)
	if err != nil {
		return err
	}
	g, err := editGroup(c)
	switch {
	case err != nil:
	case len(c.Args) > mostWords:
		err = c.ErrSubcommandUsage()
	case isSymbol(c.Args[4], '$'):
		at.LastID = g.Stream().History().LastID
	default:
		at.LastID, err = parseBound(c.Args[4], 0)
	}
	if err != nil {
		return err
	}
	g.SetPosition(at)
	c.Tx.Announce(notify.XGroupSetID, c.Keys[0])
	c.Out.OK()
	return nil
}

func runDestroyGroup(c *command.Call) error {
	s, err := editGrouped(c, false)
	if err != nil {
		return err
	}
	g, found := s.Group(c.Args[3])
	if found {
		g.Destroy()
		c.Tx.Announce(notify.XGroupDestroy, c.Keys[0])
		c.Tx.Stir()
	}
	c.Out.Flag(found)
	return nil
}

func runCreateConsumer(c *command.Call) error {
	g, err := editGroup(c)
	if err != nil {
		return err
	}
	_, found := g.Consumer(c.Args[4])
	if !found {
		g.AddConsumer(c.Args[4], c.Tx.Now())
		c.Tx.Announce(notify.XGroupCreateConsumer, c.Keys[0])
	}
	c.Out.Flag(!found)
	return nil
}

func runDeleteConsumer(c *command.Call) error {
	g, err := editGroup(c)
	if err != nil {
		return err
	}
	pending := 0
	if consumer, found := g.Consumer(c.Args[4]); found {
		pending = consumer.PendingLen()
		g.RemoveConsumer(consumer)
		c.Tx.Announce(notify.XGroupDelConsumer, c.Keys[0])
	}
	c.Out.Int(int64(pending))
	return nil
}
