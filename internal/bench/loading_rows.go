//go:build linux

package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// loadingScale times the number of keys are the strings in a snapshot: 10 million by default.
const loadingScale = 10

func (b *bench) loading(ctx context.Context) error {
	t := b.newTable("Saving and loading a snapshot",
		"An idle server runs SAVE. Another starts on that file, and is timed until it answers.",
		metric{"Load, s", lower}, metric{"Load, CPU s", lower}, metric{"Save, s", lower})
	tens := func(k kind) contents { return holding(k.spread(10*b.Keys, 10)) }
	for _, row := range []struct {
		name string
		data contents
		keys int
	}{
		{"strings", plainStrings(32), loadingScale * b.Keys},
		{"members of a sorted set", holding(sortedSets().single(b.Keys)), b.Keys},
		{"hashes of ten", tens(hashes()), b.Keys},
		{"lists of ten", tens(lists()), b.Keys},
		{"sets of ten", tens(sets()), b.Keys},
		{"integer sets of ten", tens(integerSets()), b.Keys},
		{"sorted sets of ten", tens(sortedSets()), b.Keys},
	} {
		name := fmt.Sprintf("%d %s", row.keys, row.name)
		if !b.Rows.MatchString(name) {
			continue
		}
		samples := make([][]sample, len(b.programs))
		err := b.inTurns(ctx, b.Rounds, func(i int) error {
			figures, err := b.saveAndLoad(ctx, b.programs[i], row.data, row.keys)
			samples[i] = append(samples[i], figures)
			return err
		})
		if err == nil {
			err = t.add(name, samples)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) saveAndLoad(ctx context.Context, p program, data contents, size int) (figures sample, err error) {
	const file = "dump.rdb"
	dir, err := os.MkdirTemp("", "sorrel-bench-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	var keys int64
	var saving time.Duration
	err = b.withFresh(p, func(s *server) (err error) {
		if err := data.fill(ctx, s, size); err != nil {
			return err
		}
		if keys, err = s.control.DBSize(ctx).Result(); err != nil {
			return err
		}
		began := time.Now()
		err = s.control.Save(ctx).Err()
		saving = time.Since(began)
		return errors.Join(err, os.Rename(filepath.Join(s.Dir, file), filepath.Join(dir, file)))
	})
	if err != nil {
		return nil, err
	}
	began := time.Now()
	s, err := b.start(p, "--dir", dir)
	if err != nil {
		return nil, err
	}
	loading := time.Since(began)
	cpu, err := s.cpuTime()
	err = s.explain(errors.Join(err, s.expectKeys(ctx, int(keys))))
	return sample{loading.Seconds(), cpu.Seconds(), saving.Seconds()}, errors.Join(err, s.stop())
}
