//go:build linux

package bench

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/sorrel-db/sorrel/internal/command"
)

const (
	embeddedPackage = "github.com/sorrel-db/sorrel/internal/bench/embedded"
	familySample    = 6 // rows
)

// interfaces times a sample of the commands on data through each other way of reaching them.
func (b *bench) interfaces(ctx context.Context) error {
	chosen := slices.DeleteFunc(b.chosenTrials(), func(t trial) bool { return !t.goesByAnyRoute() })
	if !b.AllRows {
		chosen = sampleFamilies(chosen, b.Seed)
	}
	return errors.Join(
		b.sweepThrough(ctx, "Through MULTI", route{block: 10}, chosen),
		b.sweepThrough(ctx, "Through Lua", route{lua: true}, chosen),
		b.sweepThrough(ctx, "Through RESP3", route{resp3: true}, chosen),
		b.sweepThrough(ctx, "Through TLS", route{tls: true}, chosen),
		b.sweepEmbedded(ctx, chosen),
	)
}

func (t trial) goesByAnyRoute() bool {
	return !slices.ContainsFunc(t.specs, func(s *command.Spec) bool {
		return s.Flags&(command.Write|command.ReadOnly) == 0 || s.Flags&(command.NoScript|command.NoMulti) != 0
	})
}

// sampleFamilies keeps a few trials of each family, in their order.
func sampleFamilies(all []trial, seed uint64) (sample []trial) {
	taken, isKept := map[command.Group]int{}, make([]bool, len(all))
	for _, i := range rand.New(rand.NewPCG(seed, 0)).Perm(len(all)) {
		family := all[i].subject().Group()
		taken[family]++
		isKept[i] = taken[family] <= familySample
	}
	for i, t := range all {
		if isKept[i] {
			sample = append(sample, t)
		}
	}
	return sample
}

// sweepEmbedded puts a program that uses the Go API in the place of Sorrel's own.
func (b *bench) sweepEmbedded(ctx context.Context, chosen []trial) (err error) {
	i := slices.Index(b.Servers, sorrelName)
	if i < 0 || len(chosen) == 0 {
		return nil
	}
	folder, err := os.MkdirTemp("", "sorrel-embedded-")
	if err != nil {
		return err
	}
	usual := b.programs[i]
	defer func() { b.programs[i], err = usual, errors.Join(err, os.RemoveAll(folder)) }()
	b.programs[i].path = filepath.Join(folder, "embedded")
	if _, err := output(exec.CommandContext(ctx, "go", "build", "-o", b.programs[i].path, embeddedPackage)); err != nil {
		return err
	}
	return b.sweepThrough(ctx, "Through the Go API", route{}, chosen)
}
