// Package snapshot writes all of a keyspace as an RDB file, as it was at one instant, without a fork.
//
// [Begin] makes a [keyspace.Cut]. WriteTo then walks it in short steps, and holds no lock while it writes.
// A writer that gets to a key first encodes it and its few neighbours, and puts them on a shelf: a few
// megabytes of memory, and beyond those a temporary file. So a slow sink costs disk space, and delays nobody.
//
// A version number on every key would spare writers the neighbours, but for bytes on each key at all times.
// The cut's bitmaps take a quarter of a bit a key, and only while it is open.
package snapshot

import (
	"context"
	"io"
	"sync/atomic"
	"time"

	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/slot"
)

// Options say how a snapshot is written.
type Options struct {
	Dialect            rdb.Dialect
	Compress, Checksum bool
	// Slots, unless it is empty, limits the snapshot to some slots of a keyspace that is by slot.
	Slots slot.Set
	// SpillDir is the folder for a temporary file, which is made only if it is needed.
	SpillDir string
	// KeyDelay, if it is positive, slows the snapshot by so much for each key.
	KeyDelay time.Duration
	// AtCut, if it is set, runs at the instant of the cut. Every shard is held, so it must be quick and start no transaction.
	AtCut func() Header
}

// A Header is what a file holds besides keys.
type Header struct {
	Aux []Aux
	// Functions are the sources of libraries, which must not change afterwards.
	Functions [][]byte
}

// An Aux is a named fact about a file.
type Aux struct{ Name, Value string }

// A Snapshot is a cut that has yet to be written. It ends with WriteTo or Close, before its keyspace is closed.
type Snapshot struct {
	opts   Options
	header Header
	cut    *keyspace.Cut
	shelf  *shelf

	totalKeys   int64
	keys, bytes atomic.Int64
}

// Begin makes the cut, once no long command is running. The caller must be off the event loops and in no
// transaction. It fails with [keyspace.ErrCutOpen] while another snapshot of the keyspace has not ended.
func Begin(ks *keyspace.Keyspace, opts Options) (*Snapshot, error) {
	s := &Snapshot{opts: opts, shelf: newShelf(ks.Heap(), opts.SpillDir)}
	var err error
	s.cut, err = ks.Cut(keyspace.CutOptions{Dialect: opts.Dialect, Compress: opts.Compress, Shelf: s.shelf, Slots: opts.Slots, At: func() {
		if opts.AtCut != nil {
			s.header = opts.AtCut()
		}
	}})
	if err != nil {
		return nil, err
	}
	for _, db := range s.cut.Databases {
		s.totalKeys += int64(db.Keys)
	}
	return s, nil
}

// WriteTo streams the file, ends the snapshot, and returns how many bytes it wrote. It
// buffers its writes, and heeds the context between them. The version is the lowest that
// holds the data. If the dialect has none, it fails before it writes anything, and names a key.
func (s *Snapshot) WriteTo(ctx context.Context, w io.Writer) (int64, error) {
	defer s.Close()
	err := s.write(newSink(ctx, s, w))
	return s.bytes.Load(), err
}

func (s *Snapshot) write(out *sink) error {
	version, err := s.cut.Version(out.pause)
	if err != nil {
		return err
	}
	head := rdb.AppendHeader(nil, version)
	for _, aux := range s.header.Aux {
		head = rdb.AppendAux(head, aux.Name, aux.Value)
	}
	if last := s.cut.LastToken; last != 0 {
		head = rdb.AppendLastToken(head, int64(last))
	}
	for _, source := range s.header.Functions {
		head = rdb.AppendFunction(head, source)
	}
	out.put(head)
	for _, db := range s.cut.Databases {
		out.put(rdb.AppendResizeDB(rdb.AppendSelectDB(head[:0], db.Index), db.Keys, db.Volatile))
		if err := db.WriteTo(out); err != nil {
			return err
		}
	}
	return out.end()
}

// Close ends a snapshot that will not be written. It does nothing after WriteTo, and must not be called during it.
func (s *Snapshot) Close() {
	s.cut.Close()
	s.shelf.close()
}

// Progress is how far a snapshot has got.
type Progress struct {
	Keys, TotalKeys int64
	Bytes           int64
}

// Progress may be called at any time, from any goroutine.
func (s *Snapshot) Progress() Progress { return Progress{s.keys.Load(), s.totalKeys, s.bytes.Load()} }
