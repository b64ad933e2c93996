//go:build linux

package bench

import (
	"context"
	"errors"
	"fmt"
	"net"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sorrel-db/sorrel/internal/bench/load"
	"github.com/sorrel-db/sorrel/internal/peer"
	"github.com/sorrel-db/sorrel/internal/slot"
)

// nodeSettleScale times the duration is how long a server rests before a comparison of memory. That is time for compaction.
const nodeSettleScale = 15

func (b *bench) cluster(ctx context.Context) error {
	if err := b.nodeSpeed(ctx); err != nil {
		return err
	}
	if err := b.nodeMemory(ctx); err != nil {
		return err
	}
	movers := *b
	movers.programs = slices.DeleteFunc(slices.Clone(b.programs), func(p program) bool { return p.name == valkeyName })
	t := movers.newTable("Moving whole slots",
		"CLUSTER MIGRATION takes all slots but two to a node on the load's CPUs. Valkey has no such command, and no figures. "+
			"A wait is that of a GET in a slot that stays, on either node. The pause is how long the source held back the slots' own writers.",
		metric{"Move, ms", lower}, metric{"Worst wait, ms", lower}, metric{"Pause, ms", unranked})
	err := movers.compareMoves(ctx, t, fmt.Sprintf("move %d strings", b.Keys), plainStrings(32), (*bench).measureMove)
	if err == nil {
		err = movers.compareMoves(ctx, t, fmt.Sprintf("move a sorted set of %d", b.Keys), holding(sortedSets().single(b.Keys)), (*bench).measureMove)
	}
	if err == nil {
		t = movers.newTable("Moving whole slots between idle nodes", "The same, with no probes to share the nodes' cores.", metric{"Move, ms", lower})
		err = movers.compareMoves(ctx, t, fmt.Sprintf("move %d strings, idle", b.Keys), plainStrings(32), (*bench).measureIdleMove)
	}
	b.rowsRun = movers.rowsRun
	return err
}

// withNode is withFresh for a cluster of one, without slots. It tells the port of the bus.
func (b *bench) withNode(p program, use func(s *server, busPort int) error) error {
	bus, err := peer.FreeAddr()
	if err != nil {
		return err
	}
	s, err := b.start(p, "--cluster-enabled", "yes", "--cluster-port", strconv.Itoa(bus.Port), "--repl-diskless-sync-delay", "0")
	if err != nil {
		return err
	}
	return errors.Join(s.explain(use(s, bus.Port)), s.stop())
}

func (s *server) takeAllSlots(ctx context.Context) error {
	if err := s.control.ClusterAddSlotsRange(ctx, 0, slot.Count-1).Err(); err != nil {
		return err
	}
	return s.awaitCluster(ctx)
}

func (s *server) awaitCluster(ctx context.Context) error {
	return poll(ctx, func() (bool, error) {
		info, err := s.control.ClusterInfo(ctx).Result()
		return strings.Contains(info, "cluster_state:ok"), err
	})
}

func poll(ctx context.Context, isDone func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, replicaPatience)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(replicaPoll) {
		if done, err := isDone(); done || err != nil {
			return err
		}
	}
	return ctx.Err()
}

// compareModes measures a row on a standalone server, and on a node with all slots. Each round gives a figure for both.
func (b *bench) compareModes(ctx context.Context, t *table, row string, rounds int, fill func(*server) error, measure func(*server) (float64, error)) error {
	if !b.Rows.MatchString(row) {
		return nil
	}
	samples := make([][]sample, len(b.programs))
	err := b.inTurns(ctx, 1, func(i int) error {
		return b.withFresh(b.programs[i], func(alone *server) error {
			return b.withNode(b.programs[i], func(node *server, _ int) error {
				err := errors.Join(node.takeAllSlots(ctx), fill(alone), fill(node))
				for round := 0; round < rounds && err == nil; round++ {
					base, errBase := measure(alone)
					figure, errNode := measure(node)
					samples[i], err = append(samples[i], sample{base, figure, 100 * (figure/base - 1)}), errors.Join(errBase, errNode)
				}
				return err
			})
		})
	})
	if err != nil {
		return fmt.Errorf("%s: %w", row, err)
	}
	return t.add(row, samples)
}

