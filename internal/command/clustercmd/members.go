package clustercmd

import (
	"fmt"
	"math"
	"net/netip"

	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
)

var meet = command.Spec{
	Name: "MEET", Arity: command.AtLeast(4), Flags: changes,
	Doc: command.Doc{
		Summary: "Gets in touch with another node. Whichever of the two is alone joins the other's cluster.",
		Syntax:  "ip port:int [cluster-bus-port:int]",
	},
	Run: ordering(runMeet),
}

func runMeet(o *order) error {
	if len(o.Args) > 5 {
		return errUsage(o.Call)
	}
	port, ok := num.ParseInt(o.Args[3])
	if !ok {
		return resp.Errorf("ERR Invalid base port specified: %.128s", o.Args[3])
	}
	bus := port + config.BusPortOffset
	if len(o.Args) == 5 {
		if bus, ok = num.ParseInt(o.Args[4]); !ok {
			return resp.Errorf("ERR Invalid bus port specified: %.128s", o.Args[4])
		}
	}
	ip, err := netip.ParseAddr(string(o.Args[2]))
	if err != nil || ip.Zone() != "" || min(port, bus) < 1 || max(port, bus) > math.MaxUint16 {
		return resp.Errorf("ERR Invalid node address specified: %.128s:%s", o.Args[2], o.Args[3])
	}
	return o.router.Meet(o.ctx, topology.Address{IP: ip.String(), Port: int(port), BusPort: int(bus)})
}

var forget = command.Spec{
	Name: "FORGET", Arity: command.Exactly(3), Flags: changes,
	Doc: command.Doc{Summary: "Removes another node from the whole cluster.", Syntax: "node-id"},
	Run: ordering(func(o *order) error {
		name := string(o.Args[2])
		return o.propose(topology.Forget{Node: name, By: o.self()}, replies{
			topology.ErrUnknownNode: errUnknownNode(name),
			topology.ErrMyself:      resp.Error("ERR I tried hard but I can't forget myself..."),
			topology.ErrMyPrimary:   resp.Error("ERR Can't forget my master!"),
		})
	}),
}

var replicate = command.Spec{
	Name: "REPLICATE", Arity: command.Exactly(3), Flags: changes,
	Doc: command.Doc{Summary: "Makes this node a replica of a primary. If it is one itself, it must have no keys and no slots.", Syntax: "node-id"},
	Run: ordering(runReplicate),
}

func runReplicate(o *order) error {
	const errNotEmpty = resp.Error("ERR To set a master the node must be empty and without assigned slots.")
	t, err := o.catchUp()
	if err != nil {
		return err
	}
	change := topology.Replicate{Node: t.Self, Primary: string(o.Args[2])}
	if _, refusal := t.State.Apply(change); refusal == "" && t.IsPrimary && o.hasKeys() {
		return errNotEmpty
	}
	return o.propose(change, replies{
		topology.ErrUnknownNode:     errUnknownNode(change.Primary),
		topology.ErrMyself:          resp.Error("ERR Can't replicate myself"),
		topology.ErrTargetIsReplica: resp.Error("ERR I can only replicate a master, not a replica."),
		topology.ErrNotEmpty:        errNotEmpty,
	})
}

var failover = command.Spec{
	Name: "FAILOVER", Arity: command.AtLeast(2), Flags: changes,
	Doc: command.Doc{Summary: "Has this replica take over from its primary. Every form needs a majority of the voters.", Syntax: "[FORCE|TAKEOVER]"},
	Run: ordering(runFailover),
}

func runFailover(o *order) error {
	change := topology.Failover{Node: o.self()}
	switch args := o.Args[2:]; {
	case len(args) == 0:
	case len(args) > 1:
		return errUsage(o.Call)
	case command.Is(args[0], "FORCE"):
		change.Mode = topology.Force
	case command.Is(args[0], "TAKEOVER"):
		change.Mode = topology.Takeover
	default:
		return command.ErrSyntax
	}
	return o.propose(change, replies{
		topology.ErrNotReplica:  resp.Error("ERR You should send CLUSTER FAILOVER to a replica"),
		topology.ErrPrimaryDown: resp.Error("ERR Master is down or failed, please use CLUSTER FAILOVER FORCE"),
	})
}

var reset = command.Spec{
	Name: "RESET", Arity: command.AtLeast(2), Flags: command.Admin | command.NoScript | command.Stale,
	Doc: command.Doc{
		Summary: "Makes this node a cluster of one, without slots. A primary must have no keys, and a replica drops its own.",
		Syntax:  "[HARD|SOFT]",
	},
	Run: ordering(runReset),
}

func runReset(o *order) error {
	args, wasReplica := o.Args[2:], o.Server.Replication.IsReplica()
	hard := len(args) == 1 && command.Is(args[0], "HARD")
	switch {
	case len(args) > 1:
		return errUsage(o.Call)
	case len(args) == 1 && !hard && !command.Is(args[0], "SOFT"):
		return command.ErrSyntax
	case wasReplica && o.Origin != command.Direct:
		return resp.Error("ERR a replica cannot be reset inside a transaction")
	case (!wasReplica || o.router.Table().IsPrimary) && o.hasKeys():
		return resp.Error("ERR CLUSTER RESET can't be called with master nodes containing keys")
	}
	return o.router.Reset(o.ctx, hard) // a replica that leaves its shard drops that shard's keys
}

var setConfigEpoch = command.Spec{
	Name: "SET-CONFIG-EPOCH", Arity: command.Exactly(3), Flags: changes,
	Doc: command.Doc{Summary: "Gives a node that is alone its first config epoch.", Syntax: "config-epoch:int"},
	Run: ordering(runSetConfigEpoch),
}

func runSetConfigEpoch(o *order) error {
	epoch, err := command.Int(o.Args[2])
	if err != nil {
		return err
	}
	if epoch < 0 {
		return resp.Errorf("ERR Invalid config epoch specified: %d", epoch)
	}
	return o.propose(topology.SetConfigEpoch{Epoch: uint64(epoch)}, replies{
		topology.ErrNotAlone: resp.Error("ERR The user can assign a config epoch only when the node does not know any other node."),
		topology.ErrEpochSet: resp.Error("ERR Node config epoch is already non-zero"),
	})
}

var bumpEpoch = command.Spec{
	Name: "BUMPEPOCH", Arity: command.Exactly(2), Flags: changes, Tips: varies,
	Doc: command.Doc{Summary: "Gives this node's shard the highest config epoch. Epochs decide nothing, and are kept for tools."},
	Run: ordering(func(o *order) error {
		bumped, err := o.router.Propose(o.ctx, topology.BumpEpoch{Node: o.self()})
		outcome := "STILL"
		if bumped {
			outcome = "BUMPED"
		}
		o.status = fmt.Sprint(outcome, " ", o.router.Table().Shard.ConfigEpoch)
		return err
	}),
}

var saveConfig = command.Spec{
	Name: "SAVECONFIG", Arity: command.Exactly(2), Flags: changes,
	Doc: command.Doc{Summary: "Makes sure that this node's knowledge of the cluster is on disk."},
	Run: ordering(func(o *order) error { return o.router.Save() }),
}
