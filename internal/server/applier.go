package server

import (
	"cmp"
	"fmt"
	"runtime/debug"

	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/persist/aof"
	"github.com/sorrel-db/sorrel/internal/stats"
)

// maxDeclaredKeys is where a transaction stops listing its keys, and claims the rest as it goes.
const maxDeclaredKeys = 256

// An applier is a replayer for a primary's stream. Clients are watching, so it runs each transaction at one instant.
type applier struct {
	*replayer
	writer *aof.Writer
	stats  *stats.Lane
	specs  []*command.Spec
	keys   []keyspace.Key
}

func newApplier(s *Server, primary client.Identity, db int) *applier {
	a := &applier{replayer: newReplayer(&s.shared), writer: s.writer, stats: s.lanes[0].stats}
	a.call.Client.Identity, a.call.Client.DB, a.call.Recorder = primary, db, a.stats.NewRecorder()
	return a
}

// Apply implements [replication.Applier].
func (a *applier) Apply(commands []aof.Command) (err error) {
	defer a.survive(&err)
	a.stats.Add(stats.Commands, int64(len(commands)))
	for len(commands) > 0 && err == nil {
		start, end := firstTransaction(commands)
		if err = a.apply(commands[:start]); err == nil && start < end {
			err = a.applyTogether(commands[start:end])
		}
		commands = commands[end:]
	}
	a.call.Tx.TallyChanges()
	a.call.Recorder.Flush()
	return err
}

// firstTransaction returns the bounds of the first with several commands, which are both the length if there is none.
func firstTransaction(commands []aof.Command) (start, end int) {
	joinsNext := func(i int) bool { return i+1 < len(commands) && commands[i].Whole == commands[i+1].Whole }
	for start < len(commands) && !joinsNext(start) {
		start++
	}
	for end = start; joinsNext(end); {
		end++
	}
	return start, min(end+1, len(commands))
}

// applyTogether runs nothing unless it knows every command.
func (a *applier) applyTogether(commands []aof.Command) error {
	call, tx := &a.call, a.call.Tx
	open := false
	a.specs, a.keys = a.specs[:0], a.keys[:0]
	for _, c := range commands {
		spec := cmp.Or(a.stock.Commands.Resolve(c.Args), call.Server.Commands.Resolve(c.Args))
		if err := a.check(spec, c.Args); err != nil {
			return cannotApply(c, err)
		}
		if a.specs, open = append(a.specs, spec), open || spec.Flags&command.Roams != 0 || len(a.keys) > maxDeclaredKeys; !open {
			a.keys = spec.AppendKeys(a.keys, call.Server.Keyspace, c.Args)
		}
	}
	tx.Request = keyspace.Request{DB: call.Client.DB, Keys: a.keys, Writes: true, Open: open}
	tx.Begin()
	outer := call.Enter(command.InMulti)
	var err error
	for i := 0; i < len(commands) && err == nil; i++ {
		if err = call.Invoke(a.specs[i], commands[i].Args); err != nil {
			err = cannotApply(commands[i], err)
		}
		a.out.Truncate(0)
	}
	call.Origin = outer
	tx.End()
	return err
}

// survive turns a panic into the end of the link, as a session does.
func (a *applier) survive(err *error) {
	if cause := recover(); cause != nil {
		if !a.call.Tx.Abandon() {
			panic(cause)
		}
		*err = fmt.Errorf("internal error: %v: %s", cause, debug.Stack())
	}
}

// Flush implements [replication.Applier].
func (a *applier) Flush() bool {
	if a.writer == nil {
		return true
	}
	a.writer.Flush()
	return !a.writer.Failing()
}

// DB implements [replication.Applier].
func (a *applier) DB() int { return a.call.Client.DB }

// Close implements [replication.Applier].
func (a *applier) Close() { a.close() }
