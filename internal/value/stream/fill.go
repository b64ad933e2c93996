package stream

import (
	"errors"
	"math"

	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/value"
)

// ErrDisorder means that IDs do not rise.
var ErrDisorder = errors.New("a stream's IDs are out of order")

var errLongNode = errors.New("a stream's node is past the limit of 2 GB")

// AppendNode adds the entries of one of Redis's nodes as one page, whatever the settings say. So the stream is trimmed as it would
// have been where it came from, and shared names are stored just once. After an error, here or in the node, the stream is fit only to be freed.
func (s Stream) AppendNode(n *rdb.StreamNode) error {
	const costPerByte = value.ElementCost / 8
	if s.cell.Spend(n.Size * costPerByte); !n.Next() {
		return nil
	}
	first, last := ID{n.Ms, n.Seq}, s.root.history.LastID
	size := pageHeaderSize + max(n.Size, roomFor(n.Shared, 0, 2)) // a page is shorter than its listpack, unless that has many numbers
	switch {
	case !last.Less(first):
		return ErrDisorder
	case size > math.MaxInt32:
		return errLongNode
	}
	r := s.newPage(first, n.Shared, size)
	p := s.page(r)
	for more := true; more; more = n.Next() {
		id, pairs := ID{n.Ms, n.Seq}, n.Pairs()
		if !last.Less(id) {
			return ErrDisorder
		}
		room := roomFor(pairs, 1, 2)
		if n.OwnNames {
			room = roomFor(pairs, 0, 1)
		}
		if need := p.filled() + room; need > math.MaxInt32 {
			return errLongNode
		} else if need > len(p.block) {
			p = s.resize(r, need+p.filled()/4)
		}
		p.put(id, pairs, n.OwnNames)
		last = id
	}
	p.listpack = uint32(n.Size - p.counterBytes())
	s.noteAdded(first, last, int64(p.live))
	s.resize(r, p.filled())
	return nil
}

// roomFor bounds the bytes of an entry that stores some of its strings, from a first in steps.
func roomFor(pairs [][]byte, first, step int) int {
	room := maxEntryHeader
	for i := first; i < len(pairs); i += step {
		room += maxStringHeader + len(pairs[i])
	}
	return room
}

// SetCounts replaces the totals of idempotent adds. That of adds cannot fall, since it numbers the messages.
func (s Stream) SetCounts(c Counts) {
	m := &s.root.memory
	m.counts = Counts{max(c.Added, m.counts.Added), c.Duplicates}
}

// ReadAt returns the Read of a group that has got to an ID, as far as the history tells.
func (s Stream) ReadAt(id ID) int64 {
	if h := s.root.history; h.Added == 0 || s.root.len == 0 && !h.LastID.Less(id) {
		return h.Added
	}
	return s.ordinal(id)
}
