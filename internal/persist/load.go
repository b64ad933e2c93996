package persist

import (
	"bufio"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/sorrel-db/sorrel/internal/persist/aof"
	"github.com/sorrel-db/sorrel/internal/rdb/load"
)

const (
	// lengthyLoad is how much is read before clients get LOADING. Until then they wait to be accepted.
	lengthyLoad    = 2 << 20
	progressPeriod = 5 * time.Second
)

// progress is how a load is going, and then how it went.
type progress struct {
	started       atomic.Int64 // in Unix milliseconds
	total, read   atomic.Int64
	keys, expired atomic.Int64
	logged        time.Time // only for the loader
}

func (s *startUp) begin(path, why string, size int64) (end func()) {
	began := time.Now()
	s.loading.started.Store(began.UnixMilli())
	s.loading.total.Store(size)
	s.loading.logged = began
	s.Log.Info("Loading", "path", path, "bytes", size, "why", why)
	return func() { s.Log.Info("Loaded", "took", time.Since(began).Round(time.Millisecond)) }
}

func (s *startUp) advanceTo(read int64) {
	p := &s.loading
	if before := p.read.Swap(read); before < lengthyLoad && read >= lengthyLoad {
		s.Lengthy()
	}
	if time.Since(p.logged) >= progressPeriod {
		p.logged = time.Now()
		s.Log.Info("Still loading", "percent", 100*read/p.total.Load())
	}
}

func (s *startUp) loadSnapshot(file aof.Part, in *bufio.Reader, keepExpired bool) (int64, error) {
	summary, err := load.Load(s.ctx, in, s.Keyspace, load.Options{
		OnFunction:  func(source []byte) error { return s.LoadLibrary(string(source)) },
		Progress:    s.advanceTo,
		KeepExpired: keepExpired,
	})
	s.loading.keys.Store(summary.Keys)
	s.loading.expired.Store(summary.Expired)
	if err == nil && len(summary.IgnoredModules) > 0 {
		err = s.keepModuleState(file, summary.IgnoredModules)
	}
	return summary.Bytes, err
}

// keepModuleState copies a file that holds more than was loaded, if the server is going to replace it.
func (s *startUp) keepModuleState(file aof.Part, modules []string) (err error) {
	kept := file.Path
	if s.cfg.AppendOnly || len(s.cfg.Save) > 0 {
		if kept, err = s.folder.keepCopy(file, keptSuffix, 0); err != nil {
			return err
		}
	}
	s.Log.Warn("What modules saved outside keys was not loaded", "modules", modules, "kept_in", kept)
	return nil
}

func (s *startUp) loadDump(why string) error {
	if s.dumpFile == nil {
		return nil
	}
	end := s.begin(s.folder.dump, why, s.dumpFile.Size())
	file := aof.Part{Path: s.folder.dump, Reader: s.dumpFile}
	// In a replicated history, keys expire by the primary's deletions.
	s.facts = s.dumpFacts
	if _, err := s.loadSnapshot(file, bufio.NewReaderSize(file, load.BufferSize), s.Replication.Knows(s.facts)); err != nil {
		return fmt.Errorf("%s: %w", s.folder.dump, err)
	}
	end()
	return nil
}

// loadLog returns how much of the last part it took.
func (s *startUp) loadLog(log *aof.Log, why string) (whole int64, err error) {
	end := s.begin(log.Path, why, log.Size())
	part, err := log.Read(aof.Visitor{
		// A later command may have moved a deadline that has now passed.
		Snapshot: func(in *bufio.Reader) (int64, error) { return s.loadSnapshot(log.Parts[0], in, true) },
		Start:    func() error { return s.Apply([]aof.Command{{Args: [][]byte{[]byte("SELECT"), []byte("0")}}}) },
		Commands: func(batch []aof.Command, read int64) error {
			s.advanceTo(read)
			return errors.Join(s.Apply(batch), s.ctx.Err())
		},
	})
	last := len(log.Parts) - 1
	whole = log.Parts[last].Size()
	if flaw, ok := errors.AsType[*aof.Flaw](err); ok {
		mayCut := flaw.Torn && s.cfg.LoadTruncated || !flaw.Torn && whole-flaw.Whole <= int64(s.cfg.LoadCorruptTail)
		if part < last || !mayCut {
			return 0, fmt.Errorf("%w. sorrel check --fix makes a copy of all that comes before", err)
		}
		whole, err = flaw.Whole, nil
	}
	if err == nil {
		end()
	}
	return whole, err
}

// keepTail copies what follows the last whole transaction of a part, before that is cut off.
func (s *startUp) keepTail(part aof.Part, whole int64) error {
	kept, err := s.folder.keepCopy(part, tornSuffix, whole)
	if err != nil {
		return fmt.Errorf("cannot keep the torn tail of %s aside: %w", part.Path, err)
	}
	s.Log.Warn("Cutting the append-only file back to its last whole transaction",
		"path", part.Path, "offset", whole, "bytes", part.Size()-whole, "kept_in", kept)
	return nil
}
