package bitmap

// Op is an operation of BITOP.
type Op uint8

// Each operation says when a bit of the result is set.
const (
	And   Op = iota // in every source
	Or              // in any source
	Xor             // in an odd number of sources
	Not             // not in the only source
	Diff            // in the first source and no other
	Diff1           // not in the first source, but in another
	AndOr           // in the first source and another
	One             // in exactly one source
)

// blockSize is how much of the result is finished at a time, so that it stays
// in the first-level cache while the sources stream past.
const blockSize = 4096

// Combine overwrites all of dst with the result of op on one or more sources,
// which are cut or padded with zeros to its length. It must overlap none of them.
func Combine(op Op, dst []byte, sources [][]byte) {
	var k block
	size := blockSize
	if op == One {
		k.space = new(tallySpace)
	} else if len(sources) <= 2 {
		size = chunkSize // one pass leaves nothing to keep in the cache
	}
	for ; k.at < len(dst); k.at += size {
		k.dst = dst[k.at:min(k.at+size, len(dst))]
		result := k.combine(op, sources)
		clear(k.dst[copy(k.dst, result):])
	}
}

// A block is a stretch of the destination, which also holds partial results.
// Its operands and results may be shorter than it is, and the rest is then zero,
// so a source that has ended costs next to nothing.
type block struct {
	dst   []byte
	at    int
	space *tallySpace
}

// of returns the part of a source that lines up with the block.
func (k block) of(source []byte) []byte {
	return source[min(k.at, len(source)):min(k.at+len(k.dst), len(source))]
}

func (k block) combine(op Op, sources [][]byte) []byte {
	first, others := k.of(sources[0]), sources[1:]
	switch op {
	case And:
		return k.fold(gateAnd, first, others)
	case Or:
		return k.fold(gateOr, first, others)
	case Xor:
		return k.fold(gateXor, first, others)
	case Not:
		return k.not(first)
	case Diff:
		return k.fold(gateAndNot, first, others)
	case Diff1:
		return mergePadded(gateAndNot, k.dst, k.fold(gateOr, nil, others), first)
	case AndOr:
		return mergePadded(gateAnd, k.dst, k.fold(gateOr, nil, others), first)
	case One:
		return k.exactlyOne(first, others)
	}
	panic("bitmap: unknown operation")
}

func (k block) fold(g gate, acc []byte, sources [][]byte) []byte {
	for _, source := range sources {
		acc = mergePadded(g, k.dst, acc, k.of(source))
	}
	return acc
}

func (k block) not(a []byte) []byte {
	merge(gateNand, k.dst[:len(a)], a, a)
	for i := len(a); i < len(k.dst); i++ {
		k.dst[i] = 0xff
	}
	return k.dst
}

// tallySpace is the scratch space of One, which is set up once for all blocks.
type tallySpace struct{ twice, zeros, padX, padY [blockSize]byte }

// exactlyOne tallies the sources two at a time.
func (k block) exactlyOne(first []byte, others [][]byte) []byte {
	zeros := k.space.zeros[:len(k.dst)]
	padded := func(part, buf []byte) []byte {
		switch len(part) {
		case len(zeros):
			return part
		case 0:
			return zeros
		}
		clear(buf[copy(buf, part):len(zeros)])
		return buf[:len(zeros)]
	}
	sofar := tally{once: padded(first, k.dst), twice: zeros}
	next := tally{once: k.dst, twice: k.space.twice[:len(k.dst)]}
	for i := 0; i < len(others); i += 2 {
		x, y := k.of(others[i]), []byte(nil)
		if i+1 < len(others) {
			y = k.of(others[i+1])
		}
		if len(x)+len(y) > 0 {
			addToTally(next, sofar, padded(x, k.space.padX[:]), padded(y, k.space.padY[:]))
			sofar = next
		}
	}
	return sofar.once
}

// mergePadded passes a and b, the shorter padded with zeros, through any gate
// but gateNand. The result is a prefix of buf, or else a or b itself.
func mergePadded(g gate, buf, a, b []byte) []byte {
	n := min(len(a), len(b))
	// Past n, the result is either zero or the longer operand.
	longer := a
	switch {
	case g == gateAnd:
		longer = a[:n]
	case g != gateAndNot && len(b) > n:
		longer = b
	}
	if n == 0 {
		return longer
	}
	merge(g, buf[:n], a[:n], b[:n])
	copy(buf[n:], longer[n:])
	return buf[:len(longer)]
}
