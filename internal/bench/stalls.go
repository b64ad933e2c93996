//go:build linux

package bench

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/sorrel-db/sorrel/internal/bench/host"
	"github.com/sorrel-db/sorrel/internal/bench/load"
)

// probeLead is how long the probe runs before a job begins.
const probeLead = 20 * time.Millisecond

// stallRow is a big job that should keep no other client waiting.
type stallRow struct {
	name string
	// prepare runs unobserved. The server may hold keys from the row before.
	prepare func(context.Context, *stage) (job, error)
}

// job is the part of a row that the probe watches.
type job struct {
	run func() error
	at  time.Time // when to start; zero for at once
}

func (b *bench) stalls(ctx context.Context) error {
	rows := slices.DeleteFunc(stallRows(b.Keys), func(r stallRow) bool { return !b.Rows.MatchString(r.name) })
	if len(rows) == 0 {
		return nil
	}
	samples := make([][][]sample, len(rows))
	for row := range rows {
		samples[row] = make([][]sample, len(b.programs))
	}
	err := b.inTurns(ctx, b.Rounds, func(i int) error {
		return b.withFresh(b.programs[i], func(s *server) error {
			st := &stage{server: s, keys: b.Keys, duration: b.Duration}
			for row, r := range rows {
				figures, err := b.observe(ctx, st, r)
				if err != nil {
					return fmt.Errorf("%s: %w", r.name, err)
				}
				samples[row][i] = append(samples[row][i], figures)
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	t := b.newTable("Stalls", "How long another client's GET waits during a big job. The idle row is the machine's own noise.",
		metric{"Worst wait, ms", lower}, metric{"p99.9 wait, ms", lower}, metric{"Job's time, ms", lower})
	for row, r := range rows {
		if err := t.add(r.name, samples[row]); err != nil {
			return err
		}
	}
	return nil
}

// observe runs a row's job under the probe. The probe may share a CPU with the
// job, so the job's thread yields to it, and the collector is kept from both.
func (b *bench) observe(ctx context.Context, st *stage, row stallRow) (sample, error) {
	defer st.closeGenerators()
	j, err := row.prepare(ctx, st)
	if err != nil {
		return nil, err
	}
	runtime.GC()
	defer debug.SetGCPercent(debug.SetGCPercent(-1))

	if j.at.IsZero() {
		j.at = time.Now().Add(probeLead)
	}
	if time.Until(j.at) < 0 {
		return nil, errors.New("the preparation overran the job's start")
	}
	time.Sleep(time.Until(j.at) - probeLead)
	probe, err := load.StartProbe(st.Addr, load.Step{Command: "GET probe:{key}", Reply: "$-1"}, b.Seed)
	if err != nil {
		return nil, err
	}
	time.Sleep(time.Until(j.at))
	jobErr := host.Yielding(j.run)
	took := time.Since(j.at)
	time.Sleep(b.Duration) // work left to the background counts too
	waits, err := probe.Stop()
	return sample{milliseconds(waits.Worst), milliseconds(waits.P999), milliseconds(took)}, errors.Join(jobErr, err)
}
