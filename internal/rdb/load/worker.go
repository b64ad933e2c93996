package load

import (
	"errors"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/value"
)

// A worker decodes keys on one goroutine.
type worker struct {
	job     *job
	feeder  *keyspace.Feeder
	decoder rdb.Decoder
	name    []byte // of the key that is being read
	builder builder
	cell    value.Cell
	whole   keyspace.Whole
	counts  Counts
}

func (j *job) newWorker(imported *keyspace.Import) *worker {
	feeder := imported.NewFeeder()
	return &worker{job: j, feeder: feeder, cell: value.Cell{Env: feeder.Env}}
}

// decodeBatches takes batches until there are no more. Its first error stays in its decoder.
func (w *worker) decodeBatches(stop func()) {
	d := &w.decoder
	for b := range w.job.full {
		for i, at := 0, 0; i < len(b.frames) && d.OK(); i++ {
			f := &b.frames[i]
			d.Reset(b.bytes[at:at+f.size], w.job.summary.Version, f.offset)
			at += f.size
			w.add(d, &f.Key)
		}
		if !d.OK() {
			stop()
		}
		b.frames, b.bytes = b.frames[:0], b.bytes[:0]
		w.job.spare <- b
	}
}

// add reads the name and the value of a key.
func (w *worker) add(d *rdb.Decoder, key *rdb.Key) {
	// The name needs a copy, since reading a value may release the decoder's strings.
	if w.name = append(w.name[:0], d.String()...); !d.OK() {
		return
	}
	defer func() {
		if cause := recover(); cause != nil {
			err, _ := cause.(error)
			if !errors.Is(err, mem.ErrExhausted) {
				panic(cause)
			}
			d.Fail(err)
		}
		d.Blame(w.name)
	}()
	if databases := w.job.ks.Databases(); key.DB >= databases {
		d.Failf("it is in database %d, but there are only %d databases", key.DB, databases)
		return
	}
	v := &w.whole
	*v = keyspace.Whole{Cell: &w.cell, Token: keyspace.Token(key.Token), IdleSeconds: key.Idle, Frequency: int(key.Freq)}
	if key.Expiry != rdb.Unset {
		v.Expiry = keyspace.ExpireAt(clock.Time(key.Expiry))
	}
	w.cell.Reset(nil, 0, 0)
	if w.builder.build(d, key.Type, v); d.OK() {
		w.keep(key.DB, w.name, v)
	}
}

func (w *worker) keep(db int, name []byte, v *keyspace.Whole) {
	volatile := v.Expiry != keyspace.NoExpiry
	switch {
	case isEmpty(v):
		w.counts.Empty++
		return
	case volatile && v.Expiry.Time() < w.job.now && !w.job.KeepExpired:
		w.counts.Expired++
		discard(v)
		return
	case volatile:
		w.counts.Volatile++
	}
	w.counts.Keys++
	w.counts.Kinds[v.Kind]++
	if w.job.namesOnly {
		discard(v)
		*v = keyspace.Whole{}
	}
	w.feeder.Add(db, name, v)
}
