package persist

import (
	"context"
	"io"

	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/slot"
	"github.com/sorrel-db/sorrel/internal/snapshot"
)

// Replication is what the files need of a server's place in a replicated history.
type Replication interface {
	// Steady keeps a replica between two of its primary's transactions, until the result is called. A cut is made meanwhile.
	Steady() (release func())
	// Facts runs at the cut, and says where in the history that is.
	Facts() []snapshot.Aux
	// Knows reports whether a snapshot's facts name a place in a history.
	Knows(facts map[string]string) bool
	// Resume is told the facts of the data that was loaded, if it has not changed since. No key has expired yet.
	Resume(facts map[string]string)
}

// standalone is the Replication of a server that has none.
type standalone struct{}

func (standalone) Steady() func()               { return func() {} }
func (standalone) Facts() []snapshot.Aux        { return nil }
func (standalone) Knows(map[string]string) bool { return false }
func (standalone) Resume(map[string]string)     {}

// Export writes a snapshot for replicas, once no other job is running. AtCut runs while every shard is held.
// The sink is given the job's context, which a writer that may wait for long must heed.
func (m *Manager) Export(ctx context.Context, sink func(context.Context) io.Writer, atCut func()) error {
	return m.runAlone(ctx, exportJob, func(ctx context.Context) error {
		_, err := m.streamSnapshot(ctx, sink(ctx), func() label {
			atCut()
			return label{}
		})
		return err
	})
}

// ExportSlots writes a snapshot of some slots for another shard, as Export does one of all keys. It is not compressed, so that
// a long string can be taken in pieces.
func (m *Manager) ExportSlots(ctx context.Context, slots slot.Set, sink func(context.Context) io.Writer, atCut func()) error {
	return m.runAlone(ctx, exportJob, func(ctx context.Context) error {
		opts := snapshot.Options{Dialect: rdb.Redis, Checksum: true, Slots: slots, AtCut: func() snapshot.Header {
			atCut()
			return snapshot.Header{Functions: m.functions()}
		}}
		_, err := m.stream(ctx, sink(ctx), opts)
		return err
	})
}

// Replace runs a function that replaces all the data without journalling it. Whatever was being written
// is given up. The files go on holding the old data, whole, until the new has been written in their place.
func (m *Manager) Replace(ctx context.Context, replace func() error) error {
	return m.runAlone(ctx, replaceJob, func(context.Context) error {
		if m.logging.Load() {
			if err := m.detachLog(); err != nil {
				m.Log.Warn("Cannot close the append-only file", "error", err)
			}
		}
		err := replace()
		if err == nil {
			m.RefreshDump()
		}
		return err
	})
}

// RefreshDump asks for a save if there are rules for one and no log, after keys have come that were on another server's disk.
func (m *Manager) RefreshDump() {
	cfg := m.Config.Current()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.saves.wanted = m.saves.wanted || !cfg.AppendOnly && len(cfg.Save) > 0
}

// runAlone waits for its turn, and then for the work, whose failure is the caller's to report.
func (m *Manager) runAlone(ctx context.Context, kind jobKind, work func(context.Context) error) (err error) {
	j := m.startNext(ctx, kind, func(own context.Context, j *job) error {
		defer context.AfterFunc(ctx, j.cancel)()
		err = work(own)
		return nil
	})
	if j == nil {
		return context.Canceled
	}
	<-j.done
	return err
}
