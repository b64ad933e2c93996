package replication

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/sorrel-db/sorrel/internal/hexid"
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/rdb/load"
	"github.com/sorrel-db/sorrel/internal/script"
)

// loadSnapshot builds the primary's data beside the old, which it replaces only if all of it is sound.
func (l *link) loadSnapshot(at place) error {
	n, began := l.node, time.Now()
	header, err := l.readLine()
	if err != nil {
		return err
	}
	body, ok := OpenSnapshot(header, l.in)
	if !ok {
		return fmt.Errorf("the primary sent %.200q in place of a snapshot", header)
	}
	in, functions, db := bufio.NewReaderSize(body, load.BufferSize), new(script.Catalog), 0
	summary, err := load.Load(l.ctx, in, n.Keyspace, load.Options{
		KeepExpired: true, Progress: l.loaded.Store,
		OnAux: func(name, value string) error {
			if name != factDB {
				return nil
			}
			if db, ok = n.parseDB(value); !ok {
				return fmt.Errorf("the primary has selected database %.20q, which is %w here", value, rdb.ErrUnsupported)
			}
			return nil
		},
		OnFunction: func(source []byte) (err error) {
			functions, err = n.Scripts.WithSaved(functions, string(source))
			return err
		},
		Commit: func(commit func() error) error {
			if _, err := io.Copy(io.Discard, in); err != nil { // the mark
				return err
			}
			return n.files.Replace(l.ctx, func() error { return n.replace(commit, functions, at, db) })
		},
	})
	if err != nil {
		if err = fmt.Errorf("loading the primary's snapshot: %w", err); errors.Is(err, rdb.ErrUnsupported) {
			return fatalError{err}
		}
		return err
	}
	if len(summary.IgnoredModules) > 0 {
		n.Log.Warn("What modules saved outside keys was not loaded", "modules", summary.IgnoredModules)
	}
	n.Log.Info("Loaded the primary's snapshot", "keys", summary.Keys, "bytes", summary.Bytes, "took", time.Since(began).Round(time.Millisecond))
	return nil
}

func (n *Node) replace(commit func() error, functions *script.Catalog, at place, db int) error {
	defer n.Steady()()
	if err := commit(); err != nil {
		return err
	}
	n.Scripts.SetCatalog(functions)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.streamDB = db
	n.enter(at)
	n.dropReplicas()
	return nil
}

// OpenSnapshot returns the bytes that a header announces: so many, or all up to and including a mark.
func OpenSnapshot(header string, in io.Reader) (io.Reader, bool) {
	if mark, marked := strings.CutPrefix(header, "$EOF:"); marked {
		return &markedReader{in: in, mark: []byte(mark)}, len(mark) == hexid.Length
	}
	digits, sized := strings.CutPrefix(header, "$")
	size, err := strconv.ParseUint(digits, 10, 63)
	return io.LimitReader(in, int64(size)), sized && err == nil
}

// A markedReader ends with a mark. A primary sends nothing after that until it is answered, so only the end of a read can have it.
type markedReader struct {
	in         io.Reader
	mark, tail []byte
}

func (r *markedReader) Read(b []byte) (int, error) {
	if bytes.Equal(r.tail, r.mark) {
		return 0, io.EOF
	}
	n, err := r.in.Read(b)
	r.tail = append(r.tail, b[max(0, n-len(r.mark)):n]...)
	r.tail = append(r.tail[:0], r.tail[max(0, len(r.tail)-len(r.mark)):]...)
	if errors.Is(err, io.EOF) && !bytes.Equal(r.tail, r.mark) {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}
