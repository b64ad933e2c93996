package command

import "math/bits"

// A nameTable is a hash table that ignores letter case. A Go map would need a folded copy of each name first.
type nameTable struct {
	slots []nameSlot // mostly empty, and a power of two long
	shift uint       // from a hash to a slot
}

type nameSlot struct {
	code uint64
	spec *Spec
}

const (
	maxNameLength = 128
	// A code tells apart all names of up to this length.
	codedLength = 7
)

// codeOf returns a name's length and last letters, in upper case.
func codeOf(name []byte) uint64 {
	var code uint64
	for _, b := range name {
		if b-'a' <= 'z'-'a' {
			b -= caseBit
		}
		code = code<<8 | uint64(b)
	}
	return code<<8 | uint64(len(name))
}

func (t *nameTable) homeOf(code uint64) int { return int(code * 0x9E3779B97F4A7C15 >> (t.shift & 63)) }

func (t *nameTable) after(at int) int { return (at + 1) & (len(t.slots) - 1) }

func newNameTable(specs []Spec) *nameTable {
	width := uint(bits.Len(uint(2*len(specs) + 1)))
	t := &nameTable{slots: make([]nameSlot, 1<<width), shift: 64 - width}
	for i := range specs {
		name := []byte(specs[i].Name)
		if t.find(name) != nil || len(name) > maxNameLength {
			panic("command: cannot register " + specs[i].Name)
		}
		at := t.homeOf(codeOf(name))
		for t.slots[at].spec != nil {
			at = t.after(at)
		}
		t.slots[at] = nameSlot{codeOf(name), &specs[i]}
	}
	return t
}

func (t *nameTable) find(name []byte) *Spec {
	if len(name) > maxNameLength {
		return nil
	}
	code := codeOf(name)
	for at := t.homeOf(code); ; at = t.after(at) {
		slot := &t.slots[at]
		if slot.spec == nil || slot.code == code && (len(name) <= codedLength || Is(name, slot.spec.Name)) {
			return slot.spec
		}
	}
}
