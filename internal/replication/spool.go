package replication

import (
	"errors"
	"fmt"
	"os"
	"time"
)

const (
	// spillAt is how much of the stream waits in memory for a replica that is not ready for it.
	spillAt = 8 << 20
	// spillPoll is how often that is looked at.
	spillPoll = 5 * time.Millisecond
	// segmentSize bounds one file, so that the disk is given back as the replica catches up.
	segmentSize = 64 << 20
)

var errSpillLimit = errors.New("more changes came during its full sync than repl-spill-limit allows")

// catchUp keeps the changes that follow a snapshot until the replica can take them, and then hands over to the backlog.
// One that looks for a mark must first say that it has found it.
func (r *Replica) catchUp(awaitsAck bool) {
	defer r.releaseCursor()
	s := spool{dir: r.node.files.SpillDir()}
	defer s.close()
	ticker := time.NewTicker(spillPoll)
	defer ticker.Stop()
	var drained <-chan struct{} // nil while the snapshot's sender listens
	for {
		err := r.spill(&s)
		if drained == nil && r.isReady(awaitsAck) {
			drained = r.drained
		}
		if _, busy := r.stalledFor(); err == nil && drained != nil && !busy {
			if s.size == 0 {
				r.stream()
				return
			}
			var piece []byte
			piece, err = s.next()
			r.lend(piece)
		}
		if err != nil {
			r.dropFor(err)
			return
		}
		select {
		case <-r.closed:
			return
		case <-drained:
		case <-ticker.C:
		}
	}
}

func (r *Replica) isReady(awaitsAck bool) bool {
	r.node.mu.Lock()
	defer r.node.mu.Unlock()
	return r.stage == Online && (r.hasAcked || !awaitsAck)
}

// spill moves to the spool whatever is beyond spillAt now.
func (r *Replica) spill(s *spool) error {
	excess := r.cursor.lag() - spillAt
	if excess <= 0 {
		return nil
	}
	if limit := r.node.settings().SpillLimit; limit > 0 && s.size+excess > limit {
		return errSpillLimit
	}
	for _, part := range r.cursor.front(nil, int(excess)) {
		if err := s.write(part); err != nil {
			return fmt.Errorf("cannot keep the changes during its full sync: %w", err)
		}
		r.cursor.advance(len(part))
	}
	return nil
}

// A spool is a queue of bytes in temporary files.
type spool struct {
	dir      string
	segments []*tempFile
	read     int64 // of the first
	size     int64
	piece    []byte
}

func (s *spool) write(b []byte) error {
	if last := len(s.segments) - 1; last < 0 || s.segments[last].size >= segmentSize {
		file, err := newTempFile(s.dir)
		if err != nil {
			return err
		}
		s.segments = append(s.segments, file)
	}
	n, err := s.segments[len(s.segments)-1].Write(b)
	s.size += int64(n)
	return err
}

// next takes the first bytes of a spool that has some. They are valid until the next call.
func (s *spool) next() ([]byte, error) {
	if s.piece == nil {
		s.piece = make([]byte, pieceSize)
	}
	first := s.segments[0]
	piece := s.piece[:min(pieceSize, first.size-s.read)]
	if _, err := first.file.ReadAt(piece, s.read); err != nil {
		return nil, err
	}
	s.size -= int64(len(piece))
	if s.read += int64(len(piece)); s.read == first.size {
		first.discard()
		s.segments, s.read = s.segments[1:], 0
	}
	return piece, nil
}

func (s *spool) close() {
	for _, file := range s.segments {
		file.discard()
	}
}

// A tempFile is written from its start, and leaves nothing behind.
type tempFile struct {
	file  *os.File
	size  int64
	named bool
}

func newTempFile(dir string) (*tempFile, error) {
	file, err := os.CreateTemp(dir, "temp-sync-*")
	if err != nil {
		return nil, err
	}
	// Where an open file can lose its name, not even a crash leaves it behind.
	return &tempFile{file: file, named: os.Remove(file.Name()) != nil}, nil
}

func (f *tempFile) Write(b []byte) (int, error) {
	n, err := f.file.Write(b)
	f.size += int64(n)
	return n, err
}

func (f *tempFile) discard() {
	_ = f.file.Close() // nothing depends on it any more
	if f.named {
		_ = os.Remove(f.file.Name())
	}
}
