package stream

import (
	"encoding/binary"

	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/value/packed"
)

// A page is one block:
//
//	header | the first entry's field names | entries | free space | their offsets, last first
//
// An entry is a tag byte, its sequence number unless the tag has room for it, its
// time less the page's, and then its values. One whose names are not the page's
// has a count there, and then names and values. The offsets allow a binary search
// and a walk in either direction. A deleted entry is only marked.
type page struct {
	*pageHeader
	block []byte
	base  ID
}

type pageHeader struct {
	size, used uint32 // of the block, and of all before the free space
	count      uint32 // deleted entries included
	live       uint32
	head       uint32 // entries before it are deleted
	fields     uint32
	listpack   uint32 // the bytes of Redis's node, but for its two counters
	offsetSize uint32 // 2, or 4 if the page may be too long for that
}

const (
	pageHeaderSize = 32
	usualPage      = 4 << 10

	deletedBit  = 1 << 0
	ownNamesBit = 1 << 1
	seqShift    = 2
	longSeq     = 0xFF >> seqShift

	// maxEntryHeader bounds an entry's offset and what comes before its strings.
	maxEntryHeader = 4 + 1 + 3*binary.MaxVarintLen64
	// maxStringHeader bounds what packing adds to a string.
	maxStringHeader = 5
)

func (s Stream) page(r record) page {
	h := mem.At[pageHeader](s.cell.Heap, r.link())
	return page{h, s.cell.Heap.Bytes(r.link(), int(h.size)), r.id()}
}

// loadPage is page for one who will read all of it, and would otherwise wait for one line after another.
func (s Stream) loadPage(r record) page {
	p := s.page(r)
	s.cell.Heap.PrefetchBlock(r.link(), min(len(p.block), usualPage))
	return p
}

// filled returns the size of the page without its free space.
func (p *page) filled() int { return int(p.used) + int(p.count*p.offsetSize) }

func (p *page) slot(i int) []byte { return p.block[len(p.block)-(i+1)*int(p.offsetSize):] }

// entry returns the bytes from an entry's tag on.
func (p *page) entry(i int) []byte {
	if p.offsetSize == 2 {
		return p.block[binary.LittleEndian.Uint16(p.slot(i)):]
	}
	return p.block[binary.LittleEndian.Uint32(p.slot(i)):]
}

func (p *page) isLive(i int) bool { return p.entry(i)[0]&deletedBit == 0 }

func (p *page) id(i int) ID {
	id, _ := p.decodeID(p.entry(i))
	return id
}

// lastID returns the ID of the last entry, deleted or not.
func (p *page) lastID() ID { return p.id(int(p.count) - 1) }

func (p *page) decodeID(entry []byte) (id ID, rest []byte) {
	seq, rest := uint64(entry[0]>>seqShift), entry[1:]
	if seq == longSeq {
		seq, rest = uvarint(rest)
	}
	ms, rest := uvarint(rest)
	if ms == 0 {
		seq += p.base.Seq
	}
	return ID{p.base.Ms + ms, seq}, rest
}

func uvarint(b []byte) (n uint64, rest []byte) {
	for i := 0; ; i++ { // binary.Uvarint's checks cost more than the rest, and a page needs none
		if n |= uint64(b[i]&0x7F) << (7 * i & 63); b[i] < 0x80 {
			return n, b[i+1:]
		}
	}
}

// search returns the index of the first entry from the head on that is not before an ID, and whether it has that ID.
func (p *page) search(id ID) (int, bool) {
	low, high := int(p.head), int(p.count)
	for middle := low; low < high; middle = (low + high) >> 1 {
		switch found := p.id(middle); {
		case found == id:
			return middle, true
		case found.Less(id):
			low = middle + 1
		default:
			high = middle
		}
	}
	return low, false
}

// hasNames reports whether the field names among pairs are the page's.
func (p *page) hasNames(pairs [][]byte) bool {
	if len(pairs) != 2*int(p.fields) {
		return false
	}
	var buf packed.Buffer
	rest := p.block[pageHeaderSize:]
	for i := 0; i < len(pairs); i += 2 {
		name, size := packed.Text(rest, &buf)
		if string(name) != string(pairs[i]) {
			return false
		}
		rest = rest[size:]
	}
	return true
}

// putNames starts an empty page with the field names among pairs.
func (p *page) putNames(pairs [][]byte) {
	p.fields = uint32(len(pairs) / 2)
	for i := 0; i < len(pairs); i += 2 {
		p.used += uint32(packed.Put(p.block[p.used:], pairs[i]))
	}
}

// put appends an entry, for which there is room.
func (p *page) put(id ID, pairs [][]byte, ownNames bool) {
	if slot := p.slot(int(p.count)); p.offsetSize == 2 {
		binary.LittleEndian.PutUint16(slot, uint16(p.used))
	} else {
		binary.LittleEndian.PutUint32(slot, p.used)
	}
	ms, seq := id.Ms-p.base.Ms, id.Seq
	if ms == 0 {
		seq -= p.base.Seq
	}
	b := p.block[:p.used]
	b = append(b, byte(min(seq, longSeq))<<seqShift)
	if seq >= longSeq {
		b = binary.AppendUvarint(b, seq)
	}
	b = binary.AppendUvarint(b, ms)
	first, step := 1, 2
	if ownNames {
		b[p.used] |= ownNamesBit
		b, first, step = binary.AppendUvarint(b, uint64(len(pairs)/2)), 0, 1
	}
	end := len(b)
	for i := first; i < len(pairs); i += step {
		end += packed.Put(p.block[end:], pairs[i])
	}
	p.used = uint32(end)
	p.count++
	p.live++
}

// unput takes back the last entry, which is deleted, from a page that has a live one.
func (p *page) unput() {
	p.count--
	p.used = uint32(len(p.block) - len(p.entry(int(p.count))))
}

// erase marks a live entry as deleted.
func (p *page) erase(i int) {
	p.entry(i)[0] |= deletedBit
	p.live--
	for p.head < p.count && !p.isLive(int(p.head)) {
		p.head++
	}
}

// pageSize rounds a size up to all of its block, which is aligned for the header.
func pageSize(size int) int { return mem.BlockSize((size + wordSize - 1) &^ (wordSize - 1)) }

// resize moves the page of a record to a block of another size.
func (s Stream) resize(r record, size int) page {
	old := s.page(r)
	if size = pageSize(size); size == len(old.block) {
		return old
	}
	s.keep(r)
	s.cell.Spend(old.filled())
	ref := s.alloc(size)
	block, offsets := s.cell.Heap.Bytes(ref, size), int(old.count*old.offsetSize)
	copy(block, old.block[:old.used])
	copy(block[size-offsets:], old.block[len(old.block)-offsets:])
	mem.At[pageHeader](s.cell.Heap, ref).size = uint32(size)
	s.free(r.link(), len(old.block))
	r.setLink(ref)
	return s.page(r)
}

func (s Stream) dropPage(r record) {
	s.keep(r)
	p := s.page(r)
	s.root.len -= int64(p.live)
	s.free(r.link(), len(p.block))
	s.root.pages.remove(s, key{id: p.base})
}
