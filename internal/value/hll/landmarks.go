package hll

const (
	// minLandmarked is the least number of elements for which landmarks pay.
	minLandmarked = 8
	stretches     = 8
	stretchLength = numRegisters / stretches
)

// landmarks let the searches of one command, which come in no order, start near their ends.
// Each is the start of a run that comes before some register of its stretch, or else the zero place. Nil has none.
type landmarks [stretches]place

// before returns the place of a run that starts no later than a register.
func (l *landmarks) before(index int) place {
	for i := index / stretchLength; l != nil && i >= 0; i-- {
		if p := l[i]; p.at > 0 && p.first <= index {
			return p
		}
	}
	return place{}
}

// note takes the place of a run that comes before a register.
func (l *landmarks) note(index int, p place) {
	if l != nil {
		l[index/stretchLength] = p
	}
}

// replaced follows the replacing of the runs between two offsets by others of some size.
func (l *landmarks) replaced(from, to, size int) {
	if l == nil {
		return
	}
	growth := size - (to - from)
	for i := range l {
		p := &l[i]
		if uint(p.at-from-1) < uint(to-from-1) {
			*p = place{}
		}
		p.at += growth & ((from - p.at) >> 63) // no branch could predict which come after
	}
}
