package aclcmd

import (
	"github.com/sorrel-db/sorrel/internal/acl"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/persist/disk"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	errNoFile = resp.Error("ERR This Redis instance is not configured to use an ACL file. You may want to specify users via the " +
		"ACL SETUSER command and then issue a CONFIG REWRITE (assuming you have a Redis configuration file set) in order to " +
		"store users in the Redis configuration.")
	errNotSaved = resp.Error("ERR There was an error trying to save the ACLs. Please check the server logs for more information")
)

// visitCost is that of a look at a client, a user or a word, in the units of Spend.
const visitCost = 128

var setUser = command.Spec{
	Name:    "SETUSER",
	Arity:   command.AtLeast(3),
	Flags:   admin,
	Tips:    allNodes,
	Secrets: command.SecretsFrom(2),
	Doc: command.Doc{
		Summary: "Applies rules to a user, who is created if need be: all of them, or none if one is refused.",
		Syntax:  "username [rule...]", Complexity: "O(N+C) for N rules and C connections", Since: since,
	},
	Run: runSetUser,
}

func runSetUser(c *command.Call) error {
	c.Tx.Spend(len(c.Args) * visitCost)
	name := string(c.Args[2])
	if err := c.Server.Users.Set(c.Tx, name, command.Strings(c.Args[3:])); err != nil {
		return resp.Errorf("ERR %v", err)
	}
	edited := c.Server.Users.Find(name)
	reviewClients(c, func(user *acl.User) bool { return user == edited })
	c.Out.OK()
	return nil
}

var delUser = command.Spec{
	Name:    "DELUSER",
	Arity:   command.AtLeast(3),
	Flags:   admin,
	Tips:    allNodes,
	Secrets: command.SecretsFrom(2),
	Doc: command.Doc{
		Summary: "Removes users, and closes their connections.",
		Syntax:  "username...", Complexity: "O(N+C) for N users and C connections", Since: since,
	},
	Run: runDelUser,
}

func runDelUser(c *command.Call) error {
	c.Tx.Spend(len(c.Args) * visitCost)
	deleted, err := c.Server.Users.Delete(c.Tx, command.Strings(c.Args[2:]))
	if err != nil {
		return resp.Errorf("ERR %v", err)
	}
	reviewClients(c, (*acl.User).IsDeleted)
	c.Out.Int(int64(deleted))
	return nil
}

// reviewClients ends what some users are doing that they may do no longer.
func reviewClients(c *command.Call, changed func(*acl.User) bool) {
	c.Tx.Spend(c.Server.Clients.Len() * visitCost)
	affected := c.Server.Clients.Of(changed)
	if len(affected) > 0 {
		c.Tx.StepAside() // one may have any number of subscriptions, or a wait that is being served
	}
	for _, other := range affected {
		switch {
		case other.MayStay():
			other.ReviewWait()
		case other == c.Client:
			other.Quitting = true
		default:
			c.Server.Clients.Kill(other)
		}
	}
}

var load = command.Spec{
	Name:  "LOAD",
	Arity: command.Exactly(2),
	Flags: admin,
	Doc: command.Doc{
		Summary:    "Replaces the users with those of the ACL file, unless it has a fault.",
		Complexity: "O(N+C) for N rules and C connections", Since: since,
	},
	Run: runLoad,
}

func runLoad(c *command.Call) error {
	path, err := filePath(c)
	if err != nil {
		return err
	}
	if err := c.Server.Users.Load(path); err != nil {
		return resp.Errorf("ERR %v WARNING: ACL errors detected, no change to the previously active ACL rules was performed", err)
	}
	reviewClients(c, func(*acl.User) bool { return true })
	c.Out.OK()
	return nil
}

// filePath prepares for work on the ACL file.
func filePath(c *command.Call) (string, error) {
	cfg := c.Server.Config.Current()
	if cfg.Access.File == "" {
		return "", errNoFile
	}
	c.Tx.StepAside()
	return cfg.Path(cfg.Access.File), nil
}

var save = command.Spec{
	Name:  "SAVE",
	Arity: command.Exactly(2),
	Flags: admin,
	Tips:  allNodes,
	Doc:   command.Doc{Summary: "Writes the users to the ACL file.", Complexity: "O(N) for N rules", Since: since},
	Run:   runSave,
}

func runSave(c *command.Call) error {
	path, err := filePath(c)
	if err != nil {
		return err
	}
	if err := c.Server.Users.Save(func(text string) error { return disk.Replace(path, []byte(text)) }); err != nil {
		c.Server.Log.Warn("Cannot save the users", "error", err)
		return errNotSaved
	}
	c.Out.OK()
	return nil
}
