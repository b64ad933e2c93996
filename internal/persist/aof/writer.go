package aof

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/persist/disk"
)

const (
	syncPeriod = time.Second
	// retryPeriod is how soon a write that failed is tried again.
	retryPeriod = 100 * time.Millisecond
	// maxQuickFlush is the most that an event loop writes itself. It takes well under a millisecond.
	maxQuickFlush = 512 << 10
)

// WriterOptions are what a Writer is built on.
type WriterOptions struct {
	Journal *journal.Journal
	Config  *config.Store
	// OnFault hears when writes stop being safe, and with nil when they are again. It must not block.
	OnFault func(error)
	// OnSync hears that Synced has moved.
	OnSync func()
}

// A Writer copies the journal to a file, and opens the gate. While it has no file it only opens the gate.
//
// Event loops call Flush between running a round of commands and sending their
// replies, so that one system call covers them all and nobody is woken. The
// writer's own goroutines do what is left: long writes, retries and syncs.
type Writer struct {
	opts    WriterOptions
	next    atomic.Pointer[Segment]
	held    atomic.Bool
	failing atomic.Bool
	lost    atomic.Bool  // broken is not nil
	size    atomic.Int64 // of the current file
	synced  atomic.Int64

	syncing sync.Mutex // taken before mu, and held while the current file must stay open

	mu      sync.Mutex
	current *Segment
	batch   buffer.Queue // the journal's last bytes, which end at taken
	taken   journal.Offset
	parts   [][]byte
	sealed  bool
	// broken is why the current file can never be trusted again. After a failed sync the
	// system may have dropped the pages, and a second sync would succeed without them.
	broken error

	hurry   chan struct{}
	changed chan struct{} // failing has
	stop    chan struct{}
	running sync.WaitGroup
}

// A Segment is a file that gets the journal from some offset on.
type Segment struct {
	file       disk.File
	start, end journal.Offset // of the bytes that it has
	err        error          // of the last write
	vital      bool           // the manifest may name it
}

// NewWriter starts a writer that has no file.
func NewWriter(opts WriterOptions) *Writer {
	w := &Writer{opts: opts, batch: opts.Journal.NewQueue()}
	w.hurry, w.changed, w.stop = make(chan struct{}, 1), make(chan struct{}, 1), make(chan struct{})
	w.running.Go(w.flushOnDemand)
	w.running.Go(w.syncRegularly)
	return w
}

// Close syncs and closes the file, and ends the writer.
func (w *Writer) Close() error {
	close(w.stop)
	w.running.Wait()
	err := w.Detach()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sealed = true
	w.batch.Truncate(0)
	return err
}

func (w *Writer) policy() config.Fsync { return w.opts.Config.Current().AppendFsync }

// Due reports whether an event loop should call Flush, if it takes at least so many bytes to be worth it.
func (w *Writer) Due(least int64) bool {
	untaken := w.opts.Journal.Untaken()
	return untaken >= least && untaken <= maxQuickFlush && w.policy() != config.FsyncAlways && !w.failing.Load()
}

// Flush writes what the journal has gathered.
func (w *Writer) Flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.flush()
}

func (w *Writer) flush() {
	if !w.sealed {
		w.taken = w.opts.Journal.Take(&w.batch)
	}
	if next := w.next.Load(); next != nil && next.err == nil {
		if w.extend(next); next.err != nil && next.vital {
			w.broken = next.err
		}
	}
	unwritten := 0
	if s := w.current; s != nil && w.broken == nil {
		w.extend(s)
		w.size.Store(int64(s.end - s.start))
		unwritten = int(w.taken - s.end)
	}
	w.batch.Discard(w.batch.Len() - unwritten)
	w.settle()
}

// extend writes the part of the batch that a segment lacks.
func (w *Writer) extend(s *Segment) {
	s.err = nil
	skip := w.batch.Len() - int(w.taken-s.end)
	w.parts = w.batch.Front(w.parts[:0], w.batch.Len())
	for _, part := range w.parts {
		if skip < len(part) {
			var n int
			n, s.err = s.file.Write(part[max(skip, 0):])
			if s.end += journal.Offset(n); s.err != nil {
				return
			}
		}
		skip -= len(part)
	}
}

