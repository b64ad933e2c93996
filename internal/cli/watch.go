package cli

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/sorrel-db/sorrel/internal/pace"
)

const (
	pingInterval  = 10 * time.Millisecond
	rowsPerHeader = 20
)

// watchLatency times PING in whole milliseconds. Formatted, it goes on for ever; otherwise for one interval.
func (c *client) watchLatency() error {
	if err := c.connect(); err != nil {
		return err
	}
	least, most, total, count := int64(math.MaxInt64), int64(0), time.Duration(0), 0
	for end := time.Now().Add(cmp.Or(c.opts.interval, time.Second)); ; pace.Sleep(c.ctx, pingInterval) {
		began := time.Now()
		if _, err := c.query([]string{"PING"}); err != nil {
			return err
		}
		took := time.Since(began)
		least, most, total, count = min(least, took.Milliseconds()), max(most, took.Milliseconds()), total+took, count+1
		mean := float64(total) / float64(count) / float64(time.Millisecond)
		if c.opts.style.format == formatted {
			c.out.steer(rewriteLine + fmt.Sprintf("min: %d, max: %d, avg: %.2f (%d samples)", least, most, mean, count))
		} else if time.Now().After(end) {
			layouts := [...]string{raw: "%d %d %.2f %d", csv: "%d,%d,%.2f,%d", json: `{"min": %d, "max": %d, "avg": %.2f, "count": %d}`}
			c.out.printf(layouts[c.opts.style.format]+"\n", least, most, mean, count)
			return nil
		}
	}
}

// watchStats prints a row from INFO at each interval, for ever.
func (c *client) watchStats() error {
	var before int64
	for row := 0; ; row++ {
		replies, err := c.query([]string{"INFO"})
		if err != nil {
			return err
		}
		info, keys := parseInfo(replies[0].Text)
		requests := number(info["total_commands_processed"])
		if row == 0 {
			before = requests
		}
		if row%rowsPerHeader == 0 {
			c.out.print("------- data ------ --------------------- load -------------------- - child -\n" +
				"keys       mem      clients blocked requests            connections          \n")
		}
		var work []string
		for _, job := range [][2]string{{"rdb_bgsave_in_progress", "SAVE"}, {"aof_rewrite_in_progress", "AOF"}, {"loading", "LOAD"}} {
			if info[job[0]] == "1" {
				work = append(work, job[1])
			}
		}
		c.out.printf("%-10d %-8s %-7s %-7s %-19s %-12s%s\n", keys, info["used_memory_human"], info["connected_clients"], info["blocked_clients"],
			fmt.Sprintf("%d (%+d)", requests, requests-before), info["total_connections_received"], strings.Join(work, "+"))
		before = requests
		pace.Sleep(c.ctx, cmp.Or(c.opts.interval, time.Second))
	}
}

// parseInfo returns the fields of INFO, and the number of keys in all databases.
func parseInfo(text string) (fields map[string]string, keys int64) {
	fields = map[string]string{}
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		fields[name] = value
		if counts, ok := strings.CutPrefix(value, "keys="); ok && strings.HasPrefix(name, "db") {
			count, _, _ := strings.Cut(counts, ",")
			keys += number(count)
		}
	}
	return fields, keys
}
