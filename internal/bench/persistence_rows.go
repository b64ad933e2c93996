//go:build linux

package bench

import (
	"context"
	"errors"
	"time"

	"github.com/sorrel-db/sorrel/internal/bench/load"
)

// logged is a dataset on a server that has its append-only file on.
type logged struct {
	dataset
	policy string
}

// fill turns automatic rewrites off, since a peer's run in a child whose CPU time would not be counted.
func (l logged) fill(ctx context.Context, s *server, keys int) error {
	if err := l.dataset.fill(ctx, s, keys); err != nil {
		return err
	}
	err := s.control.Do(ctx, "CONFIG", "SET", "appendonly", "yes", "appendfsync", l.policy, "auto-aof-rewrite-percentage", 0).Err()
	for err == nil {
		info := s.control.InfoMap(ctx, "persistence")
		if err = info.Err(); info.Item("Persistence", "aof_rewrite_in_progress")+info.Item("Persistence", "aof_rewrite_scheduled") == "00" {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	return err
}

func loggedRows() (rows []speedRow) {
	add := func(name, policy string, data dataset, depths ...int) {
		op := operation{name: name + ", AOF " + policy, data: logged{data, policy}, steps: []load.Step{data.create}}
		for _, depth := range depths {
			rows = append(rows, speedRow{operation: op, conns: usualConns, depth: depth})
		}
	}
	add("INCR", "everysec", dataset{load.Step{Command: "INCR count:{key}", Reply: ":{number}"}, 8}, 16, 64)
	add("SET 64 B", "everysec", plainStrings(usualSize), 1, 16, 64)
	add("SET EX 64 B", "everysec", dataset{setEx(usualSize), usualSize}, 16, 64)
	add("SET 1 kB", "everysec", plainStrings(kB), 16)
	add("SET 64 B", "always", plainStrings(usualSize), 1, 16)
	return rows
}

func (b *bench) persistence(ctx context.Context) error {
	f := &fleet{bench: b}
	t := b.newSpeedTable("Writes with the append-only file on", "Automatic rewrites are off.")
	return errors.Join(f.compareSpeeds(ctx, t, loggedRows(), b.Duration), f.stop())
}
