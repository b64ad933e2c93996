package persistcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	errNoShutdown     = resp.Error("ERR No shutdown in progress.")
	errShutdownFailed = resp.Error("ERR Errors trying to SHUTDOWN. Check logs.")
)

var shutdown = command.Spec{
	Name:  "SHUTDOWN",
	Arity: command.AtLeast(1),
	Flags: command.Admin | command.NoScript | command.Loading | command.Stale | command.NoMulti | command.AllowBusy,
	Doc: command.Doc{
		Summary: "Stops the server, after a snapshot if there are save rules. If that fails, it stops only with FORCE.",
		Syntax:  "[NOSAVE|SAVE] [NOW] [FORCE] [ABORT]", Complexity: "O(N) to save N keys", Since: "1.0.0",
	},
	Run: runShutdown,
}

func runShutdown(c *command.Call) error {
	var opts config.Shutdown
	abort := false
	for _, option := range c.Args[1:] {
		switch {
		case command.Is(option, "SAVE"):
			opts.Save = true
		case command.Is(option, "NOSAVE"):
			opts.NoSave = true
		case command.Is(option, "NOW"):
			opts.Now = true
		case command.Is(option, "FORCE"):
			opts.Force = true
		case command.Is(option, "ABORT"):
			abort = true
		default:
			return command.ErrSyntax
		}
	}
	switch {
	case opts.Save && opts.NoSave, abort && opts != config.Shutdown{}:
		return command.ErrSyntax
	case abort && !c.Server.Replication.AbortShutdown():
		return errNoShutdown
	case abort:
		c.Out.OK()
		return nil
	}
	if busy := c.Server.Conditions.Refusal(command.ScriptBusy); busy != nil && !opts.NoSave {
		return busy
	}
	c.Tx.StepAside()
	if err := c.Server.Shutdown(opts); err != nil && !opts.Force {
		return errShutdownFailed
	}
	c.Client.Quitting = true
	return nil
}
