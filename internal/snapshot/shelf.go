package snapshot

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/value"
)

const (
	segmentSize = 256 << 10
	// maxResident is how many segments stay in memory. There are more only while the disk lags behind the writers.
	maxResident = 16
	// maxLagging is how many there may then be before writers wait for it.
	maxLagging = 128
)

// A shelf is a [keyspace.Shelf]: a log of parcels, each of which is taken once, in any order.
// A goroutine of its own moves the oldest segments to a file, so that nobody who puts waits for the disk.
type shelf struct {
	heap *mem.Heap
	dir  string

	resident atomic.Int64 // segments in memory; it changes under mu

	mu       sync.Mutex
	segments []segment
	end      int64
	oldest   int // no segment before it is in memory
	spilling bool
	spilled  sync.Cond // a segment has been, or the spiller has ended
	spiller  sync.WaitGroup
	file     *os.File
	err      error // once it is set, what is put is dropped

	piece []byte // the taker's
}

// A segment is a stretch of the log. It has the same offset in the file.
type segment struct {
	block   mem.Ref // 0 once it is spilled or all taken
	taken   int
	claimed bool // the spiller is reading the block, and will free it
}

func newShelf(heap *mem.Heap, dir string) *shelf {
	s := &shelf{heap: heap, dir: dir}
	s.spilled.L = &s.mu
	return s
}

func (s *shelf) IsFull() bool { return s.resident.Load() > maxLagging }

func (s *shelf) AwaitRoom() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.IsFull() && s.spilling {
		s.spilled.Wait()
	}
}

func (s *shelf) Put(b []byte) value.Parcel {
	s.mu.Lock()
	defer s.mu.Unlock()
	parcel := value.Parcel{At: s.end, Size: len(b)}
	for len(b) > 0 && s.err == nil {
		if s.end%segmentSize == 0 && !s.grow() {
			break
		}
		n := copy(s.heap.Bytes(s.segments[len(s.segments)-1].block, segmentSize)[s.end%segmentSize:], b)
		b, s.end = b[n:], s.end+int64(n)
	}
	if s.resident.Load() > maxResident && !s.spilling && s.err == nil {
		s.spilling = true
		s.spiller.Go(s.spill)
	}
	return parcel
}

// grow reports whether it could add a segment. A lack of memory must fail the snapshot, and not the writer,
// whose old data would then be missing from it.
func (s *shelf) grow() (grown bool) {
	defer func() {
		if !grown {
			s.err = fmt.Errorf("putting changed keys aside: %v", recover())
		}
	}()
	s.segments = append(s.segments, segment{block: s.heap.AllocPages(segmentSize)})
	s.heap.Excuse(segmentSize)
	s.resident.Add(1)
	return true
}

func (s *shelf) spill() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; s.resident.Load() > maxResident && s.err == nil; s.oldest++ {
		i, file := s.oldest, s.file
		block := s.segments[i].block
		if block == 0 {
			continue
		}
		s.segments[i].claimed = true
		s.mu.Unlock()
		file, err := s.store(file, s.heap.Bytes(block, segmentSize), int64(i)*segmentSize)
		s.mu.Lock()
		if s.file = file; err != nil {
			s.err = fmt.Errorf("putting changed keys aside: %w", err)
		}
		s.free(&s.segments[i])
		s.spilled.Broadcast()
	}
	s.spilling = false
	s.spilled.Broadcast()
}

// store writes to the file, which it makes if there is none.
func (s *shelf) store(file *os.File, b []byte, at int64) (_ *os.File, err error) {
	if file == nil {
		if file, err = os.CreateTemp(s.dir, "temp-spill-*"); err != nil {
			return nil, err
		}
		// Where an open file can lose its name, not even a crash leaves it behind. Elsewhere close removes it.
		_ = os.Remove(file.Name())
	}
	_, err = file.WriteAt(b, at)
	return file, err
}

func (s *shelf) free(seg *segment) {
	if seg.block != 0 {
		s.heap.FreePages(seg.block, segmentSize)
		s.heap.Excuse(-segmentSize)
		seg.block = 0
		s.resident.Add(-1)
	}
}

// take sends a parcel on. One goroutine at a time may call it.
func (s *shelf) take(p value.Parcel, to io.Writer) error {
	if s.piece == nil {
		s.piece = make([]byte, pieceSize)
	}
	for at, end := p.At, p.At+int64(p.Size); at < end; {
		piece := s.piece[:min(end-at, pieceSize, segmentSize-at%segmentSize)]
		file, err := s.takeResident(piece, at)
		if file != nil {
			_, err = file.ReadAt(piece, at)
		}
		if err == nil {
			_, err = to.Write(piece)
		}
		if err != nil {
			return err
		}
		at += int64(len(piece))
	}
	return nil
}

// takeResident fills a piece of one segment, or returns the file if that is where it is.
func (s *shelf) takeResident(piece []byte, at int64) (*os.File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		return nil, s.err
	}
	seg := &s.segments[at/segmentSize]
	if seg.block == 0 {
		return s.file, nil
	}
	copy(piece, s.heap.Bytes(seg.block, segmentSize)[at%segmentSize:])
	if seg.taken += len(piece); seg.taken == segmentSize && !seg.claimed {
		s.free(seg)
	}
	return nil, nil //nolint:nilnil // the piece is filled
}

func (s *shelf) failure() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// close comes after the last Put. It may be repeated.
func (s *shelf) close() {
	s.mu.Lock()
	s.err = errors.New("the snapshot has ended")
	s.mu.Unlock()
	s.spiller.Wait()
	for i := range s.segments {
		s.free(&s.segments[i])
	}
	if s.file != nil {
		// Nothing in the file is needed any more, so a failure here loses nothing.
		_, _ = s.file.Close(), os.Remove(s.file.Name())
		s.file = nil
	}
}
