package snapshot

import (
	"bufio"
	"context"
	"io"
	"slices"
	"time"

	"github.com/sorrel-db/sorrel/internal/pace"
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/rdb/lzf"
	"github.com/sorrel-db/sorrel/internal/value"
)

const (
	// bufferSize is small, since each snapshot leaves its buffer to a collector that seldom runs.
	bufferSize = 64 << 10
	// pieceSize is how much of a long string is handled between pauses.
	pieceSize = 64 << 10
)

// A sink is a [keyspace.Sink] that buffers, sums and counts a file's bytes.
type sink struct {
	ctx      context.Context //nolint:containedctx // it lives for one call of WriteTo
	snapshot *Snapshot
	file     summer
	buffer   *bufio.Writer
	err      error
	pacer    pace.Pacer

	lzf   lzf.Compressor
	piece []byte
}

// A summer is the far side of the buffer.
type summer struct {
	to       io.Writer
	snapshot *Snapshot
	sum      rdb.Checksum
}

func (s *summer) Write(b []byte) (int, error) {
	if s.snapshot.opts.Checksum {
		s.sum = s.sum.Update(b)
	}
	n, err := s.to.Write(b)
	s.snapshot.bytes.Add(int64(n))
	return n, err
}

func newSink(ctx context.Context, snapshot *Snapshot, w io.Writer) *sink {
	s := &sink{ctx: ctx, snapshot: snapshot, file: summer{to: w, snapshot: snapshot}}
	s.pacer.Urgent = !snapshot.opts.Slots.Empty() // the journal piles up for their new owner meanwhile
	s.buffer = bufio.NewWriterSize(&s.file, bufferSize)
	return s
}

// put leaves an error to the next pause.
func (s *sink) put(b []byte) {
	if s.err == nil {
		_, s.err = s.buffer.Write(b)
	}
}

// pause reports why the snapshot must stop, if it must. It lets an event loop that waits for a processor
// or a core go first. Otherwise the system would take the core away during a step, while a lock is held.
func (s *sink) pause() error {
	s.pacer.Yield()
	if s.err == nil {
		s.err = s.ctx.Err()
	}
	if s.err == nil {
		s.err = s.snapshot.shelf.failure()
	}
	return s.err
}

// count notes that keys have been written.
func (s *sink) count(keys int) {
	s.snapshot.keys.Add(int64(keys))
	if delay := time.Duration(keys) * s.snapshot.opts.KeyDelay; delay > 0 {
		select {
		case <-time.After(delay):
		case <-s.ctx.Done():
		}
	}
}

func (s *sink) Write(b []byte, keys int, then value.Parcel) error {
	s.put(b)
	if then.Size > 0 && s.err == nil {
		s.err = s.snapshot.shelf.take(then, s.buffer)
	}
	s.count(keys)
	return s.pause()
}

// WriteString needs no memory for the whole of a string. Pieces that are compressed
// one by one make a single stream, but its length comes first, so that takes two passes.
func (s *sink) WriteString(text []byte) error {
	head, encode := rdb.AppendLength(nil, uint64(len(text))), func(piece []byte) []byte { return piece }
	if size, pays := s.compressedSize(text); pays {
		head, encode = rdb.AppendCompressedHead(nil, size, len(text)), s.compress
	}
	s.put(head)
	for piece := range slices.Chunk(text, pieceSize) {
		if s.put(encode(piece)); s.pause() != nil {
			return s.err
		}
	}
	s.count(1)
	return nil
}

func (s *sink) compressedSize(text []byte) (size int, pays bool) {
	if !s.snapshot.opts.Compress {
		return 0, false
	}
	for piece := range slices.Chunk(text, pieceSize) {
		if size += len(s.compress(piece)); s.pause() != nil {
			return 0, false
		}
	}
	return size, size < len(text)
}

func (s *sink) compress(piece []byte) []byte {
	s.piece = s.lzf.Append(s.piece[:0], piece)
	return s.piece
}

func (s *sink) end() error {
	if err := s.pause(); err != nil {
		return err
	}
	if err := s.buffer.Flush(); err != nil {
		return err
	}
	end := rdb.AppendEnd(nil, s.file.sum)
	if !s.snapshot.opts.Checksum {
		clear(end[1:]) // readers take a sum of zero for none
	}
	_, err := s.file.Write(end)
	return err
}
