package servercmd

import (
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
		r.put("cmdstat_").name(spec.FullName()).put("calls=").int(c.Calls).put(",usec=").int(c.Time.Microseconds())
		r.put(",usec_per_call=").fixed(inUnits(c.Time, time.Microsecond)/float64(max(c.Calls, 1)), 2)
		r.put(",rejected_calls=").int(c.Rejected).put(",failed_calls=").int(c.Failed)
		if c.Slow.Calls > 0 {
			r.put(",slowlog_count=").int(c.Slow.Calls)
			r.put(",slowlog_time_ms_sum=").fixed(inUnits(c.Slow.Time, time.Millisecond), 2)
			r.put(",slowlog_time_ms_max=").fixed(inUnits(c.Slow.Longest, time.Millisecond), 2)
		}
		r.end()
	}
}

func (r *report) slowCommands() {
	slow := r.Server.Stats.Slow()
	r.number("slowlog_commands_count", slow.Calls)
	r.decimal("slowlog_commands_time_ms_max", inUnits(slow.Longest, time.Millisecond))
	r.decimal("slowlog_commands_time_ms_sum", inUnits(slow.Time, time.Millisecond))
}

func (r *report) errorStats() {
	counts := r.Server.Stats.Errors()
	for _, code := range slices.Sorted(maps.Keys(counts)) {
		r.put("errorstat_").name(code).put("count=").int(counts[code]).end()
	}
}

// percentileCost is that of finding and writing one, in the units of Spend.
const percentileCost = 256

func (r *report) latencyStats() {
	cfg := r.Server.Config.Current()
	if !cfg.LatencyTracking {
		return
	}
	r.Tx.Spend(len(cfg.LatencyPercentiles) * parseCost)
	words := strings.Fields(cfg.LatencyPercentiles)
	shares := make([]float64, len(words))
	for i, word := range words {
		shares[i], _ = strconv.ParseFloat(word, 64) // the setting has been checked
	}
	var times stats.Histogram
	for spec := range r.UsedCommands() {
		if !r.Latencies(spec, &times) {
			continue
		}
		r.Tx.Spend(len(shares) * percentileCost)
		r.put("latency_percentiles_usec_").name(spec.FullName())
		for i, share := range shares {
			if i > 0 {
				r.put(",")
			}
			r.put("p").put(words[i]).put("=").fixed(inUnits(times.Percentile(share), time.Microsecond), 3)
		}
		r.end()
	}
}
