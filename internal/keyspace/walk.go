package keyspace

import (
	"fmt"

	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/table"
	"github.com/sorrel-db/sorrel/internal/value"
)

// A Sink takes a database's records. No lock is held while it runs, so it may block.
type Sink interface {
	// Write takes bytes that complete so many keys, and then the parcel's, unless that is empty.
	Write(b []byte, keys int, then value.Parcel) error
	// WriteString encodes a long value, which completes a key.
	WriteString(s []byte) error
}

// Version returns the lowest that holds all of the cut's values, or fails if its dialect has none.
// Where some may need more than the common one, it looks at every key, and calls pause between steps.
func (c *Cut) Version(pause func() error) (rdb.Version, error) {
	s := c.scribe()
	defer c.dismiss(s)
	for _, cd := range c.Databases {
		if !cd.exotic {
			continue
		}
		for start := range cd.starts {
			for from := table.Hash(0); from < table.End; {
				from = cd.survey(s, start, from)
				if err := pause(); err != nil {
					return 0, err
				}
			}
		}
	}
	if err := c.misfit.Load(); err != nil {
		return 0, *err
	}
	return rdb.Version(c.since.Load()), nil
}

// starts yields the first position of each part that the cut has. Only the cut's own goroutine changes those.
func (cd *CutDatabase) starts(yield func(position) bool) {
	for shard := range cd.shards {
		for start := range cd.shards[shard].needed.starts(shard) {
			if !yield(start) {
				return
			}
		}
	}
}

// survey takes one step. The ranges that it skips were noted by whoever put them aside.
func (cd *CutDatabase) survey(s *scribe, start position, from table.Hash) table.Hash {
	mu := &cd.cut.ks.shards[start.shard()].mu
	mu.Lock()
	defer mu.Unlock()
	var e entry
	p := cd.part(start)
	return p.Step(s.env.Heap, p.table, from, func(slot table.Slot) bool {
		if e.load(s.env.Heap, slot.Ref()); e.kind() == value.Stream || e.isTimed() {
			s.open(cd.cut, &e)
		}
		return false
	})
}

// WriteTo sends the records of all the database's keys, in no particular order. It may be called once.
func (cd *CutDatabase) WriteTo(sink Sink) error {
	defer cd.close()
	w := walker{CutDatabase: cd, scribe: cd.cut.newScribe(), sink: sink}
	for shard := range numShards {
		for left := cd.shards[shard].needed; left != 0 && w.err == nil; {
			left = w.step(shard, left)
			w.flush(value.Parcel{})
			w.writeBacklog()
		}
	}
	if w.err != nil {
		return w.err
	}
	// Every range is saved, so nobody adds to the backlog any more.
	w.writeRecord(&cd.gather)
	if w.err == nil && w.written != cd.Keys {
		return fmt.Errorf("database %d had %d keys, but %d were found", cd.Index, cd.Keys, w.written)
	}
	return w.err
}

// A walker saves the ranges that no writer has claimed, and sends on those that were.
type walker struct {
	*CutDatabase
	*scribe
	sink    Sink
	written int
	err     error
}

// step goes on with some of a shard's parts, and returns those that are still left. It ends within a large one.
func (w *walker) step(shard int, left bays) bays {
	mu := &w.cut.ks.shards[shard].mu
	mu.Lock()
	defer mu.Unlock()
	for start := range left.starts(shard) {
		p := w.part(start)
		p.Walked = p.Step(w.env.Heap, p.table, p.Walked, func(slot table.Slot) bool {
			p.Reach = w.write(w.CutDatabase, slot.Ref())
			return w.IsFull()
		})
		if p.Walked < table.End {
			break
		}
		if left &^= 1 << start.bay(); w.IsFull() || w.keys >= scanStepKeys {
			break
		}
	}
	return left
}

func (w *walker) flush(then value.Parcel) {
	w.send(w.Out, w.keys, then)
	w.reset()
}

func (w *walker) send(b []byte, keys int, then value.Parcel) {
	if w.written += keys; w.err == nil {
		w.err = w.sink.Write(b, keys, then)
	}
}

func (w *walker) writeBacklog() {
	w.mu.Lock()
	backlog := w.backlog
	w.backlog = nil
	w.mu.Unlock()
	for i := range backlog {
		if w.err == nil {
			w.writeRecord(&backlog[i])
		}
		w.cut.release(&backlog[i])
		backlog[i] = record{}
	}
}

func (w *walker) writeRecord(r *record) {
	switch {
	case r.loan.ref != 0:
		if w.send(r.bytes, 0, value.Parcel{}); w.err == nil {
			w.written++
			w.err = w.sink.WriteString(r.loan.bytes(w.env.Heap))
		}
	case r.image != nil:
		w.Raw(r.bytes)
		w.writeImage(r.image)
		w.keys = 1
		w.flush(value.Parcel{})
	default:
		w.send(r.bytes, r.keys, r.parcel)
	}
}

func (w *walker) writeImage(im *image) {
	w.Drain = func(then value.Parcel) bool {
		im.mu.Unlock()
		defer im.mu.Lock()
		w.flush(then)
		return w.err == nil
	}
	im.mu.Lock()
	defer im.mu.Unlock()
	im.cell.Env = &w.env
	im.write(&im.cell, &w.Encoder)
	w.Drain = nil
}
