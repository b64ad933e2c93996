//go:build linux

package bench

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/sorrel-db/sorrel/internal/command/all"
)

const (
	drillSizeDivisor = 20 // of Keys
	minDrillSize     = 400
	drillTurnDivisor = 50 // of Duration
	// A row whose ratio is under thinMargin is measured again, with turns that are secondLook times as long.
	thinMargin = 1.15
	secondLook = 4
)

// commands times every command, small and large.
func (b *bench) commands(ctx context.Context) error {
	return b.sweepThrough(ctx, "Commands", route{}, b.chosenTrials())
}

func (b *bench) chosenTrials() []trial {
	registry := all.Commands()
	return slices.DeleteFunc(trials(registry, drillSets(registry)), func(t trial) bool { return !b.Rows.MatchString(t.name()) })
}

func (b *bench) drillScale() scale {
	return scale{size: max(minDrillSize, b.Keys/drillSizeDivisor/fewElements*fewElements), width: manyWidth}
}

// sweepThrough times trials by one route, and reports on them. One that fails does not stop the rest.
func (b *bench) sweepThrough(ctx context.Context, title string, via route, chosen []trial) error {
	f := &fleet{bench: b}
	var findings []finding
	var errs []error
	for _, t := range chosen {
		turn := b.Duration / drillTurnDivisor
		found, err := f.runTrial(ctx, t, via, b.drillScale(), turn)
		if err == nil && found.ratio() < thinMargin {
			found, err = f.runTrial(ctx, t, via, b.drillScale(), secondLook*turn)
		}
		if err == nil {
			findings = append(findings, found)
		} else if errs = append(errs, err); ctx.Err() != nil {
			break
		}
	}
	return errors.Join(append(errs, f.stop(), b.reportSweep(title, findings))...)
}

// finding is what a trial cost each server.
type finding struct {
	trial
	costs []float64 // in nanoseconds a request; NaN for a server that lacks the command
	bytes int       // of a request and its reply, on the first server
}

// ratio compares the first server with the best of the rest that have the command.
func (f finding) ratio() float64 {
	peers := slices.DeleteFunc(slices.Clone(f.costs[1:]), math.IsNaN)
	return ratio(append([]float64{f.costs[0]}, peers...), lower)
}

// runTrial gives each server that has the trial's commands its turns.
func (f *fleet) runTrial(ctx context.Context, t trial, via route, size scale, turn time.Duration) (found finding, err error) {
	runners := make([]*runner, len(f.programs))
	defer func() {
		for _, r := range runners {
			if r != nil {
				err = errors.Join(err, r.conn.Close())
			}
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", t.name(), err)
		}
		if err != nil || t.spoils || via.tls {
			err = errors.Join(err, f.stop())
		}
	}()
	data, width := t.at(size, f.Seed)
	if err := f.hold(ctx, data); err != nil {
		return finding{}, err
	}
	err = f.inTurns(ctx, 1, func(i int) error {
		s := f.servers[i]
		return s.takeTurn(func() error {
			if has, err := s.hasCommands(ctx, t); err != nil || !has {
				return err
			}
			r, err := newRunner(ctx, s, t, via, data, width)
			if err != nil {
				return err
			}
			runners[i] = r
			return r.warmUp(ctx, turn)
		})
	})
	if err != nil {
		return finding{}, err
	}
	samples := make([][]sample, len(runners))
	err = f.inTurns(ctx, f.Rounds, func(i int) error {
		if runners[i] == nil {
			return nil
		}
		return f.servers[i].takeTurn(func() error {
			cost, err := runners[i].takeTurn(ctx, turn)
			samples[i] = append(samples[i], sample{cost})
			return err
		})
	})
	found = finding{trial: t, costs: medians(samples, 0)}
	if runners[0] != nil {
		found.bytes = runners[0].bytes
	}
	return found, err
}

// hasCommands reports whether a peer knows the trial's commands. Sorrel must.
func (s *server) hasCommands(ctx context.Context, t trial) (bool, error) {
	if s.name == sorrelName {
		return true, nil
	}
	args := []any{"COMMAND", "INFO"}
	for _, spec := range t.specs {
		args = append(args, spec.FullName())
	}
	infos, err := s.control.Do(ctx, args...).Slice()
	return !slices.Contains(infos, nil), err
}
