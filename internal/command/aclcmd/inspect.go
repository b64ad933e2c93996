package aclcmd

import (
	"github.com/sorrel-db/sorrel/internal/acl"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// defaultLogEntries is how many ACL LOG gives unless told.
const defaultLogEntries = 10

// What it costs, in the units of Spend, to describe a refusal, and a byte of a user's rules.
const entryCost, describeCost = 1 << 10, 16

// usualLine is room for most users' lines, on the stack.
const usualLine = 512

var list = command.Spec{
	Name:  "LIST",
	Arity: command.Exactly(2),
	Flags: admin,
	Doc:   command.Doc{Summary: "Gives each user as a line of an ACL file.", Complexity: "O(N) for N rules", Since: since},
	Run:   runList,
}

func runList(c *command.Call) error {
	all, line := c.Server.Users.All(c.Tx.StepAside), make([]byte, 0, usualLine)
	c.Out.Array(len(all))
	for _, user := range all {
		c.Tx.Spend(len(user.Name()) + user.Rules().Length()*describeCost)
		line = user.AppendLine(line[:0])
		c.Out.Bulk(line)
	}
	return nil
}

var users = command.Spec{
	Name:  "USERS",
	Arity: command.Exactly(2),
	Flags: admin,
	Doc:   command.Doc{Summary: "Names the users.", Complexity: "O(N) for N users", Since: since},
	Run:   runUsers,
}

func runUsers(c *command.Call) error {
	all := c.Server.Users.All(c.Tx.StepAside)
	c.Out.Array(len(all))
	for _, user := range all {
		c.Tx.Spend(visitCost + len(user.Name()))
		c.Out.BulkString(user.Name())
	}
	return nil
}

var getUser = command.Spec{
	Name:    "GETUSER",
	Arity:   command.Exactly(3),
	Flags:   admin,
	Secrets: command.SecretsFrom(2),
	Doc: command.Doc{
		Summary: "Gives a user's flags, password hashes and permissions.",
		Syntax:  "username", Complexity: "O(N) for N rules", Since: since,
	},
	Run: runGetUser,
}

func runGetUser(c *command.Call) error {
	user, out := c.Server.Users.Find(string(c.Args[2])), c.Out
	if user == nil {
		out.Null()
		return nil
	}
	rules := user.Rules()
	c.Tx.Spend(rules.Length() * describeCost)
	flags, selectors := rules.Flags(), rules.Selectors()
	out.Map(6)
	out.BulkString("flags")
	out.Set(len(flags))
	for _, flag := range flags {
		out.BulkString(flag)
	}
	out.BulkString("passwords")
	writeTexts(out, rules.Hashes())
	writePermissions(out, &selectors[0])
	out.BulkString("selectors")
	out.Array(len(selectors) - 1)
	for i := 1; i < len(selectors); i++ {
		out.Map(3)
		writePermissions(out, &selectors[i])
	}
	return nil
}

func writePermissions(out *resp.Writer, s *acl.Selector) {
	out.TextField("commands", s.Commands())
	out.TextField("keys", s.Keys())
	out.TextField("channels", s.Channels())
}

var dryRun = command.Spec{
	Name:    "DRYRUN",
	Arity:   command.AtLeast(4),
	Flags:   admin,
	Secrets: command.SecretsFrom(4),
	Doc: command.Doc{
		Summary: "Says whether a user may make a request, without running it.",
		Syntax:  "username command [arg...]", Complexity: "O(N) for N arguments", Since: "7.0.0",
	},
	Run: runDryRun,
}

func runDryRun(c *command.Call) error {
	request := c.Args[3:]
	user, spec := c.Server.Users.Find(string(c.Args[2])), c.Server.Commands.Named(request)
	switch {
	case user == nil:
		return resp.Errorf("ERR User '%s' not found", command.Quote(c.Args[2]))
	case spec == nil:
		return resp.Errorf("ERR Command '%s' not found", command.Quote(request[0]))
	case !spec.Arity.Allows(len(request)):
		return spec.ErrArity()
	}
	c.Tx.Spend(spec.DenyCost(user.Rules(), request))
	if denial, denied := spec.Deny(user.Rules(), request); denied {
		c.Out.BulkString(denial.Explain(user))
	} else {
		c.Out.OK()
	}
	return nil
}

var log = command.Spec{
	Name:  "LOG",
	Arity: command.AtLeast(2),
	Flags: admin,
	Doc: command.Doc{
		Summary: "Gives the latest refusals, newest first, or forgets them.",
		Syntax:  "[count:int|RESET]", Complexity: "O(N) for N entries", Since: since,
	},
	Run: runLog,
}

func runLog(c *command.Call) error {
	arg, given, err := optional(c)
	count := int64(defaultLogEntries)
	switch {
	case command.Is(arg, "RESET"):
		c.Server.Denials.Reset()
		c.Out.OK()
		return nil
	case given:
		count, err = command.Int(arg)
	}
	if err != nil {
		return err
	}
	entries, out := c.Server.Denials.Latest(int(max(count, 0))), c.Out
	number := func(name string, n int64) {
		out.BulkString(name)
		out.Int(n)
	}
	out.Array(len(entries))
	for _, e := range entries {
		c.Tx.Spend(entryCost + len(e.Object) + len(e.Username) + len(e.Client))
		out.Map(10)
		number("count", e.Count)
		out.TextField("reason", e.Reason.String())
		out.TextField("context", e.Context)
		out.TextField("object", e.Object)
		out.TextField("username", e.Username)
		out.BulkString("age-seconds")
		out.Float(max(0, c.Tx.Now().Sub(e.Updated).Seconds()))
		out.TextField("client-info", e.Client)
		number("entry-id", e.ID)
		number("timestamp-created", int64(e.Created))
		number("timestamp-last-updated", int64(e.Updated))
	}
	return nil
}
