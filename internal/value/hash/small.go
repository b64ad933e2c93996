package hash

import (
	"encoding/binary"
	"sort"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/packed"
)

// A small hash is a cell's packed bytes:
//
//	header(2) [timed(2) deadline(6)...] name value ...
//
// The deadlines are those of the first fields, and are sorted. They are there
// only if the cell's Due is set, which is then the first of them. Keeping them
// apart lets a search step over names and values alone.
type small struct{ *value.Cell }

const (
	// The header is the number of fields and one flag.
	extended  = 1 << 15 // deadlines have been used on the hash
	maxFields = extended - 1

	headerSize  = 2
	deadlinesAt = headerSize + 2
	// maxGrowth is the most that one field adds to the header and the deadlines.
	maxGrowth = deadlinesAt + deadlineSize

	// freeSearch is the size up to which a search is not worth charging for.
	freeSearch = 256
)

func (s small) header() int { return int(binary.LittleEndian.Uint16(s.Packed)) }

func (s small) setHeader(header int) { binary.LittleEndian.PutUint16(s.Packed, uint16(header)) }

func (s small) len() int {
	if len(s.Packed) == 0 {
		return 0
	}
	return s.header() & maxFields
}

// timed returns how many fields have a deadline.
func (s small) timed() int {
	if s.Due == NoDeadline {
		return 0
	}
	return int(binary.LittleEndian.Uint16(s.Packed[headerSize:]))
}

func (s small) deadline(index int) clock.Time {
	if index >= s.timed() {
		return NoDeadline
	}
	return readDeadline(s.Packed[deadlinesAt+index*deadlineSize:])
}

func (s small) pairsAt() int {
	if s.Due == NoDeadline {
		return min(headerSize, len(s.Packed))
	}
	return deadlinesAt + s.timed()*deadlineSize
}

func (s small) pairs() []byte { return s.Packed[s.pairsAt():] }

// visit decodes a run of the hash's pairs.
func (s small) visit(pairs []byte, visit Visitor) {
	for len(pairs) > 0 {
		name, nameSize := packed.Text(pairs, &s.Text)
		text, textSize := packed.Text(pairs[nameSize:], &s.PairedText)
		pairs = pairs[nameSize+textSize:]
		visit(name, text)
	}
}

func pairSize(b []byte) int {
	name := packed.Skip(b)
	return name + packed.Skip(b[name:])
}

// offsetOf returns where the field with an index starts.
func (s small) offsetOf(index int) int {
	at := s.pairsAt()
	for range index {
		at += pairSize(s.Packed[at:])
	}
	return at
}

func (s small) find(f *Field) {
	b := s.Packed
	if len(b) > freeSearch {
		s.Spend(len(b))
	}
	var needle packed.Needle
	needle.Set(f.name)
	f.item.Ref = 0
	for index, at := 0, s.pairsAt(); at < len(b); index++ {
		valueAt := at + packed.Skip(b[at:])
		end := valueAt + packed.Skip(b[valueAt:])
		if needle.Is(b[at:valueAt]) {
			f.Exists, f.Deadline = true, s.deadline(index)
			f.index, f.at, f.end = index, at, end
			f.element, f.text = b[valueAt:end], &s.Text
			return
		}
		at = end
	}
	f.Exists = false
}

// admits reports whether the hash can stay small if a field gets a value.
func (s small) admits(f *Field, text []byte) bool {
	fields := s.len()
	if !f.Exists {
		fields++
	}
	const maxTags = 2 * 5
	return s.holds(fields, max(len(f.name), len(text)), len(s.Packed)+len(f.name)+len(text)+maxTags)
}

// holds reports whether a hash may be small, given its count, its longest name or value and its size.
func (s small) holds(fields, longest, size int) bool {
	return fields <= min(s.Limits.HashEntries, maxFields) && int64(longest) <= s.Limits.HashValue && size+maxGrowth <= value.MaxPacked
}

func (s small) replaceValue(f *Field, text []byte) {
	packed.Put(s.Splice(f.end-len(f.element), len(f.element), packed.Size(text)), text)
}

func (s small) set(f *Field, text []byte, at clock.Time) {
	switch {
	case f.Exists && f.Deadline == NoDeadline && at == NoDeadline:
		s.replaceValue(f, text)
		return
	case f.Exists:
		s.cut(f.index, 1, f.at, f.end)
	case len(s.Packed) == 0:
		clear(s.Splice(0, 0, headerSize))
	}
	pair := s.insert(packed.Size(f.name)+packed.Size(text), at)
	packed.Put(pair[packed.Put(pair, f.name):], text)
}

func (s small) setDeadline(f *Field, at clock.Time) {
	var room [160]byte // enough for any pair within the default limits
	pair := append(room[:0], s.Packed[f.at:f.end]...)
	s.cut(f.index, 1, f.at, f.end)
	copy(s.insert(len(pair), at), pair)
}

// insert makes room for a field: before the others with its deadline, or last if it has none.
func (s small) insert(size int, at clock.Time) []byte {
	s.setHeader(s.header() + 1)
	if at == NoDeadline {
		return s.Splice(len(s.Packed), 0, size)
	}
	timed := s.timed()
	index := sort.Search(timed, func(i int) bool { return s.deadline(i) >= at })
	if timed == 0 {
		s.setHeader(s.header() | extended)
		s.Splice(headerSize, 0, deadlinesAt-headerSize)
	}
	putDeadline(s.Splice(deadlinesAt+index*deadlineSize, 0, deadlineSize), at)
	s.setTimed(timed + 1)
	return s.Splice(s.offsetOf(index), 0, size)
}

// cut takes out n fields from an index on, which lie between two offsets. If n > 1, all have deadlines.
func (s small) cut(index, n, at, end int) {
	s.Splice(at, end-at, 0)
	s.setHeader(s.header() - n)
	if timed := s.timed(); index < timed {
		s.Splice(deadlinesAt+index*deadlineSize, n*deadlineSize, 0)
		s.setTimed(timed - n)
	}
}

// setTimed brings the count and Due up to date with the deadlines.
func (s small) setTimed(timed int) {
	if timed == 0 {
		s.Splice(headerSize, deadlinesAt-headerSize, 0)
		s.Due = NoDeadline
		return
	}
	binary.LittleEndian.PutUint16(s.Packed[headerSize:], uint16(timed))
	s.Due = readDeadline(s.Packed[deadlinesAt:])
}

func (s small) remove(f *Field) {
	s.cut(f.index, 1, f.at, f.end)
	s.dropIfEmpty()
}

func (s small) dropIfEmpty() {
	if s.len() == 0 {
		s.Packed = s.Packed[:0]
	}
}

func (s small) expire(now clock.Time, limit int, expired func(name []byte)) {
	due := sort.Search(min(s.timed(), limit), func(i int) bool { return s.deadline(i) >= now })
	end := s.pairsAt()
	for range due {
		name, _ := packed.Text(s.Packed[end:], &s.Text)
		expired(name)
		end += pairSize(s.Packed[end:])
	}
	s.Spend(len(s.Packed))
	s.cut(0, due, s.pairsAt(), end)
	s.dropIfEmpty()
}
