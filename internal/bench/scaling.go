//go:build linux

package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/bench/host"
	"github.com/sorrel-db/sorrel/internal/bench/load"
)

const (
	scalingConns = 8
	scalingDepth = 256
)

// scalingRow is a command, and the one that creates what it needs.
type scalingRow struct {
	name         string
	create, step load.Step
}

func scalingRows() []scalingRow {
	const value = "0123456789abcdef"
	var rows []scalingRow
	for _, spread := range []struct{ name, key, field string }{
		{"spread keys", "plain:{key}", "field"},
		{"one hot key", "hot", "field:{key}"},
	} {
		set := load.Step{Command: "SET " + spread.key + " " + value, Reply: "+OK"}
		fill := load.Step{Command: "MSET plain:{key} " + value + " hot " + value, Reply: "+OK"}
		incr := load.Step{Command: "HINCRBY h" + spread.key + " " + spread.field + " 0", Reply: ":0"}
		rows = append(rows,
			scalingRow{"GET, " + spread.name, fill, load.Step{Command: "GET " + spread.key, Reply: "$16 " + value}},
			scalingRow{"SET, " + spread.name, fill, set},
			scalingRow{"HGET, " + spread.name, incr, load.Step{Command: "HGET h" + spread.key + " " + spread.field, Reply: "$1 0"}},
			scalingRow{"HINCRBY, " + spread.name, incr, incr},
		)
	}
	return rows
}

// scaling compares two event loops with one. The servers run in this process, and share all its CPUs with the load.
func (b *bench) scaling(ctx context.Context) (err error) {
	cpus := slices.Concat(b.ServerCPUs, b.LoadCPUs)
	defer func() { err = errors.Join(err, host.Pin(b.LoadCPUs)) }()
	if err := host.Pin(cpus); err != nil {
		return err
	}
	stopProfiles, err := startProfiles(b.Profiles)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stopProfiles()) }()

	pair := &bench{Options: b.Options, out: b.out, programs: []program{{name: "two loops"}, {name: "one loop"}}}
	pair.Servers = []string{pair.programs[0].name, pair.programs[1].name}
	defer func() { b.rowsRun += pair.rowsRun }()
	t := pair.newTable("Scaling",
		fmt.Sprintf("Cells read two event loops / one. %d connections, %d deep, from a thread that shares CPUs %v with the loops.", scalingConns, scalingDepth, cpus),
		metric{"1000 commands/s", higher}, metric{"Server CPU, ns/command", lower}, metric{"Load CPU, ns/command", unranked})
	for _, row := range scalingRows() {
		if !b.Rows.MatchString(row.name) {
			continue
		}
		samples, err := pair.compareLoops(ctx, row)
		if err != nil {
			return fmt.Errorf("%s: %w", row.name, err)
		}
		if err := t.add(row.name, samples); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) compareLoops(ctx context.Context, row scalingRow) (samples [][]sample, err error) {
	var generators []*load.Generator
	for _, loops := range []int{2, 1} {
		s, errStart := sorrel.Start(sorrel.Options{Config: fmt.Sprintf("event-loops %d", loops)})
		if errStart != nil {
			return nil, errStart
		}
		defer func() { err = errors.Join(err, s.Close()) }()
		g, errLoad := b.prepareLoad(s.Addr(), row)
		if errLoad != nil {
			return nil, errLoad
		}
		defer g.Close()
		generators = append(generators, g)
	}
	samples = make([][]sample, len(generators))
	return samples, b.inTurns(ctx, b.Rounds, func(i int) error {
		figures, err := measureInProcess(generators[i], b.Duration)
		samples[i] = append(samples[i], figures)
		return err
	})
}

func (b *bench) prepareLoad(addr string, row scalingRow) (*load.Generator, error) {
	w := load.Workload{Steps: []load.Step{row.create}, Keys: b.Keys, Conns: scalingConns, Depth: scalingDepth, Seed: b.Seed}
	filler, err := load.Dial("tcp", addr, w)
	if err != nil {
		return nil, err
	}
	defer filler.Close()
	if err := filler.Sweep(); err != nil {
		return nil, err
	}
	w.Steps = []load.Step{row.step}
	return load.Dial("tcp", addr, w)
}

// measureInProcess counts as the server's all of the process's CPU time but the calling thread's.
func measureInProcess(g *load.Generator, turn time.Duration) (sample, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if _, err := g.Run(turn / warmUpDivisor); err != nil {
		return nil, err
	}
	allBefore, ownBefore, errBefore := ownCPUTimes()
	result, err := g.Run(turn)
	allAfter, ownAfter, errAfter := ownCPUTimes()
	commands, loadCPU := float64(result.Commands), ownAfter-ownBefore
	return sample{
		commands / result.Elapsed.Seconds() / 1000,
		float64(allAfter-allBefore-loadCPU) / commands,
		float64(loadCPU) / commands,
	}, errors.Join(errBefore, err, errAfter)
}

func ownCPUTimes() (process, thread time.Duration, err error) {
	var clock unix.Timespec
	errThread := unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &clock)
	process, err = host.CPUTime(os.Getpid())
	return process, time.Duration(clock.Nano()), errors.Join(err, errThread)
}
