package stream

import (
	"math"

	"github.com/sorrel-db/sorrel/internal/mem"
)

const (
	// MaxEntryBytes bounds the names and values of an entry together.
	MaxEntryBytes = 1 << 30
	// maxNodeBytes ends a page whatever the settings say.
	maxNodeBytes = 1 << 20
)

// EntryBytes returns the length of an entry's names and values together.
func EntryBytes(pairs [][]byte) int {
	size := 0
	for _, word := range pairs {
		size += len(word)
	}
	return size
}

// Append adds an entry of names and values, whose ID is after the history's last.
func (s Stream) Append(id ID, pairs [][]byte) {
	var p page
	r := s.root.pages.last(s)
	if r != nil {
		p = s.page(r)
	}
	bytes := EntryBytes(pairs)
	room := maxEntryHeader + bytes + len(pairs)*maxStringHeader
	if r == nil || s.isFull(&p, bytes) {
		r = s.addPage(r, id, pairs, room)
		p = s.page(r)
	}
	s.keep(r)
	if need := p.filled() + room; need > len(p.block) && p.count > 0 {
		p = s.resize(r, need+p.filled()/4)
	}
	ownNames := !p.hasNames(pairs)
	p.put(id, pairs, ownNames)
	p.listpack += uint32(listpackEntry(p.base, id, pairs, ownNames))
	s.noteAdded(id, id, 1)
}

// noteAdded follows the addition of entries to the last page.
func (s Stream) noteAdded(first, last ID, count int64) {
	if s.root.len == 0 {
		s.root.firstID = first
	}
	s.root.len += count
	s.root.history.LastID = last
	s.root.history.Added += count
	s.cell.Changed = true
}

func (s Stream) nodeBytes() int {
	if limit := s.cell.Limits.StreamNodeBytes; limit > 0 && limit < maxNodeBytes {
		return int(limit)
	}
	return maxNodeBytes
}

// isFull reports whether an entry of so many bytes must start another page.
func (s Stream) isFull(p *page, bytes int) bool {
	entries := s.cell.Limits.StreamNodeEntries
	return p.listpackBytes()+bytes >= s.nodeBytes() ||
		entries > 0 && int(p.count) >= entries ||
		p.offsetSize == 2 && p.used > math.MaxUint16
}

// addPage fits the last page, if there is one, to its entries, and starts another with room for an entry.
func (s Stream) addPage(last record, id ID, pairs [][]byte, room int) record {
	size := pageHeaderSize + room
	if last != nil {
		p := s.page(last)
		filled := p.filled()
		s.resize(last, filled)
		size += min(filled, s.nodeBytes()) // it is likely to grow as long
	}
	return s.newPage(id, pairs, size)
}

// newPage starts a page of some size for entries from an ID on, with the field names among pairs.
func (s Stream) newPage(id ID, pairs [][]byte, size int) record {
	size = pageSize(size)
	ref := s.alloc(size)
	h := mem.At[pageHeader](s.cell.Heap, ref)
	*h = pageHeader{size: uint32(size), used: pageHeaderSize, listpack: uint32(listpackStart(pairs)), offsetSize: 2}
	// A page that is filled from a listpack of some size is under three times as long.
	if size > math.MaxUint16/4 || s.nodeBytes() > math.MaxUint16/2 {
		h.offsetSize = 4
	}
	r := s.root.pages.insert(s, key{id: id})
	r.setLink(ref)
	p := s.page(r)
	p.putNames(pairs)
	return r
}

// locate returns the record of an entry's page and its index there, or nil.
func (s Stream) locate(id ID) (record, int) {
	if r := s.root.pages.floor(s, key{id: id}); r != nil {
		p := s.page(r)
		if id != s.root.firstID { // a search would wait for one entry after another
			s.cell.Heap.PrefetchBlock(r.link(), min(len(p.block), usualPage))
		}
		if i, found := p.search(id); found && p.isLive(i) {
			return r, i
		}
	}
	return nil, 0
}

// Has reports whether there is an entry with an ID.
func (s Stream) Has(id ID) bool {
	r, _ := s.locate(id)
	return r != nil
}

// Delete removes an entry, and reports whether it was there. It stays pending wherever it is.
func (s Stream) Delete(id ID) bool {
	r, i := s.locate(id)
	if r == nil {
		return false
	}
	if p := s.page(r); p.live == 1 {
		s.dropPage(r)
	} else {
		s.keep(r)
		p.erase(i)
		s.root.len--
	}
	if s.root.history.MaxDeleted.Less(id) {
		s.root.history.MaxDeleted = id
	}
	if id == s.root.firstID {
		s.findFirst()
	}
	s.cell.Changed = true
	return true
}

// purgeAfter takes out of the pages the entries after an ID, all of which are
// deleted. Their IDs may be given out again, and a page must stay in order.
func (s Stream) purgeAfter(id ID) {
	for r := s.root.pages.last(s); r != nil; r = s.root.pages.last(s) {
		p := s.page(r)
		if !id.Less(p.lastID()) {
			return
		}
		if s.cell.Spend(int(p.count) * wordSize); p.live == 0 {
			s.dropPage(r)
			continue
		}
		for s.keep(r); id.Less(p.lastID()); {
			p.unput()
		}
	}
}

func (s Stream) findFirst() {
	var r Reader
	if r.Forward(s, ID{}, MaxID()); r.Next() {
		s.root.firstID = r.ID
	} else {
		s.root.firstID = ID{}
	}
}

// TopID returns the ID of the last entry, or the zero ID.
func (s Stream) TopID() ID {
	var r Reader
	if r.Backward(s, ID{}, MaxID()); r.Next() {
		return r.ID
	}
	return ID{}
}
