package servercmd

import (
	"time"

	"github.com/sorrel-db/sorrel/internal/persist"
	"github.com/sorrel-db/sorrel/internal/stats"
)

func (r *report) persistence() {
	s, logging := r.Server.Persistence.Status(), r.Server.Config.Current().AppendOnly
	r.flag("loading", s.Loading)
	r.number("async_loading", 0)
	r.number("current_save_keys_processed", s.Snapshot.Keys)
	r.number("current_save_keys_total", s.Snapshot.TotalKeys)
	r.number("rdb_changes_since_last_save", s.Changes)
	r.flag("rdb_bgsave_in_progress", s.Save.Running)
	r.number("rdb_last_save_time", s.LastSave.Unix())
	r.status("rdb_last_bgsave_status", s.Save.Failures > 0)
	r.seconds("rdb_last_bgsave_time_sec", s.Save.Took)
	r.seconds("rdb_current_bgsave_time_sec", s.Save.RunningFor)
	r.number("rdb_saves", r.Server.Stats.Sum(stats.Saves))
	r.count("rdb_saves_consecutive_failures", s.Save.Failures)
	r.number("rdb_last_load_keys_expired", s.KeysExpired)
	r.number("rdb_last_load_keys_loaded", s.KeysLoaded)
	r.flag("aof_enabled", logging)
	r.flag("aof_rewrite_in_progress", s.Rewrite.Running)
	r.flag("aof_rewrite_scheduled", s.Rewrite.Scheduled)
	r.seconds("aof_last_rewrite_time_sec", s.Rewrite.Took)
	r.seconds("aof_current_rewrite_time_sec", s.Rewrite.RunningFor)
	r.status("aof_last_bgrewrite_status", s.Rewrite.Failures > 0)
	r.number("aof_rewrites", r.Server.Stats.Sum(stats.Rewrites))
	r.count("aof_rewrites_consecutive_failures", s.Rewrite.Failures)
	r.status("aof_last_write_status", s.LogFailed)
	if logging {
		r.number("aof_current_size", s.LogSize)
		r.number("aof_base_size", s.BaseSize)
		r.flag("aof_pending_rewrite", s.Rewrite.Scheduled)
		r.number("aof_buffer_length", s.LogBuffered)
	}
	if s.Loading && s.LoadRead > 0 {
		r.loading(&s)
	}
}

func (r *report) loading(s *persist.Status) {
	done := float64(s.LoadRead) / float64(s.LoadTotal)
	r.number("loading_start_time", s.LoadStarted.Unix())
	r.number("loading_total_bytes", s.LoadTotal)
	r.number("loading_loaded_bytes", s.LoadRead)
	r.decimal("loading_loaded_perc", 100*done)
	r.seconds("loading_eta_seconds", time.Duration(float64(time.Since(s.LoadStarted))*(1-done)/done))
}

func (r *report) status(name string, failed bool) {
	if failed {
		r.field(name, "err")
	} else {
		r.field(name, "ok")
	}
}
