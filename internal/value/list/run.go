package list

import (
	"math"

	"github.com/sorrel-db/sorrel/internal/value/packed"
)

const (
	// maxRunBytes bounds a run, unless it is a single element.
	maxRunBytes = 8 << 10
	// maxPageElements bounds the search for an element among tagged ones.
	maxPageElements = 256

	maxWidth = math.MaxUint8
	// maxTagBytes is the most that an element of up to maxWidth grows when it is tagged.
	maxTagBytes = 3
)

// A run is elements one after another.
type run struct {
	bytes []byte
	count int
	width int // the length of every element, or 0 if they are tagged
}

// widthFor returns the width of a run that starts with s. Digits are denser with a tag.
func widthFor(s []byte) int {
	if len(s) > maxWidth || packed.Size(s) <= len(s) {
		return 0
	}
	return len(s)
}

// accepts reports whether s can join the run in the form that the run has.
func (r *run) accepts(s []byte) bool { return r.width == 0 || r.width == len(s) }

// sizeOf returns the bytes that s takes in a run that accepts it.
func (r *run) sizeOf(s []byte) int {
	if r.width != 0 {
		return r.width
	}
	return packed.Size(s)
}

// sizeWith returns no less than the run's size once s has joined it.
func (r *run) sizeWith(s []byte) int {
	if r.accepts(s) {
		return len(r.bytes) + r.sizeOf(s)
	}
	return r.taggedSize() + packed.Size(s)
}

// taggedSize returns no less than the run's size with tags.
func (r *run) taggedSize() int {
	if r.width == 0 {
		return len(r.bytes)
	}
	return len(r.bytes) + r.count*maxTagBytes
}

// tagged returns the elements of a run that has a width, with tags. Its taggedSize is within bounds.
func (r *run) tagged(room *[maxRunBytes]byte) []byte {
	size := 0
	for at := 0; at < len(r.bytes); at += r.width {
		size += packed.Put(room[size:], r.bytes[at:at+r.width])
	}
	return room[:size]
}

func (r *run) put(dst, s []byte) {
	if r.width != 0 {
		copy(dst, s)
	} else {
		packed.Put(dst, s)
	}
}

// sizeAt returns the size of the element at an offset.
func (r *run) sizeAt(at int) int {
	if r.width != 0 {
		return r.width
	}
	return packed.Skip(r.bytes[at:])
}

// text returns the element at an offset, and its size.
func (r *run) text(at int, buf *packed.Buffer) (text []byte, size int) {
	if r.width != 0 {
		return r.bytes[at : at+r.width], r.width
	}
	return packed.Text(r.bytes[at:], buf)
}

// skip returns the offset that is n tagged elements after another.
func (r *run) skip(at, n int) int {
	bytes := r.bytes
	for range n {
		at += packed.Skip(bytes[at:])
	}
	return at
}
