package persistcmd

import (
	"time"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	errTimeout  = resp.Error("ERR timeout is not an integer or out of range")
	errLocal    = resp.Error("ERR value is out of range, value must between 0 and 1")
	errReplicas = resp.Error("ERR value is out of range, must be positive")
	errNoLog    = resp.Error("ERR WAITAOF cannot be used when numlocal is set but appendonly is disabled.")

	errWaitOnReplica = resp.Error("ERR WAIT cannot be used with replica instances. Please also note that since Redis 4.0 " +
		"if a replica is configured to be writable (which is not the default) writes to replicas are just local and are not propagated.")
	errWaitAOFOnReplica = resp.Error("ERR WAITAOF cannot be used with replica instances. " +
		"Please also note that writes to replicas are just local and are not propagated.")

	waitTips = "request_policy:all_shards response_policy:agg_min"
)

var wait = command.Spec{
	Name:  "WAIT",
	Arity: command.Exactly(3),
	Flags: command.Blocking,
	Tips:  waitTips,
	Doc: command.Doc{
		Summary: "Waits until some replicas have the writes so far, and counts those that do.",
		Syntax:  "numreplicas:int timeout:int", Complexity: "O(1)", Since: "3.0.0",
	},
	Run: runWait,
}

func runWait(c *command.Call) error {
	node := c.Server.Replication
	if node.IsReplica() {
		return errWaitOnReplica
	}
	replicas, err := command.Int(c.Args[1])
	if err != nil {
		return err
	}
	timeout, err := parseTimeout(c, c.Args[2])
	if err != nil {
		return err
	}
	written := node.Written()
	isOver := func() bool { return int64(node.Holders(written).Applied) >= replicas }
	answer := func(out *resp.Writer) error {
		out.Int(int64(node.Holders(written).Applied))
		return nil
	}
	if isOver() || c.Origin != command.Direct {
		return answer(c.Out)
	}
	c.Block(command.Wait{Timeout: timeout, Answer: answer, Until: func(end func()) func() { return node.When(isOver, end) }})
	return nil
}

var waitAOF = command.Spec{
	Name:  "WAITAOF",
	Arity: command.Exactly(4),
	Flags: command.Blocking,
	Tips:  waitTips,
	Doc: command.Doc{
		Summary: "Waits until the writes so far are synced to the append-only file here and on some replicas, and counts both.",
		Syntax:  "numlocal:int numreplicas:int timeout:int", Complexity: "O(1)", Since: "7.2.0",
	},
	Run: runWaitAOF,
}

func runWaitAOF(c *command.Call) error {
	local, err := command.Int(c.Args[1])
	if err != nil {
		return err
	} else if local != 0 && local != 1 {
		return errLocal
	}
	replicas, ok := num.ParseInt(c.Args[2])
	if !ok || replicas < 0 {
		return errReplicas
	}
	timeout, err := parseTimeout(c, c.Args[3])
	if err != nil {
		return err
	}

	settings, p, node := c.Server.Config, c.Server.Persistence, c.Server.Replication
	if node.IsReplica() {
		return errWaitAOFOnReplica
	}
	isDurable, written := p.Durable(), node.Written()
	isHopeless := func() bool { return local == 1 && !settings.Current().AppendOnly }
	isOver := func() bool {
		return isHopeless() || int64(node.Holders(written).Synced) >= replicas && (local == 0 || isDurable())
	}
	answer := func(out *resp.Writer) error {
		if isHopeless() {
			return errNoLog
		}
		out.Array(2)
		out.Flag(isDurable())
		out.Int(int64(node.Holders(written).Synced))
		return nil
	}
	if isOver() || c.Origin != command.Direct {
		return answer(c.Out)
	}
	p.Hurry()
	c.Block(command.Wait{Timeout: timeout, Answer: answer, Until: func(end func()) func() {
		here, there := p.When(isOver, end), node.When(isOver, end)
		return func() {
			here()
			there()
		}
	}})
	return nil
}

func parseTimeout(c *command.Call, arg []byte) (time.Duration, error) {
	ms, ok := num.ParseInt(arg)
	if !ok {
		return 0, errTimeout
	}
	return c.TimeoutMillis(ms)
}
