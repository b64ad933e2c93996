package servercmd

import (
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/sorrel-db/sorrel/internal/stats"
	"github.com/sorrel-db/sorrel/internal/version"
)

func (r *report) server() {
	now, cfg := r.Server.Clock.Now(), r.Server.Config.Current()
	uptime, supervisor := now.Sub(r.Server.Started), "no"
	if cfg.UnderSystemd() {
		supervisor = "systemd"
	}
	r.field("redis_version", version.Redis)
	r.field("sorrel_version", version.Sorrel)
	r.field("redis_mode", r.Server.Config.Current().Mode())
	r.field("os", runtime.GOOS+" "+runtime.GOARCH)
	r.number("arch_bits", strconv.IntSize)
	r.field("multiplexing_api", r.Server.Poller)
	r.field("go_version", runtime.Version())
	r.count("process_id", os.Getpid())
	r.field("process_supervised", supervisor)
	r.field("run_id", r.Server.RunID)
	r.count("tcp_port", cfg.Port)
	r.number("server_time_usec", now.UnixMicro())
	r.number("uptime_in_seconds", int64(uptime/time.Second))
	r.number("uptime_in_days", int64(uptime/(24*time.Hour)))
	if r.Server.Executable != "" {
		r.field("executable", r.Server.Executable)
	}
	r.field("config_file", cfg.File)
	r.count("event_loops", r.Server.EventLoops)

	binds := strings.Join(cfg.Bind, ",bind=")
	if cfg.Port != 0 {
		r.put("listener0:name=tcp,bind=").quote(binds).put(",port=").int(int64(cfg.Port)).end()
	}
	if cfg.UnixSocket != "" {
		r.put("listener1:name=unix,bind=").quote(cfg.UnixSocket).end()
	}
	if cfg.TLS.Port != 0 {
		r.put("listener2:name=tls,bind=").quote(binds).put(",port=").int(int64(cfg.TLS.Port)).end()
	}
}

// threads shows how evenly the event loops share the work.
func (r *report) threads() {
	for i := range r.Server.EventLoops {
		lane := r.Server.Stats.Lane(i)
		r.put("event_loop_").int(int64(i)).put(":commands=").int(lane.Get(stats.Commands))
		r.put(",input_bytes=").int(lane.Get(stats.BytesIn)).put(",output_bytes=").int(lane.Get(stats.BytesOut)).end()
	}
}

func (r *report) cpu() {
	if system, user, err := cpuTime(); err == nil {
		r.name("used_cpu_sys").fixed(system.Seconds(), 6).end()
		r.name("used_cpu_user").fixed(user.Seconds(), 6).end()
	}
	// Snapshots need no fork, so there are never any children.
	r.field("used_cpu_sys_children", "0.000000")
	r.field("used_cpu_user_children", "0.000000")
}