func (w *Writer) fault() error {
	if w.current == nil {
		return w.broken
	}
	return cmp.Or(w.broken, w.current.err)
}

// settle tells the journal what has become of the bytes taken.
func (w *Writer) settle() {
	fault := w.fault()
	if lost := w.broken != nil; lost != w.lost.Load() {
		w.lost.Store(lost)
	}
	if failing := fault != nil; failing != w.failing.Load() {
		w.failing.Store(failing)
		w.opts.OnFault(fault)
		signal(w.changed)
	}
	switch {
	case w.held.Load():
	case fault != nil:
		w.opts.Journal.MarkFailed(w.taken, disk.Cause(fault))
	case w.current != nil && w.policy() == config.FsyncAlways:
		w.opts.Journal.MarkSafe(w.Synced())
	default:
		w.opts.Journal.MarkSafe(w.taken)
	}
}

// Sync writes what the journal has gathered, and waits for the disk. Writing goes on meanwhile.
func (w *Writer) Sync() error {
	w.syncing.Lock()
	defer w.syncing.Unlock()
	return w.sync()
}

func (w *Writer) sync() error {
	w.mu.Lock()
	w.flush()
	s, fault := w.current, w.fault()
	if w.broken != nil || s == nil || s.end <= w.Synced() {
		w.mu.Unlock()
		return fault
	}
	// What was written before the disk filled up has been acknowledged, and must still be synced.
	upTo := s.end
	w.mu.Unlock()

	err := s.file.Sync()
	if err == nil {
		w.markSynced(upTo)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.broken = cmp.Or(w.broken, err)
	w.settle()
	return cmp.Or(err, fault)
}

func (w *Writer) markSynced(upTo journal.Offset) {
	w.synced.Store(int64(upTo))
	w.opts.OnSync()
}

// Synced returns the offset up to which the journal would survive a power cut.
func (w *Writer) Synced() journal.Offset { return journal.Offset(w.synced.Load()) }

// Size returns the size of the current file.
func (w *Writer) Size() int64 { return w.size.Load() }

// Failing reports whether writes cannot be made safe at present.
func (w *Writer) Failing() bool { return w.failing.Load() }

// Broken reports whether writes cannot be made safe until there is a new base and a new file.
func (w *Writer) Broken() bool { return w.lost.Load() }

// Hurry brings the next regular sync forward.
func (w *Writer) Hurry() { signal(w.hurry) }

func signal(flag chan<- struct{}) {
	select {
	case flag <- struct{}{}:
	default:
	}
}

// Hold keeps the gate shut, or lets it open again at the next Flush.
func (w *Writer) Hold(shut bool) { w.held.Store(shut) }

// Seal writes what the journal has gathered. Nothing after that is written, or passes the gate.
func (w *Writer) Seal() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.flush()
	w.sealed = true
}

func (w *Writer) flushOnDemand() {
	var retry <-chan time.Time
	for {
		select {
		case <-w.stop:
			return
		case <-w.opts.Journal.Ready():
		case <-w.changed:
		case <-retry:
		}
		// Those who wait meanwhile share the next sync.
		if w.policy() == config.FsyncAlways {
			_ = w.Sync() // OnFault has heard
		} else {
			w.Flush()
		}
		if retry = nil; w.failing.Load() {
			retry = time.After(retryPeriod)
		}
	}
}

func (w *Writer) syncRegularly() {
	ticker := time.NewTicker(syncPeriod)
	defer ticker.Stop()
	for {
		select {
		case <-w.stop:
			return
		case <-ticker.C:
			w.opts.Journal.Rest()
		case <-w.hurry:
		}
		if w.policy() == config.FsyncNever {
			w.Flush()
		} else {
			_ = w.Sync() // OnFault has heard
		}
	}
}
