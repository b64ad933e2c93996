package keyspace

import "github.com/sorrel-db/sorrel/internal/buffer"

// StartRecording sends changes to the journal from now on. The caller is at a
// snapshot's cut, or knows in some other way that no transaction is writing.
func (ks *Keyspace) StartRecording() { ks.recording.Store(true) }

// StopRecording waits until no transaction is writing, and then stops sending changes to the journal.
func (ks *Keyspace) StopRecording() {
	tx := ks.NewTx(buffer.NewPool(ks.heap))
	defer tx.Drain()
	tx.Host = background{}
	tx.Begin()
	tx.lockEverything()
	ks.recording.Store(false)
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
