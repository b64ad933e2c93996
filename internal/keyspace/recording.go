package keyspace

import "github.com/sorrel-db/sorrel/internal/buffer"

// Changes are recorded while any of these wants them.
const (
	forLog uint32 = 1 << iota
	forReplicas
	forTap
)

// StartRecording sends changes to the journal from now on. The caller is at a
// snapshot's cut, or knows in some other way that no transaction is writing.
func (ks *Keyspace) StartRecording() { ks.setRecorder(forLog, true) }

// StopRecording waits until no transaction is writing, and then stops sending changes to the journal, unless others need them.
func (ks *Keyspace) StopRecording() {
	ks.WhileUnwritten(func() { ks.setRecorder(forLog, false) })
}

// SetReplicating says whether replicas need the changes. No transaction may be writing.
func (ks *Keyspace) SetReplicating(on bool) { ks.setRecorder(forReplicas, on) }

// SetTapped says whether the journal's tap needs the changes. No transaction may be writing.
func (ks *Keyspace) SetTapped(on bool) { ks.setRecorder(forTap, on) }

func (ks *Keyspace) setRecorder(recorder uint32, on bool) {
	r := &ks.recorders
	r.Lock()
	defer r.Unlock()
	if r.set &^= recorder; on {
		r.set |= recorder
	}
	ks.recording.Store(r.set != 0)
}

// WhileUnwritten waits until no transaction is writing, and runs a quick step before the next does.
func (ks *Keyspace) WhileUnwritten(step func()) {
	tx := ks.NewTx(buffer.NewPool(ks.heap))
	defer tx.Drain()
	tx.Host = background{}
	tx.Begin()
	tx.lockEverything()
	step()
	tx.End()
}

// PauseSweeping leaves expired keys to those who meet them, until the result is called. That removes them all.
func (ks *Keyspace) PauseSweeping() (resume func()) {
	s := &ks.sweeper
	s.pause(true)
	return func() {
		s.pause(false)
		s.sweep()
	}
}

func (s *sweeper) pause(paused bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paused = paused
}
