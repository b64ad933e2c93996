package stream

import "github.com/sorrel-db/sorrel/internal/value/packed"

// A Reader goes through a range of entries, which may not change meanwhile.
type Reader struct {
	// The ID of the entry that Next found, and its number of fields.
	ID     ID
	Fields int

	s         Stream
	page      page // has no header once the range has ended
	at, step  int
	low, high ID

	shared, own []byte // the rest of the page's names, if the entry uses them, and of its own strings
	name, value packed.Buffer
}

// Forward starts at the first entry of a range, which includes its ends.
func (r *Reader) Forward(s Stream, low, high ID) {
	r.s, r.low, r.high, r.step = s, low, high, +1
	if rec := s.root.pages.floor(s, key{id: low}); rec != nil {
		r.page = s.page(rec)
		r.at, _ = r.page.search(low)
	} else {
		r.enter(s.root.pages.first(s))
	}
}

// Backward starts at the last entry of a range, which includes its ends.
func (r *Reader) Backward(s Stream, low, high ID) {
	r.s, r.low, r.high, r.step = s, low, high, -1
	if r.enter(s.root.pages.floor(s, key{id: high})); r.page.pageHeader == nil || !high.Less(r.page.id(r.at)) {
		return
	}
	var found bool
	if r.at, found = r.page.search(high); !found {
		r.at--
	}
}

// Find goes to one entry, and reports whether it is there.
func (r *Reader) Find(s Stream, id ID) bool {
	rec, i := s.locate(id)
	if r.page.pageHeader = nil; rec == nil {
		return false
	}
	p := s.page(rec)
	r.load(&p, p.entry(i))
	return true
}

func (r *Reader) enter(rec record) {
	if rec == nil {
		r.page.pageHeader = nil
		return
	}
	r.page = r.s.page(rec)
	if r.at = int(r.page.head); r.step < 0 {
		r.at = int(r.page.count) - 1
	}
}

// Next goes to the next entry, and reports whether there is one.
func (r *Reader) Next() bool {
	for p := &r.page; p.pageHeader != nil; {
		if r.at < int(p.head) || r.at >= int(p.count) {
			r.turnPage()
			continue
		}
		entry := p.entry(r.at)
		if r.at += r.step; entry[0]&deletedBit == 0 {
			r.load(p, entry)
			return !r.ID.Less(r.low) && !r.high.Less(r.ID)
		}
	}
	return false
}

func (r *Reader) turnPage() {
	r.s.cell.Spend(int(r.page.count))
	if r.step > 0 {
		r.enter(r.s.root.pages.after(r.s, key{id: r.page.base}))
		return
	}
	before, _ := r.page.base.Prev()
	r.enter(r.s.root.pages.floor(r.s, key{id: before}))
}

func (r *Reader) load(p *page, entry []byte) {
	if r.ID, r.own = p.decodeID(entry); entry[0]&ownNamesBit == 0 {
		r.Fields, r.shared = int(p.fields), p.block[pageHeaderSize:]
		return
	}
	fields, own := uvarint(r.own)
	r.Fields, r.shared, r.own = int(fields), nil, own
}

// Field returns the entry's next field, which is valid until the next call.
func (r *Reader) Field() (name, value []byte) {
	var size int
	if r.shared != nil {
		name, size = packed.Text(r.shared, &r.name)
		r.shared = r.shared[size:]
	} else {
		name, size = packed.Text(r.own, &r.name)
		r.own = r.own[size:]
	}
	value, size = packed.Text(r.own, &r.value)
	r.own = r.own[size:]
	return name, value
}
