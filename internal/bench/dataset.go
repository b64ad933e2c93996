//go:build linux

package bench

import (
	"context"
	"errors"
	"fmt"

	"github.com/sorrel-db/sorrel/internal/bench/load"
)

const (
	kB = 1 << 10
	mB = 1 << 20
	// valueBudget caps the bytes of a dataset's values on each server.
	valueBudget = 1 << 30
	// keySize is that of every key of ours: a six-byte prefix and the number.
	keySize = 14
)

func set(size int) load.Step {
	return load.Step{Command: "SET plain:{key} " + load.Value(size), Reply: "+OK"}
}

func setEx(size int) load.Step {
	return load.Step{Command: "SET timed:{key} " + load.Value(size) + " EX 3600", Reply: "+OK"}
}

func get(size int) load.Step {
	return load.Step{Command: "GET plain:{key}", Reply: load.Value(size)}
}

// contents is what servers hold while a row runs. Equal ones hold the same.
type contents interface {
	fill(ctx context.Context, s *server, keys int) error
	// used returns how many numbers a row may draw.
	used(keys int) int
}

// dataset is a keyspace of strings.
type dataset struct {
	create    load.Step // makes one key
	valueSize int
}

func plainStrings(size int) dataset { return dataset{set(size), size} }

// used returns how many of a keyspace's keys the dataset can afford.
func (d dataset) used(keys int) int {
	return min(keys, valueBudget/d.valueSize)
}

// fill creates the dataset, and makes up the number of keys with small ones.
func (d dataset) fill(ctx context.Context, s *server, keys int) error {
	if err := s.sweep(d.used(keys), d.create); err != nil {
		return err
	}
	if rest := keys - d.used(keys); rest > 0 {
		spare := load.Step{Command: "SET spare:{key} " + load.Value(load.MinValueSize), Reply: "+OK"}
		if err := s.sweep(rest, spare); err != nil {
			return err
		}
	}
	return s.expectKeys(ctx, keys)
}

// fleet is all the servers, running side by side with the same dataset.
type fleet struct {
	*bench
	data    contents
	servers []*server
}

// hold replaces the servers with fresh ones, unless they have that data already.
func (f *fleet) hold(ctx context.Context, data contents) error {
	if f.data == data {
		return nil
	}
	if err := f.stop(); err != nil {
		return err
	}
	f.data = data
	return f.inTurns(ctx, 1, func(i int) error {
		s, err := f.start(f.programs[i])
		if err != nil {
			return err
		}
		f.servers = append(f.servers, s)
		return s.takeTurn(func() error { return data.fill(ctx, s, f.Keys) })
	})
}

// compare measures a row on each server in each round, if the row is chosen.
func (f *fleet) compare(ctx context.Context, t *table, row string, data contents, measure func(*server) (sample, error)) error {
	if !f.Rows.MatchString(row) {
		return nil
	}
	samples := make([][]sample, len(f.programs))
	err := f.hold(ctx, data)
	if err == nil {
		err = f.inTurns(ctx, f.Rounds, func(i int) error {
			return f.servers[i].takeTurn(func() error {
				figures, err := measure(f.servers[i])
				samples[i] = append(samples[i], figures)
				return err
			})
		})
	}
	if err != nil {
		return fmt.Errorf("%s: %w", row, err)
	}
	return t.add(row, samples)
}

func (f *fleet) stop() (err error) {
	for _, s := range f.servers {
		err = errors.Join(err, s.stop())
	}
	f.data, f.servers = nil, nil
	return err
}
