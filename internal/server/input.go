package server

import (
	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	// maxRead bounds one read, so that other connections get their turn.
	maxRead = 320 << 10
	// A buffer that a request has filled grows towards the declared length, within these factors.
	minGrowth, maxGrowth = 2, 8
	// argCost is the memory that a parsed argument takes beyond its bytes.
	argCost = 64
)

// input holds what a client has sent and has not been run yet. Requests are
// parsed in place, in one piece of memory. What arrives while that is in use waits in a backlog.
type input struct {
	pool    *buffer.Pool
	current buffer.Chunk
	parsed  int // how much of current has been made into requests
	parser  resp.Parser
	backlog buffer.Queue
	// bulky is set while reads are large. Each costs an acknowledgement, so such a client gets a larger buffer.
	bulky bool
}

func (in *input) unparsed() []byte { return in.current.Bytes[in.parsed:] }

// size returns the memory that the waiting input needs.
func (in *input) size() int {
	return len(in.unparsed()) + in.backlog.Len() + in.parser.Arrived()*argCost
}

func (in *input) isFull() bool { return len(in.current.Bytes) > 0 && len(in.current.Space()) == 0 }

func (in *input) usesBacklog() bool { return in.backlog.Len() > 0 || in.isFull() }

func (in *input) readSize() int {
	if in.bulky {
		return maxRead
	}
	return buffer.ChunkSize
}

func (in *input) space() []byte {
	if in.usesBacklog() {
		if len(in.backlog.Space()) == 0 {
			in.backlog.Extend()
		}
		return in.backlog.Space()
	}
	if in.current.Bytes == nil {
		in.current = in.pool.Get(in.readSize())
	}
	space := in.current.Space()
	return space[:min(len(space), maxRead)]
}

// commit takes the first n bytes of the last space.
func (in *input) commit(n int) {
	if n > 0 {
		in.bulky = n >= buffer.ChunkSize/2
	}
	if in.usesBacklog() {
		in.backlog.Commit(n)
	} else {
		in.current.Commit(n)
	}
}

// compact drops what was parsed, to which no request may still refer. What is left is at most one unfinished request.
func (in *input) compact() {
	rest := in.unparsed()
	switch {
	case len(rest) == 0:
		in.pool.Put(&in.current)
	case in.parsed == 0:
	case cap(in.current.Bytes) != in.readSize():
		in.move(max(2*len(rest), in.readSize()))
	default:
		in.current.Bytes = append(in.current.Bytes[:0], rest...)
	}
	in.parsed = 0
}

// grow makes room for more of a request that fills its buffer. Memory follows the bytes that have come, not the promise.
func (in *input) grow() {
	size := len(in.current.Bytes)
	in.move(min(max(in.parser.Needs()+buffer.ChunkSize, minGrowth*size), maxGrowth*size))
}

func (in *input) move(capacity int) {
	chunk := in.pool.Get(capacity)
	chunk.Bytes = append(chunk.Bytes, in.unparsed()...)
	in.pool.Put(&in.current)
	in.current, in.parsed = chunk, 0
}

// drawBacklog moves the oldest of the backlog to where it can be parsed, and returns how much.
func (in *input) drawBacklog() int {
	if in.current.Bytes == nil {
		in.current = in.pool.Get(buffer.ChunkSize)
	}
	before := len(in.current.Bytes)
	var parts [4][]byte
	for _, part := range in.backlog.Front(parts[:0], min(len(in.current.Space()), buffer.ChunkSize)) {
		in.current.Bytes = append(in.current.Bytes, part...)
	}
	moved := len(in.current.Bytes) - before
	in.backlog.Discard(moved)
	return moved
}

func (in *input) clear() {
	in.pool.Put(&in.current)
	in.parsed, in.parser = 0, resp.Parser{}
	in.backlog.Truncate(0)
}
