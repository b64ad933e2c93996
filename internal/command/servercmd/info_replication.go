package servercmd

import (
	"cmp"
	"strings"
	"time"

	"github.com/sorrel-db/sorrel/internal/replication"
)

func (r *report) replication() {
	s, cfg := r.Server.Replication.Status(), &r.Server.Config.Current().Replication
	if s.Primary.IsSet() {
		r.field("role", "slave")
		r.link(&s)
	} else {
		r.field("role", "master")
	}
	r.count("connected_slaves", len(s.Replicas))
	if cfg.MinReplicas > 0 && cfg.MaxLag > 0 {
		r.count("min_slaves_good_slaves", s.GoodReplicas)
	}
	for i, replica := range s.Replicas {
		stage := [...]string{replication.AwaitsSnapshot: "wait_bgsave", replication.GetsSnapshot: "send_bulk", replication.Online: "online"}
		r.put("slave").int(int64(i)).put(":ip=").quote(replica.Host).put(",port=").int(int64(replica.Port))
		r.put(",state=").put(stage[replica.Stage]).put(",offset=").int(replica.Offset).put(",lag=").int(int64(replica.Lag / time.Second)).end()
	}
	switch {
	case !s.FailingOver:
		r.field("master_failover_state", "no-failover")
	case s.Primary.IsSet():
		r.field("master_failover_state", "failover-in-progress")
	default:
		r.field("master_failover_state", "waiting-for-sync")
	}
	if group := r.Server.Failover.Describe(); group != "" && r.Server.Config.Current().Cluster.Enabled {
		r.field("shard", group)
	} else if group != "" {
		r.field("sentinel", group)
	}
	r.history(&s)
}

// history counts bytes from 1 where it names one, as Redis does.
func (r *report) history(s *replication.Status) {
	second, first, length := int64(-1), int64(0), int64(0)
	if s.ParentID != "" {
		second = s.ForkedAt + 1
	}
	if s.HasBacklog {
		first, length = s.BacklogFrom+1, s.Offset-s.BacklogFrom
	}
	r.field("master_replid", s.ID)
	r.field("master_replid2", cmp.Or(s.ParentID, strings.Repeat("0", len(s.ID))))
	r.number("master_repl_offset", s.Offset)
	r.number("second_repl_offset", second)
	r.flag("repl_backlog_active", s.HasBacklog)
	r.number("repl_backlog_size", r.Server.Config.Current().Replication.BacklogSize)
	r.number("repl_backlog_first_byte_offset", first)
	r.number("repl_backlog_histlen", length)
}

func (r *report) link(s *replication.Status) {
	link, cfg := &s.Link, &r.Server.Config.Current().Replication
	secondsSince := func(then time.Time, known bool) int64 {
		if !known {
			return -1
		}
		return int64(time.Since(then) / time.Second)
	}
	isUp, status := link.State == replication.Connected, "down"
	if isUp {
		status = "up"
	}
	r.field("master_host", s.Primary.Host)
	r.count("master_port", s.Primary.Port)
	r.field("master_link_status", status)
	r.number("master_last_io_seconds_ago", secondsSince(link.HeardAt, isUp))
	r.flag("master_sync_in_progress", link.State == replication.Loading)
	r.number("slave_read_repl_offset", s.Offset)
	r.number("slave_repl_offset", s.Offset)
	if link.State == replication.Loading {
		r.number("master_sync_read_bytes", link.Loaded)
		r.number("master_sync_last_io_seconds_ago", secondsSince(link.HeardAt, true))
	}
	if !isUp {
		r.number("master_link_down_since_seconds", secondsSince(link.DownSince, !link.DownSince.IsZero()))
		r.flag("master_link_stopped", link.State == replication.Stopped)
		r.field("master_link_error", link.Failure)
	}
	r.count("slave_priority", cfg.Priority)
	r.flag("slave_read_only", cfg.ReadOnly)
	r.flag("replica_announced", cfg.Announced)
}
