package rdb

import "encoding/binary"

const streamIDSize = 16

// StreamID reads the 16 bytes that name a pending entry.
func (d *Decoder) StreamID() (ms, seq uint64) { return d.bigEndian(8), d.bigEndian(8) }

// A StreamNode steps through a run of a stream's entries, without the deleted ones. Its memory is reused.
type StreamNode struct {
	// Size is the length of its listpack.
	Size int
	// Shared is the field names that most entries have, as pairs whose values mean nothing.
	Shared [][]byte

	// The entry that Next has reached, which has at least one field:
	Ms, Seq  uint64
	OwnNames bool // whether the names are not the node's

	own             [][]byte
	p               pack
	baseMs, baseSeq uint64
	live, deleted   int64 // yet to come
}

// The flags of an entry.
const (
	entryDeleted = 1 << iota
	entrySharesNames
)

// StreamNode opens a node: the ID that its entries count from, and a listpack. That holds the counts of live
// and deleted entries, the shared names, a zero, and then the entries. The node borrows the decoder's strings.
func (d *Decoder) StreamNode(n *StreamNode) {
	*n = StreamNode{Shared: n.Shared[:0], own: n.own, p: pack{d: d}}
	base := d.String()
	if len(base) != streamIDSize {
		d.Failf("a stream's node is not named by an ID")
		return
	}
	n.baseMs, n.baseSeq = binary.BigEndian.Uint64(base), binary.BigEndian.Uint64(base[8:])
	listpack, p := d.String(), &n.p
	n.Size, *p = len(listpack), d.openPack(listpack, false)
	n.live, n.deleted = p.integer(), p.integer()
	for names := p.integer(); names > 0 && d.OK(); names-- {
		n.Shared = append(n.Shared, p.text(), nil)
	}
	if p.integer() != 0 {
		p.fail()
	}
}

// Next reads an entry, and reports whether there was a sound one. At the end it checks the counts.
func (n *StreamNode) Next() bool {
	p := &n.p
	for p.more() {
		flags, ms, seq := p.threeIntegers()
		n.Ms, n.Seq = n.baseMs+uint64(ms), n.baseSeq+uint64(seq)
		if n.OwnNames = flags&entrySharesNames == 0; n.OwnNames {
			n.own = n.own[:0]
			for fields := p.integer(); fields > 0 && p.d.OK(); fields-- {
				n.own = append(n.own, p.text(), p.text())
			}
		} else {
			for i := 1; i < len(n.Shared) && p.d.OK(); i += 2 {
				n.Shared[i] = p.text()
			}
		}
		if len(n.Pairs()) == 0 {
			p.d.Failf("a stream's entry has no fields")
		}
		p.integer() // a link for going backwards
		if flags&entryDeleted == 0 {
			n.live--
			return p.d.OK()
		}
		n.deleted--
	}
	if n.live != 0 || n.deleted != 0 {
		p.d.Failf("a stream's node miscounts its entries")
	}
	return false
}

// Pairs returns the entry's names and values, which are valid until the next.
func (n *StreamNode) Pairs() [][]byte {
	if n.OwnNames {
		return n.own
	}
	return n.Shared
}

// threeIntegers reads those of a listpack, and in one step if each has seven bits.
func (p *pack) threeIntegers() (first, second, third int64) {
	// Such an integer is a byte, and its length of 1.
	const mask, small = 0xFF80_FF80_FF80, 0x0100_0100_0100
	if b := p.b[p.at:]; len(b) >= 8 && uint(p.left) >= 3 && binary.LittleEndian.Uint64(b)&mask == small {
		p.at, p.left = p.at+6, p.left-3
		return int64(b[0]), int64(b[2]), int64(b[4])
	}
	return p.integer(), p.integer(), p.integer()
}
