package load

import (
	"bufio"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/rdb"
)

const (
	// maxWorkers is more than one reader can keep busy with small keys.
	maxWorkers = 8
	// A batch ends at so many keys, or bytes.
	batchKeys, batchBytes = 1024, 128 << 10
	// maxIgnored bounds the modules that a summary names.
	maxIgnored = 100
)

// A job is the reading of one file.
type job struct {
	Options
	ks        *keyspace.Keyspace
	namesOnly bool

	now         clock.Time
	summary     Summary
	full, spare chan *batch
}

// A batch is keys that have yet to be decoded. Batches are reused, so a load leaves the collector idle.
type batch struct {
	frames []frame
	bytes  []byte // the names and values, end to end
}

type frame struct {
	rdb.Key
	size   int
	offset int64
}

func (j *job) run(ctx context.Context, in *bufio.Reader) (Summary, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	j.now = j.ks.Tick()
	imported, r := j.ks.NewImport(), rdb.NewReader(in, j.hooks(ctx))
	j.summary.Version = r.Version()

	helpers := min(runtime.GOMAXPROCS(0), maxWorkers)
	j.full, j.spare = make(chan *batch, helpers), make(chan *batch, 2*helpers+1)
	workers := []*worker{j.newWorker(imported)}
	var running sync.WaitGroup
	for range helpers {
		w := j.newWorker(imported)
		workers = append(workers, w)
		running.Go(func() { w.decodeBatches(stop) })
	}
	j.split(r, workers[0])
	close(j.full)
	running.Wait()

	j.summary.Bytes = r.Offset()
	err := r.Err()
	for _, w := range workers {
		j.summary.add(&w.counts)
		err = earlier(err, w.decoder.Err())
	}
	if err != nil {
		imported.Discard()
		return j.summary, err
	}
	imported.LastToken = keyspace.Token(r.LastToken())
	return j.summary, j.commit(imported)
}

func (j *job) commit(imported *keyspace.Import) error {
	if j.Commit == nil {
		return imported.Commit()
	}
	called := false
	err := j.Commit(func() error {
		called = true
		return imported.Commit()
	})
	if !called {
		imported.Discard()
	}
	return err
}

// earlier returns the error that is first in the file, so that the outcome does not depend on which worker was faster.
func earlier(a, b error) error {
	x, hasA := errors.AsType[*rdb.Error](a)
	if y, hasB := errors.AsType[*rdb.Error](b); !hasA || hasB && y.Offset <= x.Offset {
		return b
	}
	return a
}

func (j *job) hooks(ctx context.Context) rdb.Hooks {
	return rdb.Hooks{
		Aux: func(name, value []byte) error {
			if j.OnAux == nil {
				return nil
			}
			return j.OnAux(string(name), string(value))
		},
		Function: func(source []byte) error {
			j.summary.Functions++
			return j.OnFunction(source)
		},
		ModuleAux: func(id rdb.ModuleID) {
			if names := j.summary.IgnoredModules; len(names) < maxIgnored && !slices.Contains(names, id.Name()) {
				j.summary.IgnoredModules = append(j.summary.IgnoredModules, id.Name())
			}
		},
		Read: func(offset int64) error {
			if j.Progress != nil {
				j.Progress(offset)
			}
			return ctx.Err()
		},
	}
}

// split reads the file to its end. It sends on the keys that it can frame, and has its own worker decode the rest.
func (j *job) split(r *rdb.Reader, own *worker) {
	b := new(batch)
	var key rdb.Key
	for r.Next(&key) {
		offset := r.Offset()
		if framed := r.Frame(key.Type); framed != nil {
			b.frames, b.bytes = append(b.frames, frame{key, len(framed), offset}), append(b.bytes, framed...)
		} else {
			own.add(&r.Decoder, &key)
		}
		if j.OnKeyEnd != nil && r.OK() {
			j.OnKeyEnd(r.Offset())
		}
		if len(b.frames) == batchKeys || len(b.bytes) >= batchBytes {
			j.full <- b
			select {
			case b = <-j.spare:
			default:
				b = new(batch)
			}
		}
	}
	j.full <- b
}
