// Package replcmd holds the commands that give a server its role, and those that replicas send.
// They only ask: package replication does the work, in the background.
package replcmd

import (
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/replication"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// Family returns the commands.
func Family() command.Family {
	return command.Family{Group: "server", Specs: []command.Spec{replicaOf, slaveOf(), role, failover, replconf, psync, sync}}
}

const (
	admin = command.Admin | command.NoScript

	errInCluster   = resp.Error("ERR REPLICAOF not allowed in cluster mode.")
	errPort        = resp.Error("ERR Invalid master port")
	errHost        = resp.Error("ERR Invalid master host")
	errFromReplica = resp.Error("ERR Command is not valid when client is a replica.")

	maxHost = 255
)

var replicaOf = command.Spec{
	Name:  "REPLICAOF",
	Arity: command.Exactly(3),
	Flags: admin | command.Stale | command.NoAsyncLoading,
	Doc: command.Doc{
		Summary: "Makes this server a replica of another, whose data replaces its own, or a primary again.",
		Syntax:  "<host port:int|NO ONE>", Complexity: "O(1)", Since: "5.0.0",
	},
	Run: runReplicaOf,
}

func slaveOf() command.Spec {
	spec := replicaOf
	spec.Name, spec.Doc.Since, spec.Doc.DeprecatedSince, spec.Doc.ReplacedBy = "SLAVEOF", "1.0.0", "5.0.0", "`REPLICAOF`"
	return spec
}

func runReplicaOf(c *command.Call) error {
	if c.Server.Config.Current().Cluster.Enabled {
		return errInCluster
	}
	if command.Is(c.Args[1], "NO") && command.Is(c.Args[2], "ONE") {
		return promote(c)
	}
	port, ok := num.ParseInt(c.Args[2])
	switch {
	case c.Client.Role() == client.Replica:
		return errFromReplica
	case !ok || port < 0 || port > math.MaxUint16:
		return errPort
	case !isHost(c.Args[1]):
		return errHost
	}
	changed, err := c.Server.Replication.Follow(config.Endpoint{Host: string(c.Args[1]), Port: int(port)})
	switch {
	case err != nil:
		return err
	case changed:
		c.Out.OK()
	default:
		c.Out.Status("OK Already connected to specified master")
	}
	return nil
}

// isHost refuses what no name or address has, and would read as more than one word or field in INFO or a file.
func isHost(name []byte) bool {
	isSeparator := func(r rune) bool { return r == ',' || r == '=' || unicode.IsSpace(r) || unicode.IsControl(r) }
	return 0 < len(name) && len(name) <= maxHost && !strings.ContainsFunc(string(name), isSeparator)
}

func promote(c *command.Call) error {
	promoted, err := c.Server.Replication.Promote()
	if err != nil {
		return err
	}
	if len(c.Tx.Keys) == 0 && !c.Tx.Open { // otherwise the link may be waiting for this very transaction
		c.Tx.StepAside()
		<-promoted
	}
	c.Out.OK()
	return nil
}

var role = command.Spec{
	Name:  "ROLE",
	Arity: command.Exactly(1),
	Flags: command.NoScript | command.Loading | command.Stale | command.Fast,
	ACL:   command.ACLAdmin | command.ACLDangerous,
	Doc: command.Doc{
		Summary:    "Says whether this server is a primary or a replica, how far it has got, and who is at the other end.",
		Complexity: "O(N) for N replicas", Since: "2.8.12",
	},
	Run: runRole,
}

func runRole(c *command.Call) error {
	status, out := c.Server.Replication.Status(), c.Out
	if status.Primary.IsSet() {
		writeReplicaRole(out, &status)
		return nil
	}
	out.Array(3)
	out.BulkString("master")
	out.Int(status.Offset)
	mark, online := out.Mark(), 0
	for _, r := range status.Replicas {
		if r.Stage == replication.Online {
			online++
			out.Array(3)
			out.BulkString(r.Host)
			out.BulkString(strconv.Itoa(r.Port))
			out.BulkInt(r.Offset)
		}
	}
	out.ArrayAt(mark, online)
	return nil
}

func writeReplicaRole(out *resp.Writer, status *replication.Status) {
	out.Array(5)
	out.BulkString("slave")
	out.BulkString(status.Primary.Host)
	out.Int(int64(status.Primary.Port))
	out.BulkString([...]string{
		replication.Down: "connect", replication.Handshaking: "handshake", replication.Loading: "sync",
		replication.Connected: "connected", replication.Stopped: "none",
	}[status.Link.State])
	if status.Link.State == replication.Connected {
		out.Int(status.Offset)
	} else {
		out.Int(-1)
	}
}
