package migration

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/pace"
	"github.com/sorrel-db/sorrel/internal/persist/aof"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/slot"
)

// siftSize is how much of the journal is looked through between two yields.
const siftSize = 64 << 10

var errOverflow = errors.New("writes to the slots have outrun the move by more than the hard client-output-buffer-limit for replicas")

// A feed gathers the commands that the journal gets for some slots. Writers pay only for a copy of each batch,
// which a goroutine then sifts. What a feed holds does not count against the memory limit.
type feed struct {
	*Manager
	slots   slot.Set
	pool    *buffer.Pool
	started bool
	arrived chan struct{}
	sifter  sync.WaitGroup

	inbox sync.Mutex // held only for a moment, since event loops take it
	raw   buffer.Queue
	held  int64 // bytes in all queues
	err   error

	sifting sync.Mutex
	pacer   pace.Pacer
	taken   buffer.Queue
	window  window
	keys    []keyspace.Key
	kept    resp.Writer
}

func newFeed(m *Manager, slots slot.Set) *feed {
	pool := buffer.NewPool(m.router.Keyspace.Heap())
	return &feed{
		Manager: m, slots: slots, pool: pool, arrived: make(chan struct{}, 1), pacer: pace.Pacer{Urgent: true},
		raw: buffer.NewQueue(pool), taken: buffer.NewQueue(pool), kept: resp.NewWriter(pool),
	}
}

// start runs at the snapshot's cut.
func (f *feed) start() {
	f.started = true
	f.router.Keyspace.SetTapped(true)
	f.router.Journal.Tap(f.take)
	f.sifter.Go(func() {
		for range f.arrived {
			f.sift()
		}
	})
}

func (f *feed) close() {
	if !f.started {
		return
	}
	ks := f.router.Keyspace
	f.router.Journal.Tap(nil)
	close(f.arrived)
	f.sifter.Wait()
	f.raw.Truncate(0)
	f.taken.Truncate(0)
	f.kept.Truncate(0)
	f.pool.Drain()
	ks.Heap().Excuse(-f.held)
	ks.WhileUnwritten(func() { ks.SetTapped(false) })
}

func (f *feed) take(b []byte) {
	if f.account(len(b), nil) != nil {
		return
	}
	f.inbox.Lock()
	f.raw.Append(b)
	f.inbox.Unlock()
	select {
	case f.arrived <- struct{}{}:
	default:
	}
}

// account notes that the feed holds so many more bytes, and any error. It returns the first that there has been.
func (f *feed) account(bytes int, err error) error {
	f.inbox.Lock()
	defer f.inbox.Unlock()
	if f.err != nil {
		return f.err
	}
	f.router.Keyspace.Heap().Excuse(int64(bytes))
	f.held, f.err = f.held+int64(bytes), err
	if limit := f.router.Config.Current().ClientOutputBufferLimit.Replica.Hard; limit > 0 && f.held > limit {
		f.err = errOverflow
	}
	return f.err
}

func (f *feed) failure() error { return f.account(0, nil) }

// sift looks through all that has arrived, and returns how many bytes have been kept.
func (f *feed) sift() int64 {
	f.sifting.Lock()
	defer f.sifting.Unlock()
	f.inbox.Lock()
	f.taken.Splice(&f.raw)
	f.inbox.Unlock()
	var parts [][]byte
	for f.taken.Len() > 0 {
		// A long transaction is parsed again only when it has doubled.
		size, before := min(f.taken.Len(), max(siftSize, len(f.window.bytes))), f.kept.Len()
		parts = f.taken.Front(parts[:0], size)
		for _, part := range parts {
			f.window.bytes = append(f.window.bytes, part...)
		}
		f.taken.Discard(size)
		err := f.window.visitWhole(f.keep)
		if f.account(f.kept.Len()-before-size, err) != nil {
			break
		}
		if f.taken.Len() > 0 {
			f.pacer.Yield()
		}
	}
	return int64(f.kept.Len())
}

// keep takes the commands for the slots out of their transactions, since nobody sees the target's keys meanwhile.
func (f *feed) keep(batch []aof.Command) error {
	for _, c := range batch {
		wanted, err := f.judge(c.Args)
		if err != nil {
			return err
		}
		if wanted {
			f.kept.Array(len(c.Args))
			for _, arg := range c.Args {
				f.kept.Bulk(arg)
			}
		}
	}
	return nil
}

func (f *feed) judge(args [][]byte) (wanted bool, err error) {
	var name string
	name, f.keys = f.host.Describe(args, f.keys[:0])
	isMoving := func(k keyspace.Key) bool { return f.slots.Has(k.Slot()) }
	switch {
	case len(f.keys) > 0:
		wanted = isMoving(f.keys[0])
		if slices.ContainsFunc(f.keys[1:], func(k keyspace.Key) bool { return isMoving(k) != wanted }) {
			err = fmt.Errorf("%s has used keys both inside and outside the slots", strings.ToUpper(name))
		}
	case name == "publish":
		key, isOfKey := keyspace.KeyOfNote(args[1], args[2])
		wanted = isOfKey && f.slots.Has(slot.Of(key))
	case name != "select" && name != "function" && name != "script" && name != "trimslots":
		err = fmt.Errorf("%s has run on the source", strings.ToUpper(string(args[0])))
	}
	return wanted, err
}

// gather catches up with the journal, and returns how many bytes wait to be sent.
func (f *feed) gather() (int64, error) {
	f.router.Journal.Relay()
	return f.sift(), f.failure()
}

// writeTo sends all that the journal has so far, and then a command.
func (f *feed) writeTo(w io.Writer, command ...string) error {
	if _, err := f.gather(); err != nil {
		return err
	}
	out := resp.NewWriter(f.pool)
	defer out.Truncate(0)
	f.sifting.Lock()
	out.Splice(&f.kept.Queue)
	f.sifting.Unlock()
	defer f.account(-out.Len(), nil) //nolint:errcheck // the next round gets the same error
	out.Array(len(command))
	for _, word := range command {
		out.BulkString(word)
	}
	pacer := pace.Pacer{Urgent: true}
	for i, part := range out.Front(nil, out.Len()) {
		if i > 0 { // a short round may be holding up a freeze
			pacer.Yield()
		}
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}
