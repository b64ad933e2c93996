//go:build linux

package bench

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/sorrel-db/sorrel/internal/bench/host"
	"github.com/sorrel-db/sorrel/internal/bench/load"
)

// bgsaveScale times the number of keys are the strings, and the sorted set's members: 5 million by default.
const bgsaveScale = 5

func (b *bench) bgsave(ctx context.Context) error {
	size := bgsaveScale * b.Keys
	row := fmt.Sprintf("BGSAVE of %d keys and %[1]d members", size)
	if !b.Rows.MatchString(row) {
		return nil
	}
	samples := make([][]sample, len(b.programs))
	err := b.inTurns(ctx, b.Rounds, func(i int) error {
		return b.withFresh(b.programs[i], func(s *server) error {
			figures, err := b.saveUnderLoad(ctx, s, size)
			samples[i] = append(samples[i], figures)
			return err
		})
	})
	if err != nil {
		return err
	}
	return b.newTable("BGSAVE under load",
		"Clients overwrite random strings and change random scores in one sorted set, as fast as they can. A wait is for a batch of 16 such writes. "+
			"Memory is the peak over that before the save, with a forked child's own pages.",
		metric{"Memory, times", lower}, metric{"Worst wait, ms", lower}, metric{"Worst wait before, ms", lower}, metric{"Save, s", lower}).add(row, samples)
}

func (b *bench) saveUnderLoad(ctx context.Context, s *server, size int) (sample, error) {
	if err := holding(sortedSets().single(size)).fill(ctx, s, 0); err != nil {
		return nil, err
	}
	if err := s.sweep(size, set(stallValueSize)); err != nil {
		return nil, err
	}
	steps := []load.Step{set(stallValueSize), {Command: "ZADD first {key} item:0{key}", Reply: ":0"}}
	g, err := load.Dial("tcp", s.Addr, load.Workload{Steps: steps, Keys: size, Conns: 4, Depth: 16, Seed: b.Seed})
	if err != nil {
		return nil, err
	}
	defer g.Close()
	// The benchmark's own collections would count as waits.
	runtime.GC()
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	calm, err := g.Run(idleScale * b.Duration)
	if err != nil {
		return nil, err
	}
	before, err := host.RSS(s.PID)
	if err != nil {
		return nil, err
	}

	var peak float64
	var took, worst time.Duration
	saved := make(chan error, 1)
	go func() {
		var err error
		began := time.Now()
		peak, err = s.backgroundSave(ctx)
		took = time.Since(began)
		saved <- err
	}()
	for len(saved) == 0 && err == nil {
		var waits load.Result
		waits, err = g.Run(b.Duration)
		worst = max(worst, waits.Worst)
	}
	err = errors.Join(err, <-saved)
	return sample{peak / before, milliseconds(worst), milliseconds(calm.Worst), took.Seconds()}, err
}

// backgroundSave waits for a BGSAVE to succeed, and returns the most memory that it saw in use.
func (s *server) backgroundSave(ctx context.Context) (peak float64, err error) {
	const interval = 20 * time.Millisecond
	if err := s.control.BgSave(ctx).Err(); err != nil {
		return 0, err
	}
	family, err := host.FamilyOf(s.PID)
	for ; err == nil; time.Sleep(interval) {
		used, memoryErr := family.RSS()
		info := s.control.InfoMap(ctx, "persistence")
		peak, err = max(peak, used), errors.Join(memoryErr, info.Err())
		if err != nil || info.Item("Persistence", "rdb_bgsave_in_progress") != "0" {
			continue
		}
		if status := info.Item("Persistence", "rdb_last_bgsave_status"); status != "ok" {
			return 0, fmt.Errorf("BGSAVE ended with the status %q", status)
		}
		break
	}
	return peak, err
}
