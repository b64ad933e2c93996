package server

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/sorrel-db/sorrel/internal/acl"
	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/stats"
	"github.com/sorrel-db/sorrel/internal/transport"
)

// maxVisitReply bounds the memory of one reply to a visit.
const maxVisitReply = 16 << 20

var errReplyTooLarge = errors.New("the reply is too large to show")

// A RefusedError is why a visit did not try a command.
type RefusedError struct {
	// Reason is what the user's rules forbid, or 0 if the server does not offer the command.
	Reason acl.Reason
	text   string
}

func (r *RefusedError) Error() string { return r.text }

// A Visit is a session in the server's own process, which only reads and leaves no trace. It is
// not listed as a client, its commands are neither counted nor shown, and keys do not look used by it.
type Visit struct {
	ctx     context.Context
	server  *Server
	session *session
	wake    visitConn
	replies resp.Values
}

// Visit calls a function with a session of a user. It waits for a pause or for the journal only until the context is done.
func (s *Server) Visit(ctx context.Context, v Visitor, login acl.Login, use func(*Visit) error) error {
	if err := s.Allow(v, login); err != nil {
		return err
	}
	s.mapped.RLock()
	defer s.mapped.RUnlock()
	if s.stopping.Err() != nil {
		return errStopping
	}
	// Those who wait for a slot are told apart by ID. A listed client's is positive.
	c := &client.Client{Identity: client.Identity{ID: ^rand.Int64(), Addr: v.From.String(), FD: -1, Local: v.From.Addr().IsLoopback()}}
	c.LogIn(login.User())
	c.NoTouch.Store(true)
	c.NoEvict.Store(true)
	c.Routing.ReadsReplica.Store(true)

	// The lane's counters are in no total, and a call without a recorder is not observed.
	l := &lane{server: &s.shared, stats: new(stats.Lane), buffers: buffer.NewPool(s.shared.Heap)}
	l.turns.current.Store(new(cohort))
	call := &command.Call{Server: l.server, Tx: l.server.Keyspace.NewTx(l.buffers)}
	l.returnCall(call)
	defer l.buffers.Drain()
	defer call.Tx.Drain()

	visit := &Visit{ctx: ctx, server: s, wake: make(visitConn, 1)}
	visit.session = newSession(s, l, visit.wake, c)
	visit.session.out.Values = &visit.replies
	defer visit.session.Close()
	return use(visit)
}

// Do runs a command, and returns its reply with each string cut to clip bytes. An error reply
// becomes a [resp.Error]. The reply is valid until the next call.
func (v *Visit) Do(clip int, words ...string) ([]resp.Value, error) {
	if err := v.ctx.Err(); err != nil {
		return nil, context.Cause(v.ctx)
	}
	args, request := make([][]byte, len(words)), resp.AppendRequest(nil, words...)
	for i, word := range words {
		args[i] = []byte(word)
	}
	if err := v.vet(args); err != nil {
		return nil, err
	}
	v.replies.Reset(maxVisitReply)
	v.replies.Clip = clip
	for len(request) > 0 && !v.session.doomed {
		n := copy(v.session.ReadSpace(), request)
		v.session.Received(n)
		request = request[n:]
	}
	if err := v.finish(); err != nil {
		return nil, err
	}
	switch reply := v.replies.List; {
	case v.replies.Overflowed():
		return nil, errReplyTooLarge
	case reply[0].Kind == resp.KindError:
		return nil, resp.Error(reply[0].Text)
	default:
		return reply, nil
	}
}

// vet foresees what the session would refuse, so that a page of forbidden keys does not push all else out of ACL LOG.
func (v *Visit) vet(args [][]byte) error {
	spec := v.server.shared.Commands.Resolve(args)
	// After rename-command, the name may be that of another command.
	if spec == nil || !command.Is(args[0], strings.ToUpper(strings.Split(spec.FullName(), "|")[0])) {
		return &RefusedError{text: fmt.Sprintf("This server has no %s command, or has renamed it", args[0])}
	}
	if spec.Flags&(command.Write|command.MayWrite) != 0 {
		return &RefusedError{text: fmt.Sprintf("%s is not read-only", args[0])}
	}
	user := v.session.client.User()
	if denial, denied := spec.Deny(user.Rules(), args); denied {
		return &RefusedError{denial.Reason, denial.Explain(user)}
	}
	return nil
}

// finish gives the session turns until its request has run, and the reply has passed the gate.
func (v *Visit) finish() error {
	for s := v.session; ; {
		s.Run()
		s.Output(nil, 0)
		switch state := s.EndTurn(); {
		case state == transport.Finished:
			return errors.New("the server has closed the session")
		case state == transport.Runnable:
			continue
		case !s.paused && s.blocked == nil && len(s.gate.holds) == 0:
			return nil
		}
		select {
		case <-v.wake:
		case <-v.ctx.Done():
			return context.Cause(v.ctx)
		case <-v.server.stopping.Done():
			return errStopping
		}
	}
}

// A visitConn is the [transport.Conn] of a session that has a goroutine to itself.
type visitConn chan struct{}

func (c visitConn) Wake() {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (c visitConn) Nudge()     { c.Wake() }
func (visitConn) Leave()       {}
func (visitConn) Abort()       {}
func (visitConn) HungUp() bool { return false }
