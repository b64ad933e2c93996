// Package check verifies and describes a snapshot, an append-only file or a folder of them.
//
// It reads them as a server does, but runs no command and keeps no value. It
// never changes a file: a repair is a copy of all that comes before the first fault.
package check

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/persist/aof"
	"github.com/sorrel-db/sorrel/internal/persist/disk"
	"github.com/sorrel-db/sorrel/internal/persist/manifest"
	"github.com/sorrel-db/sorrel/internal/rdb/load"
	"github.com/sorrel-db/sorrel/internal/value"
)

// A Checker writes what it finds to Out.
type Checker struct {
	Commands *command.Registry
	Out      io.Writer
	Fix      bool
}

// Check returns the faults in a file, or in the files of a folder and the manifests one folder down. One that it has repaired is none.
func (c Checker) Check(ctx context.Context, path string) error {
	paths, err := find(path)
	for _, path := range paths {
		err = errors.Join(err, c.checkLog(ctx, path))
	}
	return err
}

func find(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	} else if !info.IsDir() {
		return []string{path}, nil
	}
	paths := findIn(path, manifest.Suffix)
	if len(paths) > 0 {
		return paths, nil // the other files are their parts
	}
	paths = append(findIn(path, ".rdb"), findIn(path, ".aof")...)
	for _, dir := range findIn(path, "") {
		manifests := findIn(dir, manifest.Suffix)
		if paths = append(paths, manifests...); len(manifests) == 0 && len(findIn(dir, ".incr.aof")) > 0 {
			err = errors.Join(err, fmt.Errorf("%s has parts of an append-only file, but no manifest", dir))
		}
	}
	if len(paths) == 0 && err == nil {
		return nil, fmt.Errorf("%s has no .rdb, .aof or .manifest file", path)
	}
	return paths, err
}

// findIn leaves out drafts, copies and what was set aside.
func findIn(dir, suffix string) (paths []string) {
	names, _ := disk.System{}.List(dir) // what is not a folder has no files
	for _, name := range names {
		isSpare := strings.HasPrefix(name, "temp-") || strings.Contains(name, ".kept-") || strings.Contains(name, fixedSuffix+"-")
		if strings.HasSuffix(name, suffix) && !isSpare {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

func (c Checker) printf(format string, args ...any) {
	_, _ = fmt.Fprintf(c.Out, format+"\n", args...) // the verdict is in the error
}

// checkLog takes a snapshot as a log that has no commands.
func (c Checker) checkLog(ctx context.Context, path string) error {
	log, err := aof.Open(disk.System{}, path)
	if err != nil {
		return err
	}
	defer log.Close()
	c.printf("%s: %d bytes", path, log.Size())
	commands := 0
	part, err := log.Read(aof.Visitor{
		Snapshot: func(in *bufio.Reader) (int64, error) { return c.checkSnapshot(ctx, in) },
		Start:    func() error { return nil },
		Commands: func(batch []aof.Command, _ int64) error {
			for _, command := range batch {
				if c.Commands.Resolve(command.Args) == nil {
					return &aof.Flaw{Whole: command.Whole, Offset: command.Offset, Cause: c.Commands.Refusal(command.Args).Error()}
				}
				commands++
			}
			return ctx.Err()
		},
	})
	if commands > 0 || log.Manifest != nil {
		c.printf("  commands: %d, in %d file(s)", commands, len(log.Parts))
	}
	if err == nil {
		c.printf("  OK")
		return nil
	}
	if !c.Fix {
		return err
	}
	c.printf("  fault: %v", err)
	return c.repair(ctx, log, part, err)
}

func (c Checker) checkSnapshot(ctx context.Context, in *bufio.Reader) (int64, error) {
	summary, err := load.Verify(ctx, in, load.Options{OnAux: func(name, value string) error {
		c.printf("  %.64q = %.128q", name, value)
		return nil
	}})
	if err != nil {
		return 0, err
	}
	c.printf("  snapshot: RDB version %d, %d keys, %d with a deadline, %d libraries of functions",
		summary.Version, summary.Keys, summary.Volatile, summary.Functions)
	for kind, keys := range summary.Kinds {
		if keys > 0 {
			c.printf("    %s: %d", value.Kind(kind), keys)
		}
	}
	for _, module := range summary.IgnoredModules {
		c.printf("  a server will not load what the module %s saved outside keys", module)
	}
	return summary.Bytes, nil
}
