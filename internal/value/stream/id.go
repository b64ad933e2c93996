package stream

import (
	"math"

	"github.com/sorrel-db/sorrel/internal/num"
)

// An ID names an entry: a time in milliseconds, and a sequence number within it.
type ID struct{ Ms, Seq uint64 }

// MaxID returns the greatest ID. The zero ID is the least, and no entry has it.
func MaxID() ID { return ID{math.MaxUint64, math.MaxUint64} }

// Less reports whether the ID comes before another.
func (id ID) Less(other ID) bool { return id.Ms < other.Ms || id.Ms == other.Ms && id.Seq < other.Seq }

// Next returns the ID that follows, and whether there is one.
func (id ID) Next() (ID, bool) {
	if id.Seq < math.MaxUint64 {
		return ID{id.Ms, id.Seq + 1}, true
	}
	return ID{id.Ms + 1, 0}, id.Ms < math.MaxUint64
}

// Prev returns the ID that precedes, and whether there is one.
func (id ID) Prev() (ID, bool) {
	if id.Seq > 0 {
		return ID{id.Ms, id.Seq - 1}, true
	}
	return ID{id.Ms - 1, math.MaxUint64}, id.Ms > 0
}

// A Printer turns IDs into text. It reuses the digits of a time that neighbours share.
type Printer struct {
	text  [len("18446744073709551615-18446744073709551615")]byte
	ms    uint64
	seqAt int
}

// Text returns an ID's text, which is valid until the next call.
func (p *Printer) Text(id ID) []byte {
	if p.seqAt == 0 || id.Ms != p.ms {
		p.ms, p.seqAt = id.Ms, len(append(num.AppendUint(p.text[:0], id.Ms), '-'))
	}
	return num.AppendUint(p.text[:p.seqAt], id.Seq)
}
