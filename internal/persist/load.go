package persist

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/sorrel-db/sorrel/internal/persist/aof"
	"github.com/sorrel-db/sorrel/internal/persist/disk"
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

func (s *startUp) begin(path string, size int64) (end func()) {
	began := time.Now()
	s.loading.started.Store(began.UnixMilli())
	s.loading.total.Store(size)
	s.loading.logged = began
	s.Log.Info("Loading", "path", path, "bytes", size)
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

func (s *startUp) loadSnapshot(in *bufio.Reader, keepExpired bool) (int64, error) {
	summary, err := load.Load(s.ctx, in, s.Keyspace, load.Options{
		OnFunction:  func(source []byte) error { return s.LoadLibrary(string(source)) },
		Progress:    s.advanceTo,
		KeepExpired: keepExpired,
	})
	s.loading.keys.Store(summary.Keys)
	s.loading.expired.Store(summary.Expired)
	if len(summary.IgnoredModules) > 0 {
		s.Log.Warn("What modules saved outside keys was not loaded", "modules", summary.IgnoredModules)
	}
	return summary.Bytes, err
}

func (s *startUp) loadDump() error {
	if s.dumpFile == nil {
		return nil
	}
	end := s.begin(s.folder.dump, s.dumpFile.Size())
	if _, err := s.loadSnapshot(bufio.NewReaderSize(s.dumpFile, load.BufferSize), false); err != nil {
		return fmt.Errorf("%s: %w", s.folder.dump, err)
	}
	end()
	return nil
}

// loadLog returns how much of the last part it took.
func (s *startUp) loadLog(log *aof.Log) (whole int64, err error) {
	end := s.begin(log.Parts[0].Path, log.Size())
	part, err := log.Read(aof.Visitor{
		// A later command may have moved a deadline that has now passed.
		Snapshot: func(in *bufio.Reader) (int64, error) { return s.loadSnapshot(in, true) },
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
	kept, err := disk.Unused(s.Disk, part.Path+tornSuffix)
	if err != nil {
		return err
	}
	s.Log.Warn("Cutting the append-only file back to its last whole transaction",
		"path", part.Path, "offset", whole, "bytes", part.Size()-whole, "kept_in", kept)
	return disk.Copy(s.Disk, kept, io.NewSectionReader(part, whole, part.Size()-whole))
}
