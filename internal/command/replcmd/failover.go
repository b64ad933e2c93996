package replcmd

import (
	"math"
	"time"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/replication"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	errTimeout    = resp.Error("ERR FAILOVER timeout must be greater than 0")
	errUseCluster = resp.Error("ERR FAILOVER not allowed in cluster mode. Use CLUSTER FAILOVER command instead.")
)

var failover = command.Spec{
	Name:  "FAILOVER",
	Arity: command.AtLeast(1),
	Flags: admin | command.Stale,
	Doc: command.Doc{
		Summary: "Holds writes back until a replica has caught up, and then swaps roles with it.",
		Syntax:  "[TO host port:int [FORCE]] [ABORT] [TIMEOUT milliseconds:int]", Complexity: "O(1)", Since: "6.2.0",
	},
	Run: runFailover,
}

func runFailover(c *command.Call) (err error) {
	if c.Server.Config.Current().Cluster.Enabled {
		return errUseCluster
	}
	var h replication.Handover
	if len(c.Args) == 2 && command.Is(c.Args[1], "ABORT") {
		err = c.Server.Replication.AbortFailover()
	} else if h, err = parseHandover(c.Args[1:]); err == nil {
		err = c.Server.Replication.Failover(h)
	}
	if err == nil {
		c.Out.OK()
	}
	return err
}

func parseHandover(args [][]byte) (h replication.Handover, _ error) {
	for len(args) > 0 {
		switch {
		case command.Is(args[0], "TIMEOUT") && len(args) > 1 && h.Timeout == 0:
			ms, err := command.Int(args[1])
			if err != nil {
				return h, err
			} else if ms <= 0 {
				return h, errTimeout
			}
			h.Timeout, args = time.Duration(min(ms, math.MaxInt64/int64(time.Millisecond)))*time.Millisecond, args[2:]
		case command.Is(args[0], "TO") && len(args) > 2 && !h.To.IsSet():
			port, err := command.Int(args[2])
			if err != nil {
				return h, err
			}
			h.To, args = config.Endpoint{Host: string(args[1]), Port: int(port)}, args[3:]
		case command.Is(args[0], "FORCE") && !h.Force:
			h.Force, args = true, args[1:]
		default:
			return h, command.ErrSyntax
		}
	}
	return h, nil
}
