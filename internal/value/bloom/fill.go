package bloom

import (
	"math"

	"github.com/sorrel-db/sorrel/internal/value"
)

// A Filler makes a filter a layer at a time, out of the fields that RedisBloom saves in a snapshot. It assumes nothing of them.
type Filler struct {
	cell   *value.Cell
	header header
}

// A SavedLayer is all that comes before a layer's count of items.
type SavedLayer struct {
	Capacity, Hashes, Bits, Log2Bits uint64
	ErrorRate, BitsPerItem           float64
	Content                          []byte
}

// NewFiller begins to fill an empty cell.
func NewFiller(c *value.Cell, options, expansion uint64) (*Filler, error) {
	if options|expansion > math.MaxUint32 {
		return nil, ErrMalformed
	}
	h := make(header, headerSize)
	put32(h, optionsAt, uint32(options))
	put32(h, expansionAt, uint32(expansion))
	return &Filler{c, h}, nil
}

// Describe adds a layer of so many bytes and items to the header alone, and returns that as a dump has it. It does not use the cell.
func (f *Filler) Describe(saved *SavedLayer, bytes int, items uint64) []byte {
	var l layer
	put64(l[:], bytesAt, uint64(bytes))
	put64(l[:], bitsAt, saved.Bits)
	put64(l[:], itemsAt, items)
	put64(l[:], errorRateAt, math.Float64bits(saved.ErrorRate))
	put64(l[:], bitsPerItemAt, math.Float64bits(saved.BitsPerItem))
	put32(l[:], hashesAt, uint32(min(saved.Hashes, math.MaxUint32)))
	put64(l[:], capacityAt, saved.Capacity)
	l[log2BitsAt] = byte(min(saved.Log2Bits, math.MaxUint8))

	put64(f.header, totalItemsAt, f.header.items()+items)
	f.header = f.header.with(&l)
	return f.header
}

// AddLayer adds a layer that holds so many items.
func (f *Filler) AddLayer(saved *SavedLayer, items uint64) error {
	start := f.header.bytes()
	f.Describe(saved, len(saved.Content), items)
	f.cell.Spend(len(f.header) + len(saved.Content))
	if err := LoadHeader(f.cell, f.header); err != nil {
		return err
	}
	filter := Open(f.cell)
	return filter.LoadChunk(start, saved.Content)
}

// Finish checks the layers against the filter's own count of items.
func (f *Filler) Finish(items uint64) error {
	if f.header.layers() == 0 || items != f.header.items() {
		return ErrMalformed
	}
	return nil
}
