package bloom

import (
	"encoding/binary"
	"math"
)

// A header is the first chunk of a dump: these fields, little-endian, and then a record for each layer.
type header []byte

const (
	totalItemsAt = 0  // uint64
	layersAt     = 8  // uint32
	optionsAt    = 12 // uint32
	expansionAt  = 16 // uint32
	headerSize   = 20
)

// The options.
const (
	exactSizes   = 1 << iota // layers are not rounded up to a power of two
	sizedByBits              // a capacity is the logarithm of a number of bits
	wideHashes               // hashes have 64 bits
	doesNotScale             // there is one layer only

	usualOptions = exactSizes | wideHashes
	knownOptions = usualOptions | sizedByBits | doesNotScale
)

// A layer is the record of one in a header.
type layer [layerSize]byte

const (
	bytesAt       = 0  // uint64
	bitsAt        = 8  // uint64
	itemsAt       = 16 // uint64
	errorRateAt   = 24 // float64
	bitsPerItemAt = 32 // float64
	hashesAt      = 40 // uint32
	capacityAt    = 44 // uint64
	log2BitsAt    = 52 // uint8, and 0 with exactSizes
	layerSize     = 53
)

func get32(b []byte, at int) uint32    { return binary.LittleEndian.Uint32(b[at:]) }
func get64(b []byte, at int) uint64    { return binary.LittleEndian.Uint64(b[at:]) }
func put32(b []byte, at int, n uint32) { binary.LittleEndian.PutUint32(b[at:], n) }
func put64(b []byte, at int, n uint64) { binary.LittleEndian.PutUint64(b[at:], n) }

// newHeader returns a header of no layers, at the start of a buffer of zeros.
func newHeader(buf []byte, p Params) header {
	h := buf[:headerSize]
	options := uint32(usualOptions)
	if !p.Scales {
		options |= doesNotScale
	}
	put32(h, optionsAt, options)
	put32(h, expansionAt, p.Expansion)
	return h
}

func (h header) items() uint64      { return get64(h, totalItemsAt) }
func (h header) layers() int        { return int(get32(h, layersAt)) }
func (h header) options() uint32    { return get32(h, optionsAt) }
func (h header) expansion() uint32  { return get32(h, expansionAt) }
func (h header) scales() bool       { return h.options()&doesNotScale == 0 }
func (h header) size() int          { return headerSize + h.layers()*layerSize }
func (h header) layer(i int) *layer { return (*layer)(h[headerSize+i*layerSize:]) }
func (h header) top() *layer        { return h.layer(h.layers() - 1) }

// bytes returns the size of all the layers' bits.
func (h header) bytes() (total int) {
	for i := range h.layers() {
		total += h.layer(i).bytes()
	}
	return total
}

// with appends a layer.
func (h header) with(l *layer) header {
	put32(h, layersAt, uint32(h.layers()+1))
	return append(h, l[:]...)
}

func (h header) countItem() {
	top := h.top()
	put64(top[:], itemsAt, top.items()+1)
	put64(h, totalItemsAt, h.items()+1)
}

func (l *layer) bytes() int           { return int(get64(l[:], bytesAt)) }
func (l *layer) bits() uint64         { return get64(l[:], bitsAt) }
func (l *layer) items() uint64        { return get64(l[:], itemsAt) }
func (l *layer) errorRate() float64   { return math.Float64frombits(get64(l[:], errorRateAt)) }
func (l *layer) bitsPerItem() float64 { return math.Float64frombits(get64(l[:], bitsPerItemAt)) }
func (l *layer) hashes() int          { return int(get32(l[:], hashesAt)) }
func (l *layer) capacity() uint64     { return get64(l[:], capacityAt) }

func (l *layer) setWords(n uint64) {
	put64(l[:], bytesAt, 8*n)
	put64(l[:], bitsAt, 64*n)
}
