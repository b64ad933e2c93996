// Package conncmd holds the commands that are about connections.
//
// A handler changes its own client directly. It sees the others only through
// what they last published, so it never waits for a command of theirs.
package conncmd

import (
	"cmp"
	"errors"

	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// Family returns the connection commands.
func Family() command.Family {
	// CLIENT itself is in no category, so the family has none in common.
	return command.Family{Group: "connection", Specs: []command.Spec{hello, auth, ping, echo, selectDB, quit, reset, clientContainer}}
}

const (
	anyState = command.Loading | command.Stale
	// handshake marks the commands that a client can always send.
	handshake = anyState | command.NoScript | command.Fast | command.NoAuth | command.AllowBusy
)

var ping = command.Spec{
	Name:  "PING",
	Arity: command.AtLeast(1),
	Flags: command.Fast | command.WhileSubscribed,
	ACL:   command.ACLConnection,
	Tips:  "request_policy:all_shards response_policy:all_succeeded",
	Doc: command.Doc{
		Summary: "Answers PONG, or the message if there is one.",
		Syntax:  "[message]", Complexity: "O(1)", Since: "1.0.0",
	},
	Run: runPing,
}

func runPing(c *command.Call) error {
	if len(c.Args) > 2 {
		return c.Spec.ErrArity()
	}
	subscribed := c.InSubscribedContext()
	if subscribed {
		c.Out.Array(2)
		c.Out.BulkString("pong")
	}
	switch {
	case len(c.Args) == 2:
		return runEcho(c)
	case subscribed:
		c.Out.BulkString("")
	default:
		c.Out.Status("PONG")
	}
	return nil
}

var echo = command.Spec{
	Name:  "ECHO",
	Arity: command.Exactly(2),
	Flags: anyState | command.Fast,
	ACL:   command.ACLConnection,
	Doc:   command.Doc{Summary: "Sends a message back.", Syntax: "message", Complexity: "O(1)", Since: "1.0.0"},
	Run:   runEcho,
}

func runEcho(c *command.Call) error {
	c.Tx.Spend(len(c.Args[1]))
	c.Out.Bulk(c.Args[1])
	return nil
}

var selectDB = command.Spec{
	Name:  "SELECT",
	Arity: command.Exactly(2),
	Flags: anyState | command.Fast,
	ACL:   command.ACLConnection,
	Doc: command.Doc{
		Summary: "Chooses the database that this connection works in.",
		Syntax:  "index:int", Complexity: "O(1)", Since: "1.0.0",
	},
	Run: runSelect,
}

func runSelect(c *command.Call) error {
	db, err := c.ParseDB(c.Args[1])
	if errors.Is(err, command.ErrDBRange) {
		err = cmp.Or(c.RefuseInCluster(), err)
	}
	if err != nil {
		return err
	}
	c.Client.DB = db
	c.Out.OK()
	return nil
}

var quit = command.Spec{
	Name:  "QUIT",
	Arity: command.AtLeast(1),
	Flags: handshake | command.WhileSubscribed | command.Unqueued,
	ACL:   command.ACLConnection,
	Doc: command.Doc{
		Summary: "Hangs up once the replies so far are sent.", Complexity: "O(1)", Since: "1.0.0",
		DeprecatedSince: "7.2.0", ReplacedBy: "closing the socket",
	},
	Run: runQuit,
}

func runQuit(c *command.Call) error {
	c.Client.Quitting = true
	c.Out.OK()
	return nil
}

var reset = command.Spec{
	Name:  "RESET",
	Arity: command.Exactly(1),
	Flags: handshake | command.WhileSubscribed | command.Unqueued,
	ACL:   command.ACLConnection,
	Doc:   command.Doc{Summary: "Makes this connection like a new one.", Complexity: "O(1)", Since: "6.2.0"},
	Run:   runReset,
}

func runReset(c *command.Call) error {
	c.Multi.Discard(c)
	c.Client.Tracker.Stop()
	c.Client.Monitor.Stop()
	if c.Client.IsSubscriber() {
		c.Client.Subscriber.Clear(c.Tx)
	}
	if c.Client.Inbox.HasMail() {
		c.Client.Inbox.Clear()
	}
	c.Client.NoEvict.Store(false)
	c.Client.Routing.ReadsReplica.Store(false)
	setNoTouch(c, false)
	c.Client.DB = 0
	c.Client.Replies = client.ReplyOn
	c.Server.LogOut(c.Client)
	setName(c, nil) // the library's labels stay, since it is still the same library
	c.Out.Protocol = resp.RESP2
	c.Out.Status("RESET")
	return nil
}
