package server

import (
	"context"
	"math"
	"net"

	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/persist/aof"
	"github.com/sorrel-db/sorrel/internal/replication"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	errReadOnly   = resp.Error("READONLY You can't write against a read only replica.")
	errStale      = resp.Error("MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'.")
	errNoReplicas = resp.Error("NOREPLICAS Not enough good replicas to write.")
)

func (s *Server) newReplication() *replication.Node {
	shared := &s.shared
	return replication.New(replication.Options{
		Host: (*replicationHost)(s), Keyspace: shared.Keyspace, Journal: s.journal, Scripts: shared.Scripts,
		Clients: shared.Clients, Config: shared.Config, Log: shared.Log, BootID: shared.RunID,
	})
}

// consumeJournal gives a server without a disk a writer that has no file, for when it has replicas.
func (s *Server) consumeJournal(opts Options) {
	if s.writer = s.shared.Persistence.Writer(); s.writer == nil && opts.Journal == nil {
		s.shared.Keyspace.StopRecording()
		s.writer = aof.NewWriter(aof.WriterOptions{Journal: s.journal, Config: s.shared.Config})
	}
}

func (s *Server) closeIdleWriter() error {
	if s.writer == s.shared.Persistence.Writer() {
		return nil
	}
	return s.writer.Close()
}

// replicationHost is the server, as a [replication.Host].
type replicationHost Server

func (h *replicationHost) NewApplier(primary client.Identity, db int) replication.Applier {
	return newApplier((*Server)(h), primary, db)
}

func (h *replicationHost) ListPrimary(conn net.Conn) *client.Client {
	id := client.Identity{Addr: conn.RemoteAddr().String(), LocalAddr: conn.LocalAddr().String(), FD: -1, Created: h.shared.Keyspace.Tick()}
	// The link reports the failure of its next read. A TLS connection's Close may wait.
	hangUp := func() { _ = conn.Close() }
	c := h.shared.Clients.Add(id, h.shared.Users.Default(), func() { go hangUp() }, math.MaxInt)
	c.SetRole(client.Primary)
	c.Inbox.Close()
	return c
}

func (h *replicationHost) Restrict(r replication.Restrictions) {
	conditions := &h.shared.Conditions
	// A replica that is promoted must not take a write before it is known to lack replicas, nor the other way round.
	if r.ReadOnly {
		conditions.Raise(command.ReadOnlyReplica, errReadOnly)
	}
	conditions.Set(command.TooFewReplicas, r.TooFewReplicas, errNoReplicas)
	conditions.Set(command.ReadOnlyReplica, r.ReadOnly, errReadOnly)
	conditions.Set(command.PrimaryDown, r.Stale, errStale)
}

func (h *replicationHost) HoldWrites() (release func()) { return h.shared.Pause.HoldWrites() }

func (h *replicationHost) Settle(ctx context.Context) error {
	settled := make(chan struct{})
	defer (*Server)(h).whenSettled(func() { close(settled) })()
	select {
	case <-settled:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (h *replicationHost) RoleChanged() { (*Server)(h).reconfigured() }

// startFeed reports whether a replica's feed is the output, which it is once the replies from before PSYNC have left.
// Anything else that would have been sent from then on is dropped.
func (s *session) startFeed() bool {
	if s.fed = s.fed || s.out.Len() == 0; s.fed {
		s.out.Truncate(0)
		s.gate.holds = s.gate.holds[:0]
	}
	return s.fed
}

// discardOutput drops what has been sent.
func (s *session) discardOutput(n int) {
	if s.fed {
		s.client.Feed.Sent(n)
	} else if s.out.Discard(n); s.client.Feed != nil {
		s.conn.Wake() // its feed comes next
	}
}
