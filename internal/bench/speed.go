//go:build linux

package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/sorrel-db/sorrel/internal/bench/host"
	"github.com/sorrel-db/sorrel/internal/bench/load"
)

// A turn begins with an unmeasured run of its duration over warmUpDivisor.
const warmUpDivisor = 6

func (b *bench) speed(ctx context.Context) (err error) {
	f := &fleet{bench: b}
	defer func() { err = errors.Join(err, f.stop()) }()

	capNote := fmt.Sprintf("%d connections. Values are capped at 1 GB a server: the 16 kB rows use %d keys, and 8-byte values make up the rest of the keyspace.",
		usualConns, plainStrings(16*kB).used(b.Keys))
	for _, section := range []struct {
		title, note string
		rows        []speedRow
		summarized  bool
	}{
		{"Pipelined", capNote, pipelinedRows(), true},
		{"Unpipelined", "One command in flight on each connection.", unpipelinedRows(), true},
		{"RESP3 and Unix sockets", "These rows are in no mean.", otherRows(), false},
		{"Timing every command", "This row is in no mean.", []speedRow{timedRow()}, false},
		{"Pub/Sub", "A command is one message of 64 bytes, however many subscribers get it. These rows are in no mean.", pubSubRows(), false},
	} {
		t := b.newSpeedTable(section.title, section.note)
		if err := f.compareSpeeds(ctx, t, section.rows, b.Duration); err != nil {
			return err
		}
		if section.summarized {
			if err := t.summarize(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *fleet) compareSpeeds(ctx context.Context, t *table, rows []speedRow, turn time.Duration) error {
	for _, row := range rows {
		measure := func(s *server) (sample, error) { return f.measureSpeed(s, row, turn) }
		if err := f.compare(ctx, t, row.title(), row.data, measure); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) measureSpeed(s *server, row speedRow, turn time.Duration) (sample, error) {
	b.turns++ // varies the seed, or a turn would find the keys of the last in the cache
	w := load.Workload{
		Steps: row.steps, Keys: row.data.used(b.Keys), Seed: b.Seed + b.turns,
		Conns: row.conns, Depth: row.depth, RESP3: row.resp3, Audience: row.audience,
	}
	if row.byTens {
		w.Keys /= 10
	}
	if s.name == valkeyName && row.valkey != nil {
		w.Steps = row.valkey
	}
	network, addr := "tcp", s.Addr
	if row.unix {
		network, addr = "unix", filepath.Join(s.Dir, socketName)
	}
	g, err := load.Dial(network, addr, w)
	if err != nil {
		return nil, err
	}
	defer g.Close()
	if row.conns > 1 { // a lone connection's one command would outlast the turn
		if _, err := g.Run(turn / warmUpDivisor); err != nil {
			return nil, err
		}
	}
	return s.measureBurst(func() (burst, error) {
		before, errBefore := host.CPUTime(os.Getpid())
		result, err := g.Run(turn)
		after, errAfter := host.CPUTime(os.Getpid())
		return burst{
			commands:  result.Commands,
			perSecond: float64(result.Commands) / result.Elapsed.Seconds(),
			p99:       result.P99,
			loadCPU:   after - before,
		}, errors.Join(errBefore, err, errAfter)
	})
}

// burst is a stretch of load, as its generator saw it.
type burst struct {
	commands     int
	perSecond    float64
	p99, loadCPU time.Duration
}

// newSpeedTable has the columns that [server.measureBurst] fills.
func (b *bench) newSpeedTable(title, note string) *table {
	return b.newTable(title, note,
		metric{"1000 commands/s", higher},
		metric{"Server CPU, ns/command", lower},
		metric{"p99, ms", lower},
		metric{"RSS, MB", lower},
		metric{"Load CPU, ns/command", unranked},
	)
}

func (s *server) measureBurst(run func() (burst, error)) (sample, error) {
	before, errBefore := s.cpuTime()
	result, err := run()
	if err != nil {
		return nil, err
	}
	after, errAfter := s.cpuTime()
	rss, errRSS := host.RSS(s.PID)
	commands := float64(result.commands)
	return sample{
		result.perSecond / 1000,
		float64(after-before) / commands,
		milliseconds(result.p99),
		rss / mB,
		float64(result.loadCPU) / commands,
	}, errors.Join(errBefore, errAfter, errRSS)
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
