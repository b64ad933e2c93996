package keyspace

import (
	"encoding/binary"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/value"
)

// An entry is a view of the block that holds a key:
//
//	traits(1) usage(3) nameLength(1|4) payloadLength(1|4) [deadline(8)] name payload
//
// The payload is the value, or for a long value the [extent] that holds it, which a [Token] may follow.
type entry struct {
	ref       mem.Ref // 0 if there is no such key
	b         []byte
	nameAt    int
	payloadAt int
}

// traits is the first byte of an entry. Its low bits are the kind of value.
type traits uint8

const (
	kindBits traits = 1<<3 - 1

	volatile traits = 1 << (iota + 2) // has a deadline
	wide                              // its lengths take four bytes each
	external                          // its payload is an extent
	edited                            // a string that was changed in place
	floating                          // a string that is the sum of floats, which Redis never encodes as an integer

	// Collections have their own use for the last two.
	rooted = edited   // its payload is the Ref of a root block
	timed  = floating // its value ends in the time when a part of it is due

	// valueTraits are those that describe the payload, and travel with it.
	valueTraits = kindBits | external | edited | floating
)

func (t traits) kind() value.Kind { return value.Kind(t & kindBits) }

// isCollection reports whether the value is not a string, and has a trait.
func (t traits) isCollection(with traits) bool { return t&with != 0 && t.kind() != value.String }

const (
	shortHeader  = 6
	wideHeader   = 12
	deadlineSize = 8
)

func (e *entry) load(h *mem.Heap, ref mem.Ref) {
	head := h.Bytes(ref, shortHeader)
	if traits(head[0])&wide != 0 {
		head = h.Bytes(ref, wideHeader)
	}
	nameAt, nameLen, payloadLen := shapeOf(head)
	e.ref, e.nameAt, e.payloadAt = ref, nameAt, nameAt+nameLen
	e.b = h.Bytes(ref, e.payloadAt+payloadLen)
}

// shapeOf reads the header of an entry.
func shapeOf(head []byte) (nameAt, nameLen, payloadLen int) {
	t := traits(head[0])
	deadline := int(t&volatile) / int(volatile) * deadlineSize
	if t&wide == 0 {
		return shortHeader + deadline, int(head[4]), int(head[5])
	}
	lengths := binary.LittleEndian.Uint64(head[4:])
	return wideHeader + deadline, int(uint32(lengths)), int(lengths >> 32)
}

// layOut returns the traits of an entry with the given content, and where its name starts.
func layOut(valueTraits traits, nameLen, payloadLen int, expiry Expiry) (t traits, nameAt int) {
	t, nameAt = valueTraits, shortHeader
	if nameLen|payloadLen > 0xFF {
		t, nameAt = t|wide, wideHeader
	}
	if expiry != NoExpiry {
		t, nameAt = t|volatile, nameAt+deadlineSize
	}
	return t, nameAt
}

// writeHeader fills in all before the name but the usage.
func (e *entry) writeHeader(t traits, expiry Expiry) {
	nameLen, payloadLen := e.payloadAt-e.nameAt, len(e.b)-e.payloadAt
	e.b[0] = byte(t)
	if t&wide == 0 {
		e.b[4], e.b[5] = byte(nameLen), byte(payloadLen)
	} else {
		binary.LittleEndian.PutUint32(e.b[4:], uint32(nameLen))
		binary.LittleEndian.PutUint32(e.b[8:], uint32(payloadLen))
	}
	if t&volatile != 0 {
		binary.LittleEndian.PutUint64(e.b[e.nameAt-deadlineSize:], uint64(expiry))
	}
}

func (e *entry) exists() bool     { return e.ref != 0 }
func (e *entry) traits() traits   { return traits(e.b[0]) }
func (e *entry) kind() value.Kind { return e.traits().kind() }
func (e *entry) name() []byte     { return e.b[e.nameAt:e.payloadAt] }
func (e *entry) payload() []byte  { return e.b[e.payloadAt:] }

func (e *entry) usage() usage { return usage(binary.LittleEndian.Uint32(e.b) >> 8) }

func (e *entry) setUsage(u usage) { e.b[1], e.b[2], e.b[3] = byte(u), byte(u>>8), byte(u>>16) }

// expiry returns NoExpiry if there is no such key.
func (e *entry) expiry() Expiry {
	if !e.exists() || e.traits()&volatile == 0 {
		return NoExpiry
	}
	return Expiry(binary.LittleEndian.Uint64(e.b[e.nameAt-deadlineSize:]))
}

// expiredAt follows Redis, in which a key lives through the millisecond of its deadline.
func (e *entry) expiredAt(now clock.Time) bool {
	expiry := e.expiry()
	return expiry != NoExpiry && expiry.Time() < now
}

// content returns the bytes of the value, wherever they are.
func (e *entry) content(h *mem.Heap) []byte {
	if e.traits()&external == 0 {
		return e.payload()
	}
	return e.extent().bytes(h)
}

// isTimed reports whether the key exists, and a part of its value has a deadline.
func (e *entry) isTimed() bool { return e.exists() && e.traits().isCollection(timed) }

// partsDue returns when a part of the value is due to expire, or 0.
func (e *entry) partsDue(h *mem.Heap) clock.Time {
	if !e.isTimed() {
		return 0
	}
	content := e.content(h)
	return clock.Time(binary.LittleEndian.Uint64(content[len(content)-deadlineSize:]))
}

// holdings are the blocks that an entry owns, besides its own.
type holdings struct {
	extent extent
	root   mem.Ref
	kind   value.Kind
}

// holdings returns none if there is no such key.
func (e *entry) holdings() holdings {
	switch {
	case !e.exists() || e.traits()&(external|rooted) == 0:
		return holdings{}
	case e.traits().isCollection(rooted):
		return holdings{root: mem.Ref(binary.LittleEndian.Uint64(e.payload())), kind: e.kind()}
	}
	return holdings{extent: e.extent()}
}

// extent returns the zero extent if the value is in the entry, or there is no such key.
func (e *entry) extent() extent {
	if !e.exists() || e.traits()&external == 0 {
		return extent{}
	}
	p := e.payload()
	return extent{mem.Ref(binary.LittleEndian.Uint64(p)), binary.LittleEndian.Uint32(p[8:]), binary.LittleEndian.Uint32(p[12:])}
}

const (
	// maxInline is the longest value kept in its entry. It bounds what RENAME or EXPIRE copies.
	maxInline  = 2048
	extentSize = 16
)

// An extent is a block that holds a long value, and room for it to grow.
type extent struct {
	ref           mem.Ref
	len, capacity uint32
}

func newExtent(c *mem.Cache, length, capacity int) extent {
	return extent{c.Alloc(capacity), uint32(length), uint32(mem.BlockSize(capacity))}
}

func (x extent) bytes(h *mem.Heap) []byte { return h.Bytes(x.ref, int(x.len)) }

func (x extent) isLent(h *mem.Heap) bool { return h.IsLent(x.ref, int(x.capacity)) }

func (x extent) free(c *mem.Cache) {
	if x.ref != 0 {
		c.FreeLendable(x.ref, int(x.capacity))
	}
}

func (x extent) encode() (p [extentSize]byte) {
	binary.LittleEndian.PutUint64(p[:], uint64(x.ref))
	binary.LittleEndian.PutUint32(p[8:], x.len)
	binary.LittleEndian.PutUint32(p[12:], x.capacity)
	return p
}
