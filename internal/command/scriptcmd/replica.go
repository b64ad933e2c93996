package scriptcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/script"
)

const (
	errStaleCommand = resp.Error("ERR Can not execute the command on a stale replica")
	errStaleScript  = resp.Error("MASTERDOWN Link with MASTER is down, replica-serve-stale-data is set to 'no' " +
		"and 'allow-stale' flag is not set on the script.")
	errWriteScript = resp.Error("READONLY Can not run script with write flag on readonly replica")
)

// isStale reports whether the call is a client's, on a replica that must not show its data.
func isStale(c *command.Call) bool {
	return c.Server.Conditions.Refusal(command.PrimaryDown) != nil && !c.Tx.Replays
}

// admitOnReplica is the part of admit that is about replication.
func admitOnReplica(c *command.Call, flags script.Flags) error {
	switch {
	case flags&script.Undeclared != 0 && isStale(c):
		return c.Server.Conditions.Refusal(command.PrimaryDown)
	case flags&script.Undeclared != 0 || c.Tx.Replays:
	case flags&script.AllowStale == 0 && isStale(c):
		return errStaleScript
	case flags&script.NoWrites == 0 && c.Server.Conditions.Refusal(command.ReadOnlyReplica) != nil:
		return errWriteScript
	}
	return nil
}
