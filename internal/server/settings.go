package server

import (
	"fmt"
	"sync"

	"github.com/sorrel-db/sorrel/internal/acl"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// changeSettings implements [config.Change.Apply].
func (s *Server) changeSettings(old, next *config.Config, names []string) (culprit string, err error) {
	if room := s.clientRoom(); next.MaxClients > max(room, old.MaxClients) {
		return "maxclients", resp.Errorf("The operating system is not able to handle the specified number of clients, try with %d", room)
	}
	// The next start would find a stale file in one folder, or none in the other.
	if old.AppendOnly && next.AppendOnly && !next.HasDir(old.Dir) {
		return "dir", resp.Error("the append-only file cannot move while it is on; set appendonly to no first")
	}
	return s.changeNetwork(old, next, names)
}

// reconfigured passes the settings on to the parts that do not read them as they go.
func (s *Server) reconfigured() {
	s.reconfiguring.Lock()
	defer s.reconfiguring.Unlock()
	s.retuned()
	cfg := s.shared.Config.Current()
	s.budget.setLimit(cfg.ClientMemoryLimit())
	s.limitMemory(cfg)
	s.shared.Users.Configure(userSettings(cfg))
	s.shared.Persistence.Tend()
	s.shared.Replication.Reconfigure()
	if s.shared.Cluster != nil {
		s.shared.Cluster.Reconfigure()
	}
}

// tuning is what retuned last passed on.
type tuning struct {
	mu      sync.Mutex
	applied *config.Config // nil at first
}

// retuned is the part of reconfigured that is quick and waits for nothing. It covers all the light settings.
func (s *Server) retuned() {
	s.tuning.mu.Lock()
	defer s.tuning.mu.Unlock()
	old, cfg := s.tuning.applied, s.shared.Config.Current()
	s.tuning.applied = cfg
	if old == nil || old.Values != cfg.Values {
		s.shared.Keyspace.SetLimits(cfg.Values)
	}
	if old == nil || old.Memory != cfg.Memory {
		s.shared.Keyspace.SetUsagePolicy(usagePolicy(cfg))
	}
	if old == nil || old.LatencyTracking != cfg.LatencyTracking {
		s.shared.Stats.TrackLatency(cfg.LatencyTracking)
	}
	s.logLevel.Set(cfg.LogLevel.Level())
	s.shared.Slowlog.SetLimit(cfg.SlowlogLength)
	s.shared.Latency.SetThreshold(cfg.LatencyMillis)
	s.shared.Keyspace.SetNotifications(cfg.NotifyKeyspaceEvents)
	s.shared.Tracking.SetLimit(int64(cfg.TrackingTableMaxKeys))
	s.watchdog.arm()
	if s.shared.PubSub.Subscribers() > 0 {
		s.watchdog.schedule() // one may be over a new limit
	}
}

// secure applies the settings of access control that can be at fault.
func (s *Server) secure(cfg *config.Config) error {
	commands, err := s.shared.Commands.Restricted(cfg.Access)
	if err != nil {
		return err
	}
	s.shared.Commands = commands
	if cfg.Access.File != "" {
		if len(cfg.Access.Users) > 0 {
			return fmt.Errorf("%s: users are declared either here or in aclfile, not in both", cfg.Access.Users[0].Place)
		}
		if err := s.shared.Users.Load(cfg.Path(cfg.Access.File)); err != nil {
			return fmt.Errorf("aclfile: %w", err)
		}
		return nil
	}
	definitions := make([]acl.Definition, len(cfg.Access.Users))
	for i, line := range cfg.Access.Users {
		definitions[i] = acl.Definition(line)
	}
	return s.shared.Users.Define(definitions)
}

func userSettings(cfg *config.Config) acl.Settings {
	return acl.Settings{Password: cfg.RequirePass, AllChannels: cfg.Access.AllChannels}
}

// Config returns the present settings.
func (s *Server) Config() *config.Config { return s.shared.Config.Current() }
