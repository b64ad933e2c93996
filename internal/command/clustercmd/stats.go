package clustercmd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/slot"
)

const errRepeatedFilter = resp.Error("ERR Multiple filters of the same type are disallowed.")

var slotStats = command.Spec{
	Name: "SLOT-STATS", Arity: command.AtLeast(4), Flags: reads | command.Roams, Tips: varies + " request_policy:all_shards",
	Doc: command.Doc{
		Summary:    "Gives the number of keys in the shard's slots, and what cluster-slot-stats-enabled has had measured.",
		Syntax:     "<SLOTSRANGE start-slot:int end-slot:int|ORDERBY metric [LIMIT limit:int] [ASC|DESC]>",
		Complexity: "O(N log N) for N slots", Since: "8.2.0",
	},
	Run: runSlotStats,
}

// A metric is one column of SLOT-STATS.
type metric struct {
	name string
	of   func(slot.Slot) int64
}

func metricsOf(c *command.Call) []metric {
	enabled, usage := c.Server.Config.Current().Cluster.SlotStats, &c.Server.Cluster.Usage
	metrics := []metric{{"key-count", func(s slot.Slot) int64 { return int64(c.Tx.SlotSize(s)) }}}
	if enabled.CPU {
		metrics = append(metrics, metric{"cpu-usec", func(s slot.Slot) int64 { return usage.Of(s).Time.Microseconds() }})
	}
	if enabled.Net {
		metrics = append(metrics,
			metric{"network-bytes-in", func(s slot.Slot) int64 { return usage.Of(s).BytesIn }},
			metric{"network-bytes-out", func(s slot.Slot) int64 { return usage.Of(s).BytesOut }})
	}
	return metrics
}

func runSlotStats(c *command.Call) error {
	own, metrics := c.Server.Cluster.Table().Shard.Slots, metricsOf(c)
	c.Tx.Spend(entryCost * own.Len())
	var chosen []slot.Slot
	var err error
	switch {
	case command.Is(c.Args[2], "SLOTSRANGE") && len(c.Args) == 5:
		chosen, err = slotsInRange(own, c.Args[3:])
	case command.Is(c.Args[2], "ORDERBY"):
		chosen, err = slotsInOrder(own, metrics, c.Args[3:])
	default:
		err = errUsage(c)
	}
	if err != nil {
		return err
	}
	c.Out.Array(len(chosen))
	for _, s := range chosen {
		c.Out.Array(2)
		c.Out.Int(int64(s))
		c.Out.Map(len(metrics))
		for _, m := range metrics {
			c.Out.IntField(m.name, m.of(s))
		}
	}
	return nil
}

func slotsInRange(own slot.Set, bounds [][]byte) ([]slot.Slot, error) {
	r, err := parseRange(bounds[0], bounds[1], "Start")
	if err != nil {
		return nil, err
	}
	return slices.Collect(own.Intersect(slot.FromRanges(r)).All()), nil
}

func slotsInOrder(own slot.Set, metrics []metric, args [][]byte) ([]slot.Slot, error) {
	by := slices.IndexFunc(metrics, func(m metric) bool { return strings.EqualFold(m.name, string(args[0])) })
	if command.Is(args[0], "MEMORY-BYTES") {
		return nil, resp.Error("ERR memory-bytes is not measured by slot")
	}
	if by < 0 {
		return nil, resp.Error("ERR Unrecognized sort metric for ORDERBY.")
	}
	limit, sign, err := parseOrder(args[1:])
	if err != nil {
		return nil, err
	}
	chosen, amounts := slices.Collect(own.All()), make([]int64, slot.Count)
	for _, s := range chosen {
		amounts[s] = sign * metrics[by].of(s)
	}
	slices.SortStableFunc(chosen, func(a, b slot.Slot) int { return cmp.Compare(amounts[a], amounts[b]) })
	return chosen[:min(int(limit), len(chosen))], nil
}

// parseOrder returns a sign of -1 for the largest first.
func parseOrder(args [][]byte) (limit, sign int64, err error) {
	for ; len(args) > 0; args = args[1:] {
		var repeated bool
		switch {
		case command.Is(args[0], "LIMIT") && len(args) > 1:
			args = args[1:]
			n, ok := num.ParseInt(args[0])
			if !ok || n < 1 || n > slot.Count {
				return 0, 0, resp.Error("ERR Limit has to lie in between 1 and 16384 (maximum number of slots).")
			}
			repeated, limit = limit != 0, n
		case command.Is(args[0], "ASC"):
			repeated, sign = sign != 0, +1
		case command.Is(args[0], "DESC"):
			repeated, sign = sign != 0, -1
		default:
			return 0, 0, command.ErrSyntax
		}
		if repeated {
			return 0, 0, errRepeatedFilter
		}
	}
	return cmp.Or(limit, slot.Count), cmp.Or(sign, -1), nil
}
