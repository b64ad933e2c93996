//go:build linux

package bench

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sorrel-db/sorrel/internal/bench/load"
)

// stock runs redis-benchmark, on keyspaces filled with the keys that it draws.
func (b *bench) stock(ctx context.Context) (err error) {
	path, err := findPeer("redis-benchmark")
	if err != nil {
		return err
	}
	f := &fleet{bench: b}
	defer func() { err = errors.Join(err, f.stop()) }()

	values := dataset{load.Step{Command: "SET key:0000{key} xxx", Reply: "+OK"}, 3}
	counters := dataset{load.Step{Command: "INCR counter:0000{key}", Reply: ":1"}, 8}
	t := b.newSpeedTable("redis-benchmark", fmt.Sprintf("`redis-benchmark -c %d -r %d`, with its 3-byte values.", usualConns, b.Keys))
	for _, test := range []struct {
		name string
		data dataset
	}{{"GET", values}, {"SET", values}, {"INCR", counters}} {
		for _, depth := range []int{1, 16, 64} {
			run := stockRun{path: path, test: test.name, depth: depth, keys: b.Keys}
			measure := func(s *server) (sample, error) { return run.measure(ctx, s, b.Duration) }
			if err := f.compare(ctx, t, fmt.Sprintf("%s -P %d", test.name, depth), test.data, measure); err != nil {
				return err
			}
		}
	}
	return t.summarize()
}

type stockRun struct {
	path, test  string
	depth, keys int
	addr        string // if not the server's plain one
	flags       []string
}

// measure warms the server up, which also shows how many commands fill the
// time: redis-benchmark takes a count, not a duration.
func (r stockRun) measure(ctx context.Context, s *server, d time.Duration) (sample, error) {
	const warmUpBatches = 40 * usualConns
	warmUp, err := r.run(ctx, s, warmUpBatches)
	if err != nil {
		return nil, err
	}
	batches := max(warmUpBatches, int(warmUp.perSecond*d.Seconds())/r.depth)
	return s.measureBurst(func() (burst, error) { return r.run(ctx, s, batches) })
}

func (r stockRun) run(ctx context.Context, s *server, batches int) (burst, error) {
	ip, port, err := net.SplitHostPort(cmp.Or(r.addr, s.Addr))
	if err != nil {
		return burst{}, err
	}
	commands := batches * r.depth
	cmd := exec.CommandContext(ctx, r.path, "--csv", "-h", ip, "-p", port, "-t", r.test,
		"-c", strconv.Itoa(usualConns), "-r", strconv.Itoa(r.keys), "-P", strconv.Itoa(r.depth), "-n", strconv.Itoa(commands))
	cmd.Args = append(cmd.Args, r.flags...)
	report, err := output(cmd)
	if err != nil {
		return burst{}, err
	}
	result, err := parseStockReport(report)
	result.commands = commands
	result.loadCPU = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return result, err
}

// parseStockReport reads the rate and p99 from a header and one line of CSV.
func parseStockReport(report string) (burst, error) {
	lines, err := csv.NewReader(strings.NewReader(report)).ReadAll()
	if err == nil && len(lines) == 2 {
		rate, p99 := slices.Index(lines[0], "rps"), slices.Index(lines[0], "p99_latency_ms")
		if rate >= 0 && p99 >= 0 {
			perSecond, errRate := strconv.ParseFloat(lines[1][rate], 64)
			wait, errWait := time.ParseDuration(lines[1][p99] + "ms")
			return burst{perSecond: perSecond, p99: wait}, errors.Join(errRate, errWait)
		}
	}
	return burst{}, fmt.Errorf("unexpected report from redis-benchmark: %q", report)
}
