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
	r.field("arch_bits", strconv.IntSize)
	r.field("multiplexing_api", r.Server.Poller)
	r.field("go_version", runtime.Version())
	r.field("process_id", os.Getpid())
	r.field("process_supervised", supervisor)
	r.field("run_id", r.Server.RunID)
	r.field("tcp_port", cfg.Port)
	r.field("server_time_usec", now.UnixMicro())
	r.field("uptime_in_seconds", int64(uptime/time.Second))
	r.field("uptime_in_days", int64(uptime/(24*time.Hour)))
	if r.Server.Executable != "" {
		r.field("executable", r.Server.Executable)
	}
	r.field("config_file", cfg.File)
	r.field("event_loops", r.Server.EventLoops)

	binds := strings.Join(cfg.Bind, ",bind=")
	if cfg.Port != 0 {
		r.fieldf("listener0", "name=tcp,bind=%s,port=%d", binds, cfg.Port)
	}
	if cfg.UnixSocket != "" {
		r.fieldf("listener1", "name=unix,bind=%s", cfg.UnixSocket)
	}
	if cfg.TLS.Port != 0 {
		r.fieldf("listener2", "name=tls,bind=%s,port=%d", binds, cfg.TLS.Port)
	}
}

// threads shows how evenly the event loops share the work.
func (r *report) threads() {
	for i := range r.Server.EventLoops {
		lane := r.Server.Stats.Lane(i)
		r.fieldf("event_loop_"+strconv.Itoa(i), "commands=%d,input_bytes=%d,output_bytes=%d",
			lane.Get(stats.Commands), lane.Get(stats.BytesIn), lane.Get(stats.BytesOut))
	}
}

func (r *report) cpu() {
	if system, user, err := cpuTime(); err == nil {
		r.fieldf("used_cpu_sys", "%.6f", system.Seconds())
		r.fieldf("used_cpu_user", "%.6f", user.Seconds())
	}
	// Snapshots need no fork, so there are never any children.
	r.field("used_cpu_sys_children", "0.000000")
	r.field("used_cpu_user_children", "0.000000")
}
