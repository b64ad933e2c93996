package conncmd

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	clientFlags = anyState | command.NoScript
	everyNode   = "request_policy:all_nodes response_policy:all_succeeded"
)

var clientContainer = command.Spec{
	Name:  "CLIENT",
	Arity: command.AtLeast(2),
	Doc: command.Doc{
		Summary: "Inspects and controls connections.", Complexity: "That of the subcommand.", Since: "2.4.0",
	},
	Subcommands: []command.Spec{
		clientID, clientSetName, clientGetName, clientSetInfo, clientInfo, clientList, clientKill, clientReply,
		clientUnblock, clientTracking, clientCaching, clientGetRedir, clientTrackingInfo,
		clientPause, clientUnpause, clientNoEvict, clientNoTouch, clientHelp(),
	},
}

func clientHelp() command.Spec {
	help := command.Help(anyState)
	help.ACL = command.ACLConnection
	return help
}

var clientID = command.Spec{
	Name:  "ID",
	Arity: command.Exactly(2),
	Flags: clientFlags,
	ACL:   command.ACLConnection,
	Doc:   command.Doc{Summary: "Gives this connection's number, which is never reused.", Complexity: "O(1)", Since: "5.0.0"},
	Run:   runClientID,
}

func runClientID(c *command.Call) error {
	c.Out.Int(c.Client.ID)
	return nil
}

var clientSetName = command.Spec{
	Name:  "SETNAME",
	Arity: command.Exactly(3),
	Flags: clientFlags,
	ACL:   command.ACLConnection,
	Tips:  everyNode,
	Doc: command.Doc{
		Summary: "Names this connection. An empty name removes it.",
		Syntax:  "connection-name", Complexity: "O(1)", Since: "2.6.9",
	},
	Run: runClientSetName,
}

func runClientSetName(c *command.Call) error {
	if err := checkLabel(c, clientNames, c.Args[2]); err != nil {
		return err
	}
	setName(c, c.Args[2])
	c.Out.OK()
	return nil
}

// clientNames is how errors speak of a connection's name.
const clientNames = "Client names"

// checkLabel refuses text that would not be one word in CLIENT LIST.
func checkLabel(c *command.Call, what string, label []byte) error {
	c.Tx.Spend(len(label))
	if slices.ContainsFunc(label, func(b byte) bool { return b < '!' || b > '~' }) {
		return resp.Errorf("ERR %s cannot contain spaces, newlines or special characters.", what)
	}
	return nil
}

func setName(c *command.Call, name []byte) {
	if labels := c.Client.Labels(); labels.Name != string(name) {
		labels.Name = string(name)
		c.Client.SetLabels(labels)
	}
}

var clientGetName = command.Spec{
	Name:  "GETNAME",
	Arity: command.Exactly(2),
	Flags: clientFlags,
	ACL:   command.ACLConnection,
	Doc:   command.Doc{Summary: "Gives this connection's name, if it has one.", Complexity: "O(1)", Since: "2.6.9"},
	Run:   runClientGetName,
}

func runClientGetName(c *command.Call) error {
	name := c.Client.Labels().Name
	if name == "" {
		c.Out.Null()
		return nil
	}
	c.Tx.Spend(len(name))
	c.Out.BulkString(name)
	return nil
}

var clientSetInfo = command.Spec{
	Name:  "SETINFO",
	Arity: command.Exactly(4),
	Flags: clientFlags,
	ACL:   command.ACLConnection,
	Tips:  everyNode,
	Doc: command.Doc{
		Summary: "Notes which client library, or which version of it, made this connection.",
		Syntax:  "<LIB-NAME libname|LIB-VER libver>", Complexity: "O(1)", Since: "7.2.0",
	},
	Run: runClientSetInfo,
}

func runClientSetInfo(c *command.Call) error {
	attribute, value := c.Args[2], c.Args[3]
	labels := c.Client.Labels()
	var label *string
	switch {
	case command.Is(attribute, "LIB-NAME"):
		label = &labels.LibName
	case command.Is(attribute, "LIB-VER"):
		label = &labels.LibVersion
	default:
		return resp.Errorf("ERR Unrecognized option '%s'", command.Quote(attribute))
	}
	if err := checkLabel(c, string(attribute), value); err != nil {
		return err
	}
	*label = string(value)
	c.Client.SetLabels(labels)
	c.Out.OK()
	return nil
}

var clientReply = command.Spec{
	Name:  "REPLY",
	Arity: command.Exactly(3),
	Flags: clientFlags,
	ACL:   command.ACLConnection,
	Doc: command.Doc{
		Summary: "Turns this connection's replies on or off, or drops the next one.",
		Syntax:  "<ON|OFF|SKIP>", Complexity: "O(1)", Since: "3.2.0",
	},
	Run: runClientReply,
}

func runClientReply(c *command.Call) error {
	switch mode := c.Args[2]; {
	case command.Is(mode, "ON"):
		c.Client.Replies = client.ReplyOn
		c.Out.OK()
	case !command.Is(mode, "OFF") && !command.Is(mode, "SKIP"):
		return command.ErrSyntax
	case c.Origin == command.InMulti: // EXEC's array would lack elements, and its reader would wait for ever
		return resp.Error("ERR CLIENT REPLY OFF and SKIP are not allowed inside a transaction")
	case command.Is(mode, "OFF"):
		c.Client.Replies = client.ReplyOff
	case c.Client.Replies != client.ReplyOff:
		c.Client.Replies = client.SkipNext
	}
	return nil
}
