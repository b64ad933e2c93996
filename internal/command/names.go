package command

// A nameTable is a hash table that ignores letter case. A Go map would need a folded copy of each name first.
type nameTable struct {
	slots [1 << nameBits]nameSlot // mostly empty
}

type nameSlot struct {
	code uint64
	spec *Spec
}

const (
	nameBits      = 10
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

func homeOf(code uint64) uint64 { return code * 0x9E3779B97F4A7C15 >> (64 - nameBits) }

func newNameTable(specs []Spec) *nameTable {
	t := new(nameTable)
	for i := range specs {
		name := []byte(specs[i].Name)
		if t.find(name) != nil || len(name) > maxNameLength || 2*len(specs) > len(t.slots) {
			panic("command: cannot register " + specs[i].Name)
		}
		at := homeOf(codeOf(name))
		for t.slots[at].spec != nil {
			at = (at + 1) % uint64(len(t.slots))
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
	for at := homeOf(code); ; at++ {
		slot := &t.slots[at%uint64(len(t.slots))]
		if slot.spec == nil || slot.code == code && (len(name) <= codedLength || Is(name, slot.spec.Name)) {
			return slot.spec
		}
	}
}
