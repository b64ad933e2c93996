package scriptcmd

import (
	"strings"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/script"
)

const (
	errUnknown    = resp.Error("ERR Unknown Redis command called from script")
	errArity      = resp.Error("ERR Wrong number of args calling Redis command from script")
	errNotAllowed = resp.Error("ERR This Redis command is not allowed from script")
	errReadOnly   = resp.Error("ERR Write commands are not allowed from read-only scripts.")
)

// started are the flags that exempt a script from the conditions that only keep commands from starting.
const started = command.Loading | command.AllowBusy | command.Stale

// host is the call of a script, as a [script.Host].
type host command.Call

func (h *host) Spend(bytes int)       { h.Tx.Spend(bytes) }
func (h *host) IsLong() bool          { return h.Tx.IsLong() }
func (h *host) Uncommitted() int      { return h.Tx.Uncommitted() }
func (h *host) SetJournalled(on bool) { h.Tx.SetJournalled(on) }

func (h *host) Call(run *script.Run, args [][]byte, out *resp.Writer) error {
	c, spec := (*command.Call)(h), h.Server.Commands.Named(args)
	err := h.screen(run, spec, args)
	if err == nil {
		h.Out = out
		err = c.Invoke(spec, args)
	} else {
		c.CountRejection(spec)
	}
	if err != nil {
		h.ScriptError = err
		h.CountError(err.Error())
	}
	return err
}

func (h *host) CountError(text string) { h.Server.Stats.CountError(text) }

// outcome returns what a script ended with, marked if that is a command's error which it has passed on.
func outcome(c *command.Call, err error) error {
	last := c.ScriptError
	c.ScriptError = nil
	if err != nil && last != nil && strings.HasPrefix(err.Error(), last.Error()) {
		return command.Counted(err)
	}
	return err
}

// screen returns why a script may not call a command, which may be unknown, or nil.
func (h *host) screen(run *script.Run, spec *command.Spec, args [][]byte) error {
	switch {
	case spec == nil:
		return errUnknown
	case !spec.Arity.Allows(len(args)):
		return errArity
	case spec.Flags&command.NoScript != 0:
		return errNotAllowed
	case run.ReadOnly && spec.Flags&(command.Write|command.SideEffects) != 0:
		return errReadOnly
	case spec.Flags&command.Stale == 0 && !run.Wrote() && isStale((*command.Call)(h)):
		return errStaleCommand
	case spec.Flags&command.Write != 0 && !run.Wrote():
		return h.beginWrite(run, spec)
	}
	return nil
}

// beginWrite is the last point at which the server's state can stop a script. Any later would leave it half done.
func (h *host) beginWrite(run *script.Run, spec *command.Spec) error {
	if run.Flags&script.Undeclared != 0 {
		if err := (*command.Call)(h).Screen(spec.Flags | started); err != nil {
			return err
		}
	}
	return run.BeginWrite()
}

func (h *host) Permits(args [][]byte) (bool, error) {
	spec := h.Server.Commands.Named(args)
	switch {
	case spec == nil:
		return false, resp.Error("ERR Invalid command passed to redis.acl_check_cmd()")
	case !spec.Arity.Allows(len(args)):
		return false, resp.Error("ERR Wrong number of args for redis.acl_check_cmd()")
	}
	rules := h.Client.User().Rules()
	h.Tx.Spend(spec.DenyCost(rules, args))
	_, denied := spec.Deny(rules, args)
	return !denied, nil
}

// mayRoam reports false only if every key that a usage can name is declared.
func mayRoam(commands *command.Registry, usage script.Usage) bool {
	words := usage.Words
	if len(words) == 0 {
		return true
	}
	spec := commands.Find(words[0].Literal)
	if spec != nil && len(spec.Subcommands) > 0 && len(words) > 1 {
		spec = spec.Subcommand(words[1].Literal)
	}
	if spec == nil || spec.Flags&(command.Roams|command.MovableKeys) != 0 {
		return true
	}
	for _, keys := range spec.Keys {
		last := keys.Index + keys.Last
		if keys.Last < 0 {
			last = max(keys.Index, len(words)) + keys.Step
		}
		for at := keys.Index; at <= last; at += keys.Step {
			if word := words[min(at, len(words)-1)]; !word.IsKey && (at < len(words) || usage.Spreads) {
				return true
			}
		}
	}
	return false
}