func (b *bench) nodeSpeed(ctx context.Context) error {
	t := b.newTable("A node's speed", "Server CPU of a standalone server, and of a node that has all slots.",
		metric{"Alone, ns/command", lower}, metric{"Node, ns/command", lower}, metric{"Cost, %", unranked})
	timed := operation{name: "SET EX 64 B", data: dataset{setEx(usualSize), usualSize}, steps: []load.Step{setEx(usualSize)}}
	for _, op := range []operation{onStrings("GET", usualSize, get), onStrings("SET", usualSize, set), timed} {
		for _, depth := range []int{1, 16, 64} {
			row := speedRow{operation: op, conns: usualConns, depth: depth}
			err := b.compareModes(ctx, t, "node "+row.title(), b.Rounds,
				func(s *server) error { return op.data.fill(ctx, s, b.Keys) },
				func(s *server) (float64, error) {
					const cpuPerCommand = 1
					figures, err := b.measureSpeed(s, row, b.Duration)
					if err != nil {
						return 0, err
					}
					return figures[cpuPerCommand], nil
				})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *bench) nodeMemory(ctx context.Context) error {
	t := b.newTable("A node's memory", "RSS of a standalone server, and of a node that has all slots, once they have rested.",
		metric{"Alone, MB", lower}, metric{"Node, MB", lower}, metric{"Cost, %", unranked})
	for _, kind := range []struct {
		name   string
		create load.Step
	}{{"strings 32 B", set(32)}, {"strings 32 B with TTL", setEx(32)}} {
		for _, keys := range []int{b.Keys, 3 * b.Keys} {
			err := b.compareModes(ctx, t, fmt.Sprintf("node of %s, %d keys", kind.name, keys), 1,
				func(s *server) error { return s.sweep(keys, kind.create) },
				func(s *server) (float64, error) {
					time.Sleep((nodeSettleScale - settleScale) * b.Duration)
					rss, err := b.settledRSS(s)
					return rss / mB, errors.Join(err, s.expectKeys(ctx, keys))
				})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// A moveMeter moves slots from a node that has them all, and measures that.
type moveMeter func(b *bench, ctx context.Context, source, target *server) (sample, error)

func (b *bench) compareMoves(ctx context.Context, t *table, row string, data contents, measure moveMeter) error {
	if !b.Rows.MatchString(row) || len(b.programs) == 0 {
		return nil
	}
	beside := *b
	beside.ServerCPUs = b.LoadCPUs
	samples := make([][]sample, len(b.programs))
	err := b.inTurns(ctx, b.Rounds, func(i int) error {
		return b.withNode(b.programs[i], func(source *server, busPort int) error {
			return beside.withNode(b.programs[i], func(target *server, _ int) error {
				host, port, err := net.SplitHostPort(source.Addr)
				err = errors.Join(err, source.takeAllSlots(ctx), data.fill(ctx, source, b.Keys),
					target.control.Do(ctx, "CLUSTER", "MEET", host, port, busPort).Err(), target.awaitCluster(ctx))
				if err != nil {
					return err
				}
				figures, err := measure(b, ctx, source, target)
				samples[i] = append(samples[i], figures)
				return err
			})
		})
	})
	if err != nil {
		return fmt.Errorf("%s: %w", row, err)
	}
	return t.add(row, samples)
}

func (b *bench) measureIdleMove(ctx context.Context, source, target *server) (sample, error) {
	began := time.Now()
	_, err := target.move(ctx, source, slot.Set{}.Complement())
	took := time.Since(began)
	return sample{milliseconds(took)}, errors.Join(err, target.expectKeys(ctx, b.Keys))
}

func (b *bench) measureMove(ctx context.Context, source, target *server) (sample, error) {
	stays, goesFirst := slot.Of([]byte("source")), slot.Of([]byte("target"))
	keys, err := source.control.DBSize(ctx).Result()
	if err == nil {
		_, err = target.move(ctx, source, slot.SetOf(goesFirst))
	}
	if err != nil {
		return nil, err
	}
	runtime.GC()
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	var probes []*load.Probe
	for tag, s := range map[string]*server{"source": source, "target": target} {
		probe, errProbe := load.StartProbe(s.Addr, load.Step{Command: "GET {" + tag + "}{key}", Reply: "$-1"}, b.Seed)
		if err = errors.Join(err, errProbe); errProbe == nil {
			probes = append(probes, probe)
		}
	}
	time.Sleep(probeLead)
	began := time.Now()
	pause, errMove := target.move(ctx, source, slot.SetOf(stays, goesFirst).Complement())
	took := time.Since(began)
	time.Sleep(b.Duration) // the source frees the keys in the background
	var worst time.Duration
	for _, probe := range probes {
		waits, errProbe := probe.Stop()
		worst, err = max(worst, waits.Worst), errors.Join(err, errProbe)
	}
	left, errLeft := source.control.ClusterCountKeysInSlot(ctx, int(stays)).Result()
	return sample{milliseconds(took), milliseconds(worst), float64(pause)}, errors.Join(err, errMove, errLeft, target.expectKeys(ctx, int(keys-left)))
}

// move imports slots, waits until both nodes say that it has completed, and returns the source's pause in milliseconds.
func (s *server) move(ctx context.Context, source *server, slots slot.Set) (pause int64, err error) {
	args := []any{"CLUSTER", "MIGRATION", "IMPORT"}
	for _, r := range slots.Ranges() {
		args = append(args, int(r.First), int(r.Last))
	}
	id, err := s.control.Do(ctx, args...).Text()
	for _, node := range []*server{s, source} {
		if err != nil {
			break
		}
		err = poll(ctx, func() (bool, error) {
			tasks, err := node.control.Do(ctx, "CLUSTER", "MIGRATION", "STATUS", "ID", id).Slice()
			if err != nil || len(tasks) == 0 {
				return false, err
			}
			fields, _ := tasks[0].([]any)
			field := func(name string) any { return fields[slices.Index(fields, any(name))+1] }
			if state := field("state"); state == "failed" || state == "canceled" {
				return false, fmt.Errorf("the move has ended: %v", field("last_error"))
			}
			pause, _ = field("write_pause_ms").(int64)
			return field("state") == "completed", nil
		})
	}
	return pause, err
}
