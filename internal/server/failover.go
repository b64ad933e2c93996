package server

import (
	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/failover/agent"
)

// readClaim makes the agent, before the data is loaded.
func (s *Server) readClaim(opts Options) (err error) {
	shared := &s.shared
	if s.node != nil {
		if err := s.node.Attach(shared, s.journal); err != nil {
			return err
		}
	}
	shared.Failover, err = agent.New(agent.Options{
		Host: (*failoverHost)(s), Replication: shared.Replication, Journal: s.journal,
		Config: shared.Config, Disk: opts.Disk, Log: shared.Log, Stopping: s.stopping, Cluster: s.node,
	})
	s.reconfigured() // a claim makes it a replica, which must not evict
	return err
}

// hasLoggedData reports, just after the load, whether an append-only file has brought any keys.
func (s *Server) hasLoggedData() bool {
	for db := range s.shared.Keyspace.Databases() {
		if s.shared.Keyspace.Summarize(db).Keys > 0 {
			return s.Config().AppendOnly
		}
	}
	return false
}

// failoverHost is the server, as an [agent.Host].
type failoverHost Server

func (h *failoverHost) Fence(on bool) { h.shared.Conditions.Switch(command.Fenced, on) }

func (h *failoverHost) IsLogging() bool { return h.shared.Persistence.IsLogging() }

func (h *failoverHost) DropClients() {
	if h.node != nil {
		h.node.DropMessages()
	}
	for _, c := range h.shared.Clients.All() {
		if c.Role() != client.Primary {
			h.shared.Clients.Kill(c)
		}
	}
}
