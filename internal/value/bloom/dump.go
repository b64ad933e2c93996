package bloom

import (
	"bytes"
	"errors"

	"github.com/sorrel-db/sorrel/internal/value"
)

// Why a part of a dump cannot be loaded.
var (
	ErrMalformed = errors.New("not a filter's header")
	ErrObsolete  = errors.New("the filter has 32-bit hashes or rounded sizes")
	ErrOffset    = errors.New("the chunk starts outside the filter")
	ErrOverrun   = errors.New("the chunk runs past its layer")
)

const (
	// maxHashes is what the smallest error rate that a float64 can hold calls for.
	maxHashes = 1075
	// maxCapacity is more than any real layer's, and keeps the sums over all layers in range.
	maxCapacity = 1 << 48
)

// Header returns the first part of a dump. It is borrowed from the filter.
func (f *Filter) Header() []byte { return f.header }

// Chunk returns some of the filter's bits from a byte offset on, or nil if that
// is outside them. They are of one layer and one page, and may be borrowed.
func (f *Filter) Chunk(at int) []byte {
	length := min(f.restOfLayer(at), pageSize-at%pageSize)
	if length == 0 {
		return nil
	}
	if stored := f.bits.from(at); stored != nil {
		return stored[:length]
	}
	return make([]byte, length)
}

// restOfLayer returns how many bytes there are from an offset to the end of its layer, or 0 if it is in none.
func (f *Filter) restOfLayer(at int) int {
	for i, end := 0, 0; at >= 0 && i < f.header.layers(); i++ {
		if end += f.header.layer(i).bytes(); at < end {
			return end - at
		}
	}
	return 0
}

// LoadHeader makes an empty cell hold the filter that a header describes, with all of its bits zero.
func LoadHeader(c *value.Cell, data []byte) error {
	err := header(data).check()
	if err == nil {
		reshape(c, data)
	}
	return err
}

// LoadChunk overwrites bits of one layer, from a byte offset on.
func (f *Filter) LoadChunk(at int, chunk []byte) error {
	switch rest := f.restOfLayer(at); {
	case rest == 0:
		return ErrOffset
	case len(chunk) > rest:
		return ErrOverrun
	}
	for len(chunk) > 0 {
		part := chunk[:min(len(chunk), pageSize-at%pageSize)]
		if f.bits.from(at) != nil || bytes.Count(part, []byte{0}) < len(part) {
			copy(f.writable(at), part)
			f.cell.Changed = true
		}
		at, chunk = at+len(part), chunk[len(part):]
	}
	return nil
}

// check assumes nothing of a header.
func (h header) check() error {
	switch {
	case len(h) < headerSize+layerSize || len(h) != h.size() || h.options()&^knownOptions != 0:
		return ErrMalformed
	case h.options()&^doesNotScale != usualOptions:
		return ErrObsolete
	case h.scales() && h.expansion() == 0, !h.scales() && h.layers() > 1:
		return ErrMalformed
	case h.layers() > MaxLayers:
		return ErrTooLarge
	}
	items, size := uint64(0), 0
	for i := range h.layers() {
		l := h.layer(i)
		if !l.isSound() {
			return ErrMalformed
		}
		if size += l.bytes(); size > MaxBytes {
			return ErrTooLarge
		}
		items += l.items()
	}
	if items != h.items() {
		return ErrMalformed
	}
	return nil
}

func (l *layer) isSound() bool {
	return l.bits() > 0 && l.bits()%64 == 0 && l.bytes() == int(l.bits()/8) && l[log2BitsAt] == 0 &&
		l.errorRate() > 0 && l.errorRate() < 1 &&
		l.hashes() > 0 && l.hashes() <= maxHashes && float64(l.hashes()) == hashesFor(l.bitsPerItem()) &&
		l.capacity() > 0 && l.capacity() <= maxCapacity && l.items() <= l.capacity()
}
