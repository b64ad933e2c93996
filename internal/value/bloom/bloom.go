// Package bloom is a scalable Bloom filter with RedisBloom's hashes and bit
// layout, so that each can load the other's dumps.
//
// A filter is a stack of layers. Items go into the top one. When that is full
// another is added, with more capacity and half the error rate, so that the
// rates of all the layers add up to less than the one asked for. A layer at
// rate p takes -1.44·log2(p) bits for each item of capacity, and 53 bytes.
// It gets more bits where those would miss the filter's rate.
//
// A filter is kept as it is dumped: a header, and the layers' bits end to end.
// A small one is just those bytes, packed. In a large one the bits are in pages,
// which are allocated when first written, and are found by their offset for life.
//
// Putting all of an item's bits in one cache line would be quicker, but no dump
// would carry over. In a large layer they are prefetched together instead.
package bloom

import (
	"errors"

	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/murmur"
)

// The limits on one filter.
const (
	MaxBytes  = 4 << 30 // of bits, in all layers
	MaxLayers = 1000
)

// Why a filter cannot be created, or take an item.
var (
	ErrFull     = errors.New("the filter is full and does not scale")
	ErrTooLarge = errors.New("the filter would pass a limit")
)

const (
	hashSeed = 0xc6a4a7935bd1e995
	// tightening is the ratio of a layer's error rate to that of the one below.
	tightening = 0.5
	// minPrefetched is the size of a layer that is unlikely to be in the processor's nearer caches.
	minPrefetched = 256 << 10
)

// Params are what a filter is created with.
type Params struct {
	ErrorRate float64 // above 0, and at most 0.5
	Capacity  uint64  // of the first layer; at least 1
	// Expansion is the ratio of a layer's capacity to that of the one below. It is at least 1 if the filter Scales.
	Expansion uint32
	Scales    bool
}

// A Filter is a view of the filter in a cell.
type Filter struct {
	cell   *value.Cell
	header header
	bits   bitArray
}

// Create makes an empty cell hold a filter of no items.
func Create(c *value.Cell, p Params) error {
	if p.Scales {
		p.ErrorRate *= tightening
	}
	var buf [headerSize + layerSize]byte
	h := newHeader(buf[:], p)
	first, ok := h.planLayer(c.Env, float64(p.Capacity), p.ErrorRate)
	if !ok {
		return ErrTooLarge
	}
	reshape(c, h.with(&first))
	return nil
}

// MayContain reports false only for an item that was never added.
func (f *Filter) MayContain(item []byte) bool { return f.mayContain(hashOf(item)) }

// Add puts in an item, unless the filter may contain it already.
func (f *Filter) Add(item []byte) (added bool, err error) {
	h := hashOf(item)
	if f.mayContain(h) {
		return false, nil
	}
	if top := f.header.top(); top.items() >= top.capacity() {
		if err := f.grow(); err != nil {
			return false, err
		}
	}
	top := f.header.top()
	start := f.bits.size - top.bytes()
	for i := range top.hashes() {
		at, mask := h.bit(i, top)
		f.writable(start + at)[0] |= mask
	}
	f.header.countItem()
	f.cell.Changed = true
	return true, nil
}

func (f *Filter) grow() error {
	if !f.header.scales() {
		return ErrFull
	}
	top := f.header.top()
	capacity := float64(top.capacity()) * float64(f.header.expansion())
	next, ok := f.header.planLayer(f.cell.Env, capacity, top.errorRate()*tightening)
	if !ok || f.header.layers() == MaxLayers || f.bits.size+next.bytes() > MaxBytes {
		return ErrTooLarge
	}
	var buf [headerSize + 16*layerSize]byte
	reshape(f.cell, header(append(buf[:0], f.header...)).with(&next))
	*f = Open(f.cell)
	return nil
}

// mayContain starts from the top layer, which has the most items.
func (f *Filter) mayContain(h hash) bool {
	start := f.bits.size
	for i := f.header.layers() - 1; i >= 0; i-- {
		l := f.header.layer(i)
		if start -= l.bytes(); f.layerHas(l, start, h) {
			return true
		}
	}
	return false
}

func (f *Filter) layerHas(l *layer, start int, h hash) bool {
	f.cell.Spend(l.hashes() * value.ElementCost)
	if l.bytes() >= minPrefetched {
		for i := range l.hashes() {
			at, _ := h.bit(i, l)
			f.bits.prefetch(start + at)
		}
	}
	for i := range l.hashes() {
		if at, mask := h.bit(i, l); f.bits.byteAt(start+at)&mask == 0 {
			return false
		}
	}
	return true
}

// A hash is the arithmetic progression that an item's bits are taken from.
type hash struct{ first, step uint64 }

func hashOf(item []byte) hash {
	first := murmur.Sum64A(item, hashSeed)
	return hash{first, murmur.Sum64A(item, first)}
}

// bit locates one of an item's bits within a layer.
func (h hash) bit(i int, l *layer) (at int, mask byte) {
	bit := (h.first + uint64(i)*h.step) % l.bits()
	return int(bit / 8), 1 << (bit % 8)
}

// Info describes a filter.
type Info struct {
	Capacity, Items uint64 // of all layers
	Layers, Bytes   int
	Expansion       uint32
	Scales          bool
}

// Info returns the filter's description.
func (f *Filter) Info() Info {
	h := f.header
	info := Info{Items: h.items(), Layers: h.layers(), Bytes: f.bits.size, Expansion: h.expansion(), Scales: h.scales()}
	for i := range info.Layers {
		info.Capacity += h.layer(i).capacity()
	}
	return info
}
