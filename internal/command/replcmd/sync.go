package replcmd

import (
	"slices"
	"strings"

	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/replication"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	syncFlags = admin | command.NoAsyncLoading | command.NoMulti

	errSwitch  = resp.Error("ERR value is out of range, value must between 0 and 1")
	errAddress = resp.Error("ERR REPLCONF ip-address provided by replica instance is not a name or an address")
	errTicket  = resp.Error("ERR this node is not the primary that has been appointed")
	errBootID  = resp.Error("ERR a boot ID is a short word")
)

var psync = command.Spec{
	Name:  "PSYNC",
	Arity: command.AtLeast(3),
	Flags: syncFlags,
	Doc: command.Doc{
		Summary: "Asks, as a replica, for the changes from an offset on, or else for a snapshot and those after it.",
		Syntax:  "replicationid offset:int", Complexity: "O(N) for a snapshot of N keys", Since: "2.8.0",
	},
	Run: runPSync,
}

func runPSync(c *command.Call) error {
	id, node := string(c.Args[1]), c.Server.Replication
	if len(c.Args) > 3 && command.Is(c.Args[3], "FAILOVER") {
		promoted, err := node.Succeed(id)
		if err != nil {
			return err
		}
		c.Tx.StepAside()
		<-promoted
	}
	from, err := command.Int(c.Args[2])
	if err != nil {
		return err
	}
	return serve(c, &replication.Request{ID: id, From: from})
}

var sync = command.Spec{
	Name:  "SYNC",
	Arity: command.Exactly(1),
	Flags: syncFlags,
	Doc:   command.Doc{Summary: "Asks for a snapshot, and all the changes after it.", Complexity: "O(N) for N keys", Since: "1.0.0"},
	Run:   func(c *command.Call) error { return serve(c, nil) },
}

func serve(c *command.Call, request *replication.Request) error {
	if c.Client.Feed != nil {
		return nil
	}
	return c.Server.Replication.Serve(c.Client, request)
}

var replconf = command.Spec{
	Name:  "REPLCONF",
	Arity: command.AtLeast(1),
	Flags: admin | command.Loading | command.Stale | command.AllowBusy,
	Doc: command.Doc{
		Summary: "Tells a primary about a replica, or how far that has got.",
		Syntax:  "[<option value>...]", Complexity: "O(1)", Since: "3.0.0",
	},
	Run: runReplconf,
}

func runReplconf(c *command.Call) error {
	if len(c.Args)%2 == 0 {
		return command.ErrSyntax
	}
	for pair := range slices.Chunk(c.Args[1:], 2) {
		if command.Is(pair[0], "ACK") || command.Is(pair[0], "GETACK") {
			acknowledge(c)
			return nil
		}
		if c.Client.Greeting == nil {
			c.Client.Greeting = new(client.Greeting)
		}
		if command.Is(pair[0], strings.ToUpper(replication.TicketOption)) {
			if !c.Server.Replication.Admits(string(pair[1])) {
				return errTicket
			}
			c.Client.Greeting.Ticket = string(pair[1])
		} else if err := greet(c.Client.Greeting, pair[0], pair[1]); err != nil {
			return err
		}
	}
	c.Out.OK()
	return nil
}

// acknowledge has no reply, except within EXEC, where each command must have one.
func acknowledge(c *command.Call) {
	if c.Origin != command.Direct {
		c.Out.OK()
	}
	replica, isReplica := c.Client.Feed.(*replication.Replica)
	applied, ok := num.ParseInt(c.Args[2])
	if !isReplica || !ok || !command.Is(c.Args[1], "ACK") {
		return
	}
	synced := int64(-1)
	if len(c.Args) > 4 && command.Is(c.Args[3], "FACK") {
		if synced, ok = num.ParseInt(c.Args[4]); !ok {
			return
		}
	}
	replica.Acknowledge(applied, synced)
}

func greet(g *client.Greeting, option, value []byte) (err error) {
	switch strings.ToLower(string(option)) {
	case "listening-port":
		var port int64
		port, err = command.Int(value)
		g.Port = int(port)
	case "ip-address":
		if !isHost(value) {
			return errAddress
		}
		g.Host = string(value)
	case replication.BootIDOption:
		if !isHost(value) {
			return errBootID
		}
		g.BootID = string(value)
	case "capa":
		g.TakesMarks, g.TakesNewID = g.TakesMarks || command.Is(value, "EOF"), g.TakesNewID || command.Is(value, "PSYNC2")
	case "rdb-only":
		g.SnapshotOnly, err = parseSwitch(value)
	case "rdb-no-compress", "rdb-no-checksum": // a hint, to save the processor
		_, err = parseSwitch(value)
	case "rdb-filter-only":
		return resp.Errorf("ERR Unsupported rdb-filter-only option: %s", command.Quote(value))
	default:
		return resp.Errorf("ERR Unrecognized REPLCONF option: %s", command.Quote(option))
	}
	return err
}

func parseSwitch(arg []byte) (bool, error) {
	n, err := command.Int(arg)
	if err == nil && n != 0 && n != 1 {
		err = errSwitch
	}
	return n == 1, err
}
