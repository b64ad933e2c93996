// Package load builds Sorrel's keys and values from RDB files and DUMP payloads.
//
// One goroutine reads the file, checks its sum and cuts it into keys by following
// lengths alone. Workers on the other cores decode batches of those, and feed a
// [keyspace.Import]. Only filters and keys of more than 8 MB are
// built by the reader, as they stream by.
//
// A value is checked as it is built, so that no input can break what its type relies on.
// Presizing from the file's counts was turned down: they cannot be trusted, and
// a table that is built once from all its keys needs no such hint.
package load

import (
	"bufio"
	"context"
	"errors"
	"fmt"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/value"
)

// BufferSize suits the reader that is given to Load.
const BufferSize = 256 << 10

// Options may all be left out. The functions run on the caller's goroutine, before
// the checksum has been verified, and an error from one stops the load.
type Options struct {
	// OnAux hears of each of the file's named facts.
	OnAux func(name, value string) error
	// OnFunction is lent the source of each library of functions. Without it, Load refuses a file that has one.
	OnFunction func(source []byte) error
	// Progress hears how many bytes have been read, about once for each buffer.
	Progress func(bytes int64)
	// OnKeyEnd hears where each key ends, which may be before its value has been checked.
	OnKeyEnd func(offset int64)
	// Commit, once the file has proved sound, must call its argument for the keys to take their place, or fail.
	Commit func(commit func() error) error
	// KeepExpired loads keys whose deadline has passed too, as the base of a journal needs.
	KeepExpired bool
}

// A Summary describes a file that was read.
type Summary struct {
	Version rdb.Version
	Bytes   int64
	Counts
	Functions int
	// IgnoredModules names those that saved state outside keys, such as the definitions of indexes. It was not loaded.
	IgnoredModules []string
}

// Counts are of keys.
type Counts struct {
	Keys     int64                 // that were loaded
	Kinds    [value.NumKinds]int64 // the same, by kind
	Volatile int64                 // the same, with a deadline
	Expired  int64                 // left out, since their deadline had passed
	Empty    int64                 // left out, since they were collections of nothing
}

func (c *Counts) add(other *Counts) {
	c.Keys, c.Volatile = c.Keys+other.Keys, c.Volatile+other.Volatile
	c.Expired, c.Empty = c.Expired+other.Expired, c.Empty+other.Empty
	for kind, n := range other.Kinds {
		c.Kinds[kind] += n
	}
}

// Load reads a file, and leaves in at the byte after it. If all of it is sound, its keys
// replace all that the keyspace holds, at one instant and without being journalled. If not,
// the keyspace is as it was. The error is an [*rdb.Error], unless it is that a key comes twice.
func Load(ctx context.Context, in *bufio.Reader, ks *keyspace.Keyspace, opts Options) (Summary, error) {
	if opts.OnFunction == nil {
		opts.OnFunction = func([]byte) error { return fmt.Errorf("functions are %w here", rdb.ErrUnsupported) }
	}
	return (&job{Options: opts, ks: ks}).run(ctx, in)
}

// maxVerifiedDatabases is the most that a server can be given.
const maxVerifiedDatabases = 1 << 16

// Verify checks a file as Load would, but keeps only the keys' names meanwhile, and counts expired keys as loaded.
func Verify(ctx context.Context, in *bufio.Reader, opts Options) (Summary, error) {
	if opts.KeepExpired = true; opts.OnFunction == nil {
		opts.OnFunction = func([]byte) error { return nil }
	}
	heap := mem.NewHeap()
	ks := keyspace.New(keyspace.Options{Heap: heap, Clock: clock.System{}, Databases: maxVerifiedDatabases})
	summary, err := (&job{Options: opts, ks: ks, namesOnly: true}).run(ctx, in)
	ks.Close()
	return summary, errors.Join(err, heap.Close())
}
