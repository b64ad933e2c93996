package rdb

import "encoding/binary"

const streamIDSize = 16

// StreamID reads the 16 bytes that name a pending entry.
func (d *Decoder) StreamID() (ms, seq uint64) { return d.bigEndian(8), d.bigEndian(8) }

// A StreamNode is a run of a stream's entries, without the deleted ones. Its memory is reused.
type StreamNode struct {
	// Shared is the field names that most entries have, as pairs without values.
	Shared  [][]byte
	Entries []StreamEntry
	words   [][]byte
}

// A StreamEntry has at least one field.
type StreamEntry struct {
	Ms, Seq  uint64
	Pairs    [][]byte // names and values
	OwnNames bool     // whether the names are not the node's
}

// The flags of an entry.
const (
	entryDeleted = 1 << iota
	entrySharesNames
)

// StreamNode reads a node: the ID that its entries count from, and a listpack. That holds the
// counts of live and deleted entries, the shared names, a zero, and then the entries.
func (d *Decoder) StreamNode(n *StreamNode) {
	n.Shared, n.Entries, n.words = n.Shared[:0], n.Entries[:0], n.words[:0]
	base := d.String()
	if len(base) != streamIDSize {
		d.Failf("a stream's node is not named by an ID")
		return
	}
	baseMs, baseSeq := binary.BigEndian.Uint64(base), binary.BigEndian.Uint64(base[8:])
	p := d.pack(false)
	live, deleted := p.integer(), p.integer()
	for names := p.integer(); names > 0 && d.OK(); names-- {
		n.Shared = append(n.Shared, p.text(), nil)
	}
	if p.integer() != 0 {
		p.fail()
	}
	for p.more() {
		flags := p.integer()
		e := StreamEntry{Ms: baseMs + uint64(p.integer()), Seq: baseSeq + uint64(p.integer()), OwnNames: flags&entrySharesNames == 0}
		e.Pairs = n.readPairs(&p, e.OwnNames)
		p.integer() // a link for going backwards
		if flags&entryDeleted != 0 {
			deleted--
		} else {
			n.Entries = append(n.Entries, e)
		}
	}
	if live != int64(len(n.Entries)) || deleted != 0 {
		d.Failf("a stream's node miscounts its entries")
	}
}

func (n *StreamNode) readPairs(p *pack, ownNames bool) [][]byte {
	start := len(n.words)
	if ownNames {
		for fields := p.integer(); fields > 0 && p.d.OK(); fields-- {
			n.words = append(n.words, p.text(), p.text())
		}
	} else {
		for i := 0; i < len(n.Shared) && p.d.OK(); i += 2 {
			n.words = append(n.words, n.Shared[i], p.text())
		}
	}
	if len(n.words) == start {
		p.d.Failf("a stream's entry has no fields")
	}
	return n.words[start:]
}
