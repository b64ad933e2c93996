package persistcmd

import (
	"time"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/journal"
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
	if holders := int64(node.Holders(written).Applied); holders >= replicas || c.Origin != command.Direct {
		c.Out.Int(holders)
		return nil
	}
	isOver := func() bool { return int64(node.Holders(written).Applied) >= replicas }
	answer := func(out *resp.Writer) error {
		out.Int(int64(node.Holders(written).Applied))
		return nil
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

	p, node := c.Server.Persistence, c.Server.Replication
	if node.IsReplica() {
		return errWaitAOFOnReplica
	}
	w := syncWait{server: c.Server, local: local == 1, replicas: replicas, logged: p.Logged(), written: node.Written()}
	if now := w.progress(); w.isMetBy(now) || c.Origin != command.Direct {
		return now.answer(c.Out)
	}
	p.Hurry()
	w.block(c, timeout)
	return nil
}

// A syncWait is what WAITAOF waits for.
type syncWait struct {
	server   *command.Server
	local    bool
	replicas int64
	logged   journal.Offset // in the append-only file
	written  int64          // in the replicas' stream
}

// syncProgress is how far it has got.
type syncProgress struct {
	hopeless, local bool
	replicas        int64
}

func (w syncWait) progress() syncProgress {
	return syncProgress{
		hopeless: w.local && !w.server.Config.Current().AppendOnly,
		local:    w.server.Persistence.IsDurable(w.logged),
		replicas: int64(w.server.Replication.Holders(w.written).Synced),
	}
}

func (w syncWait) isMetBy(p syncProgress) bool {
	return p.hopeless || p.replicas >= w.replicas && (p.local || !w.local)
}

func (p syncProgress) answer(out *resp.Writer) error {
	if p.hopeless {
		return errNoLog
	}
	out.Array(2)
	out.Flag(p.local)
	out.Int(p.replicas)
	return nil
}

func (w syncWait) block(c *command.Call, timeout time.Duration) {
	isOver := func() bool { return w.isMetBy(w.progress()) }
	c.Block(command.Wait{
		Timeout: timeout,
		Answer:  func(out *resp.Writer) error { return w.progress().answer(out) },
		Until: func(end func()) func() {
			here, there := w.server.Persistence.When(isOver, end), w.server.Replication.When(isOver, end)
			return func() {
				here()
				there()
			}
		},
	})
}

func parseTimeout(c *command.Call, arg []byte) (time.Duration, error) {
	ms, ok := num.ParseInt(arg)
	if !ok {
		return 0, errTimeout
	}
	return c.TimeoutMillis(ms)
}
