package server

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/persist/aof"
	"github.com/sorrel-db/sorrel/internal/resp"
)

var errNotReplayable = errors.New("it has no place in an append-only file or a primary's stream")

// A replayer runs the commands of a journal as a session would, in batches with prefetch, and drops the replies.
type replayer struct {
	call command.Call
	// stock has the commands under their own names, which the journal uses whatever rename-command says.
	stock   command.Server
	batch   batch
	buffers *buffer.Pool
	out     resp.Writer
	blocked bool
}

func newReplayer(server *command.Server) *replayer {
	r := &replayer{buffers: buffer.NewPool(server.Heap)}
	r.stock.Commands, r.stock.Keyspace = server.Commands.Original(), server.Keyspace
	r.out = resp.NewWriter(r.buffers)
	r.call = command.Call{
		Server: server, Tx: server.Keyspace.NewTx(r.buffers), Out: &r.out, Client: &client.Client{Authenticated: true},
		Multi: new(command.Multi), Publish: func() {}, Park: func(command.Wait) { r.blocked = true },
	}
	r.call.Tx.Host, r.call.Tx.Replays = r, true
	return r
}

// Leave implements [keyspace.Host]. There is no event loop to leave.
func (*replayer) Leave() {}

func (r *replayer) close() {
	r.out.Truncate(0)
	r.call.Tx.Drain()
	r.buffers.Drain()
}

// apply stops at the first command that fails.
func (r *replayer) apply(commands []aof.Command) error {
	server, b := r.call.Server, &r.batch
	server.Keyspace.Tick()
	for len(commands) > 0 {
		b.reset(server.Keyspace)
		for b.count < len(commands) && !b.isFull() {
			r.add(commands[b.count].Args)
		}
		for ; !b.isDone(); commands = commands[1:] {
			if err := r.execute(b.pop()); err != nil {
				return cannotApply(commands[0], err)
			}
		}
		r.out.Truncate(0)
	}
	return nil
}

func (r *replayer) add(args [][]byte) {
	b, db := &r.batch, r.call.Client.DB
	if b.add(&r.stock, db, args, 0); b.requests[b.count-1].spec == nil {
		b.count--
		b.add(r.call.Server, db, args, 0) // a request that was journalled as it came has the new name
	}
}

// check returns why a request, whose spec may be nil, cannot be replayed.
func (r *replayer) check(spec *command.Spec, args [][]byte) error {
	switch {
	case spec == nil:
		return r.call.Server.Commands.Refusal(args)
	case !isReplayable(spec):
		return errNotReplayable
	}
	return nil
}

func cannotApply(c aof.Command, cause error) error {
	return fmt.Errorf("offset %d: cannot apply %.64q: %w", c.Offset, c.Args[0], cause)
}

func (r *replayer) execute(req *request) error {
	call, tx := &r.call, r.call.Tx
	if err := r.check(req.spec, req.Args); err != nil {
		return err
	}
	call.Spec, call.Args, call.Keys = req.spec, req.Args, req.Keys
	req.DB = call.Client.DB
	tx.Request = req.Request
	r.batch.ahead.Hint(tx, req.aheadAt, req.aheadEnd)
	tx.Begin()
	err := call.Execute()
	tx.End()
	if r.blocked {
		return cmp.Or(err, errNotReplayable)
	}
	return err
}

// isReplayable keeps a file from doing to the server what only a client should.
func isReplayable(spec *command.Spec) bool {
	if spec.Writes() || spec.Flags&command.ReadOnly != 0 {
		return true
	}
	switch spec.FullName() {
	case "select", "ping", "publish", "spublish", "script|load", "script|flush":
		return true
	}
	return false
}
