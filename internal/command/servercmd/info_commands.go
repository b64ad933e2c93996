package servercmd

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/stats"
)

var configResetStat = command.Spec{
	Name:  "RESETSTAT",
	Arity: command.Exactly(2),
	Flags: admin,
	Tips:  "request_policy:all_nodes response_policy:all_succeeded",
	Doc:   command.Doc{Summary: "Starts the counters that INFO shows again from zero.", Complexity: "O(1)", Since: "2.0.0"},
	Run: func(c *command.Call) error {
		c.Publish()
		if c.Server.Stats.Reset(); c.Server.Cluster != nil {
			c.Server.Cluster.Usage.Reset()
		}
		c.Out.OK()
		return nil
	},
}

// inUnits returns a duration as a number of some unit.
func inUnits(d, unit time.Duration) float64 { return float64(d) / float64(unit) }

func (r *report) commandStats() {
	for spec := range r.UsedCommands() {
		c := r.Server.Stats.Command(spec.ID())
		line := fmt.Sprintf("calls=%d,usec=%d,usec_per_call=%.2f,rejected_calls=%d,failed_calls=%d",
			c.Calls, c.Time.Microseconds(), inUnits(c.Time, time.Microsecond)/float64(max(c.Calls, 1)), c.Rejected, c.Failed)
		if c.Slow.Calls > 0 {
			line += fmt.Sprintf(",slowlog_count=%d,slowlog_time_ms_sum=%.2f,slowlog_time_ms_max=%.2f",
				c.Slow.Calls, inUnits(c.Slow.Time, time.Millisecond), inUnits(c.Slow.Longest, time.Millisecond))
		}
		r.field("cmdstat_"+spec.FullName(), line)
	}
}

func (r *report) slowCommands() {
	slow := r.Server.Stats.Slow()
	r.field("slowlog_commands_count", slow.Calls)
	r.fieldf("slowlog_commands_time_ms_max", "%.2f", inUnits(slow.Longest, time.Millisecond))
	r.fieldf("slowlog_commands_time_ms_sum", "%.2f", inUnits(slow.Time, time.Millisecond))
}

func (r *report) errorStats() {
	counts := r.Server.Stats.Errors()
	for _, code := range slices.Sorted(maps.Keys(counts)) {
		r.fieldf("errorstat_"+code, "count=%d", counts[code])
	}
}

func (r *report) latencyStats() {
	cfg := r.Server.Config.Current()
	if !cfg.LatencyTracking {
		return
	}
	for spec := range r.UsedCommands() {
		if c := r.Latencies(spec); c.Latencies != nil {
			r.field("latency_percentiles_usec_"+spec.FullName(), percentiles(&c, cfg.LatencyPercentiles))
		}
	}
}

func percentiles(c *stats.Command, shares string) string {
	words := strings.Fields(shares)
	for i, word := range words {
		share, _ := strconv.ParseFloat(word, 64) // the setting has been checked
		words[i] = fmt.Sprintf("p%s=%.3f", word, inUnits(c.Percentile(share), time.Microsecond))
	}
	return strings.Join(words, ",")
}
