//go:build linux

package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/sorrel-db/sorrel/internal/bench/host"
	"github.com/sorrel-db/sorrel/internal/bench/load"
)

// Options chooses what to measure.
type Options struct {
	Suites     []string
	Rows       *regexp.Regexp // rows run if their names match
	Servers    []string       // the first is compared with the best of the rest
	Sorrel     string         // the program; built from this module if empty
	Rounds     int
	Duration   time.Duration // of one server's turn
	Keys       int
	Seed       uint64
	AllRows    bool   // sweeps list every row, not only those that fall short
	Profiles   string // a folder for those of the scaling suite
	ServerCPUs []int  // by default the last CPU
	LoadCPUs   []int  // by default the first that the servers do not use
}

const (
	minKeys = 1000
	maxKeys = load.MaxKeys / grownScale
)

// bench is one run of the benchmark.
type bench struct {
	Options
	programs []program
	out      io.Writer
	rowsRun  int
	turns    uint64
}

type namedSuite struct {
	name string
	run  func(*bench, context.Context) error
}

func suites() []namedSuite {
	return []namedSuite{
		{"speed", (*bench).speed},
		{"types", (*bench).types},
		{"commands", (*bench).commands},
		{"interfaces", (*bench).interfaces},
		{"growth", (*bench).growth},
		{"scaling", (*bench).scaling},
		{"scripts", (*bench).scripts},
		{"recipes", (*bench).recipes},
		{"memory", (*bench).memory},
		{"eviction", (*bench).eviction},
		{"stalls", (*bench).stalls},
		{"expiry", (*bench).expiry},
		{"persistence", (*bench).persistence},
		{"bgsave", (*bench).bgsave},
		{"loading", (*bench).loading},
		{"replication", (*bench).replication},
		{"failover", (*bench).failover},
		{"cluster", (*bench).cluster},
		{"connections", (*bench).connections},
		{"redis-benchmark", (*bench).stock},
		{"soak", (*bench).soak},
	}
}

// Suites returns the names of all.
func Suites() (names []string) {
	for _, s := range suites() {
		names = append(names, s.name)
	}
	return names
}

func suite(name string) (func(*bench, context.Context) error, error) {
	for _, s := range suites() {
		if s.name == name {
			return s.run, nil
		}
	}
	return nil, fmt.Errorf("unknown suite %q: choose from %s", name, strings.Join(Suites(), ", "))
}

// Run measures and writes a line to out as each row ends. Meanwhile it confines
// the whole calling process to the load's CPUs.
func Run(ctx context.Context, opts Options, out io.Writer) (err error) {
	allCPUs, err := host.CPUs()
	if err != nil {
		return err
	}
	if err := errors.Join(opts.validate(), opts.place(allCPUs)); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "sorrel-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	b := &bench{Options: opts, out: out}
	if b.programs, err = findPrograms(ctx, opts, scratch); err != nil {
		return err
	}

	// Pinning would shrink GOMAXPROCS. With some to spare, a thread that returns
	// from a system call never waits for the Go scheduler.
	const spareProcs = 4
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(spareProcs))
	defer func() { err = errors.Join(err, host.Pin(allCPUs)) }()
	if err := host.Pin(opts.LoadCPUs); err != nil {
		return err
	}
	return b.run(ctx)
}

func (b *bench) run(ctx context.Context) error {
	if err := b.introduce(ctx); err != nil {
		return err
	}
	for _, name := range b.Suites {
		run, err := suite(name)
		if err == nil {
			err = run(b, ctx)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	if b.rowsRun == 0 {
		return fmt.Errorf("no row matches %q", b.Rows)
	}
	return nil
}

func (b *bench) introduce(ctx context.Context) error {
	var text strings.Builder
	for _, p := range b.programs {
		version, err := p.version(ctx)
		if err != nil {
			return err
		}
		fmt.Fprintf(&text, "- %s: `%s`\n", p.name, version)
	}
	fmt.Fprintf(&text, "- Servers on CPUs %v, load on CPUs %v; %d keys; rounds: %d of %v; seed %d.\n",
		b.ServerCPUs, b.LoadCPUs, b.Keys, b.Rounds, b.Duration, b.Seed)
	fmt.Fprintf(&text, "- Cells read %s.", strings.Join(b.Servers, " / "))
	if len(b.Servers) > 1 {
		fmt.Fprintf(&text, " A ratio above 1 means that %s beats the best of the others.", b.Servers[0])
	}
	_, err := fmt.Fprintln(b.out, text.String())
	return err
}

func (o *Options) validate() error {
	for _, name := range o.Suites {
		if _, err := suite(name); err != nil {
			return err
		}
	}
	switch {
	case len(o.Servers) == 0:
		return errors.New("no servers to measure")
	case o.Rounds < 1 || o.Duration <= 0:
		return errors.New("rounds and duration must be positive")
	case o.Keys < minKeys || o.Keys > maxKeys:
		return fmt.Errorf("keys must be from %d to %d", minKeys, maxKeys)
	}
	return nil
}

// place gives the servers and the load their default CPUs, and checks the rest.
func (o *Options) place(available []int) error {
	free := slices.Clone(available)
	for _, cpu := range slices.Concat(o.ServerCPUs, o.LoadCPUs) {
		i := slices.Index(free, cpu)
		if i < 0 {
			return fmt.Errorf("CPU %d is named twice or is not one of %v", cpu, available)
		}
		free = slices.Delete(free, i, i+1)
	}
	if len(o.ServerCPUs) == 0 && len(free) > 0 {
		free, o.ServerCPUs = free[:len(free)-1], free[len(free)-1:]
	}
	if len(o.LoadCPUs) == 0 && len(free) > 0 {
		o.LoadCPUs = free[:1]
	}
	if len(o.ServerCPUs) == 0 || len(o.LoadCPUs) == 0 {
		return fmt.Errorf("the servers and the load each need a CPU of their own, out of %v", available)
	}
	return nil
}

// inTurns calls turn for each server in each round. Who goes first rotates.
func (b *bench) inTurns(ctx context.Context, rounds int, turn func(server int) error) error {
	for round := range rounds {
		for i := range b.programs {
			server := (round + i) % len(b.programs)
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := turn(server); err != nil {
				return fmt.Errorf("%s: %w", b.programs[server].name, err)
			}
		}
	}
	return nil
}
