package scriptcmd

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/script"
)

const (
	errNoScript   = resp.Error("NOSCRIPT No matching script. Please use EVAL.")
	errNoFunction = resp.Error("ERR Function not found")
	errNoCluster  = resp.Error("ERR Can not run script on cluster, 'no-cluster' flag is set.")
	errMayWrite   = resp.Error("ERR Can not execute a script with write flag using *_ro command.")
)

// runner declares a command that runs a script, which its first argument names.
func runner(name, subject, summary, since string, run command.Handler, onlyReads func(*command.Server, [][]byte) bool) command.Spec {
	return command.Spec{
		Name:  name,
		Arity: command.AtLeast(script.FirstKey),
		Flags: command.NoScript | command.Stale | command.SkipMonitor | command.NoMandatoryKeys | command.Roams | command.MayWrite,
		ACL:   command.ACLScripting,
		Keys:  []command.KeySpec{command.CountedKeys(script.FirstKey-1, 1, command.RW|command.Access|command.Update)},
		Doc: command.Doc{
			Summary: summary, Syntax: subject + " numkeys:int [key...] [arg...]", Complexity: "That of the script", Since: since,
		},
		Run: run, OnlyReads: onlyReads,
	}
}

// readOnly returns the _RO form of a runner.
func readOnly(spec command.Spec) command.Spec {
	spec.Doc.Summary, spec.Doc.Since = "Does what "+spec.Name+" does, but refuses to write.", "7.0.0"
	spec.Name += "_RO"
	spec.Flags = spec.Flags&^command.MayWrite | command.ReadOnly
	spec.Keys = []command.KeySpec{command.CountedKeys(script.FirstKey-1, 1, command.RO|command.Access)}
	return spec
}

var eval = runner("EVAL", "script", "Runs a Lua script at one instant, and caches it.", "2.6.0", runEval, sourceOnlyReads)

func runEval(c *command.Call) error {
	if err := checkKeyCount(c, command.ErrNotInt); err != nil {
		return err
	}
	s, err := c.Server.Scripts.Compile(c.Args[1], script.Evictable, c.Tx)
	if err != nil {
		return err
	}
	return evaluate(c, s)
}

var evalSHA = runner("EVALSHA", "sha1", "Runs the cached script that has a SHA-1 digest.", "2.6.0", runEvalSHA, cachedOnlyReads)

func runEvalSHA(c *command.Call) error {
	if len(c.Args[1]) != script.DigestLength {
		return errNoScript
	}
	if err := checkKeyCount(c, command.ErrNotInt); err != nil {
		return err
	}
	s := c.Server.Scripts.Find(c.Args[1])
	if s == nil {
		return errNoScript
	}
	return evaluate(c, s)
}

func evaluate(c *command.Call, s *script.Script) error {
	if s.Roams {
		c.Tx.Roam()
	}
	if err := admit(c, s.Flags); err != nil {
		return err
	}
	var request script.Request
	defer enter(c, s.Flags, &request).restore(c)
	return outcome(c, c.Server.Scripts.Eval(s, &request))
}

var fcall = runner("FCALL", "function", "Runs a function of a library at one instant.", "7.0.0", runFCall, functionOnlyReads)

func runFCall(c *command.Call) error {
	f := c.Server.Scripts.Catalog().Function(c.Args[1])
	if f == nil {
		return errNoFunction
	}
	if err := checkKeyCount(c, resp.Error("ERR Bad number of keys provided")); err != nil {
		return err
	}
	hold(c, f.Library.Lock, f.Roams)
	lease := f.Lease()
	defer lease.End()
	if c.Server.Scripts.Catalog().Function(c.Args[1]) != f {
		return runFCall(c) // it was replaced during the wait
	}
	if err := admit(c, f.Flags); err != nil {
		return err
	}
	var request script.Request
	defer enter(c, f.Flags, &request).restore(c)
	return outcome(c, c.Server.Scripts.Call(&lease, &request))
}

// hold adds a key that stands for something else to the command's own. Nothing may have been read yet.
func hold(c *command.Call, name []byte, roams bool) {
	key := c.Server.Keyspace.Key(name)
	if c.Origin == command.Direct && !roams && c.Tx.Widen(key) {
		return
	}
	keys := append(slices.Clip(c.Keys), key)
	if c.Origin != command.Direct {
		c.Tx.Claim(keys) // the command Roams, so its transaction is open-ended
		return
	}
	c.Tx.Restart(keyspace.Request{DB: c.Tx.DB, Keys: keys, Writes: c.Spec.Writes(), Open: roams, Args: c.Args})
}

func checkKeyCount(c *command.Call, notNumber error) error {
	switch n, ok := num.ParseInt(c.Args[script.FirstKey-1]); {
	case !ok:
		return notNumber
	case n > int64(len(c.Args)-script.FirstKey):
		return resp.Error("ERR Number of keys can't be greater than number of args")
	case n < 0:
		return resp.Error("ERR Number of keys can't be negative")
	}
	return nil
}

// admit refuses, before it starts, a script that has declared that it may do what is not allowed now. It holds its keys.
func admit(c *command.Call, flags script.Flags) error {
	writes := flags&(script.Undeclared|script.NoWrites) == 0 && c.Spec.Writes()
	if err := c.RouteScript(writes, flags&(script.Undeclared|script.AllowCrossSlotKeys) == 0); err != nil {
		return err
	}
	if flags&script.NoCluster != 0 && c.Server.Cluster != nil {
		return errNoCluster
	}
	if err := admitOnReplica(c, flags); err != nil {
		return err
	}
	switch {
	case flags&(script.Undeclared|script.NoWrites) != 0:
		return nil
	case c.Spec.Flags&command.ReadOnly != 0:
		return errMayWrite
	case flags&script.AllowOOM != 0:
		return c.Screen(started | command.Write)
	}
	return c.Screen(started | command.Write | command.DenyOOM)
}

// A scope is what a script may change of its caller's call.
type scope struct {
	origin command.Origin
	db     int
	out    *resp.Writer
}

// enter hands the call over to a script, and fills in the request for it.
func enter(c *command.Call, flags script.Flags, r *script.Request) scope {
	outer := scope{c.Enter(command.InScript), c.Client.DB, c.Out}
	r.Host, r.Command, r.Keys, r.Started, r.Out = (*host)(c), c.Args, len(c.Keys), c.Tx.Now(), c.Out
	r.ReadOnly = c.Spec.Flags&command.ReadOnly != 0 || flags&script.NoWrites != 0
	return outer
}

func (s scope) restore(c *command.Call) {
	c.Origin, c.Client.DB, c.Out = s.origin, s.db, s.out
	c.Tx.SetJournalled(true)
}
