package stream

import "math"

// An Entry is one for AppendPage.
type Entry struct {
	ID       ID
	Pairs    [][]byte
	OwnNames bool // whether its names may differ from the page's
}

// AppendPage adds one or more entries, in order and after the history's last, as one page whatever the
// settings say. So the stream is trimmed as it would have been where it came from, and the names
// among shared are stored just once. It reports false if the entries are too long for a page.
func (s Stream) AppendPage(shared [][]byte, entries []Entry) bool {
	size := pageHeaderSize + EntryBytes(shared) + len(shared)*maxStringHeader
	for i := range entries {
		e := &entries[i]
		size += maxEntryHeader + len(e.Pairs)*maxStringHeader
		for at, word := range e.Pairs {
			if e.OwnNames || at%2 == 1 {
				size += len(word)
			}
		}
	}
	if size > math.MaxInt32 {
		return false
	}
	s.cell.Spend(size)
	r := s.newPage(entries[0].ID, shared, size)
	p := s.page(r)
	for i := range entries {
		s.put(&p, entries[i].ID, entries[i].Pairs, entries[i].OwnNames)
	}
	s.resize(r, p.filled())
	return true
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
