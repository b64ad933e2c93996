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
	for at := 0; at < len(dst); at += blockSize {
		k := block{dst: dst[at:min(at+blockSize, len(dst))], at: at}
		result := k.combine(op, sources)
		clear(k.dst[copy(k.dst, result):])
	}
}

// A block is a stretch of the destination, which also serves as scratch space.
// Its operands and results may be shorter than it is, and the rest is then zero.
// So padding is never read, and a lone source never copied twice.
type block struct {
	dst []byte
	at  int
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

// exactlyOne keeps the bits seen an odd number of times, less those seen again.
func (k block) exactlyOne(odd []byte, others [][]byte) []byte {
	if len(others) < 2 {
		return k.fold(gateXor, odd, others)
	}
	var againBuf, overlapBuf [blockSize]byte
	var again []byte
	for _, source := range others {
		next := k.of(source)
		overlap := mergePadded(gateAnd, overlapBuf[:], odd, next)
		again = againBuf[:max(len(again), len(overlap))]
		merge(gateOr, again[:len(overlap)], again[:len(overlap)], overlap)
		odd = mergePadded(gateXor, k.dst, odd, next)
	}
	// Where sources overlapped, odd has been written to the destination.
	overlapped := k.dst[:len(again)]
	merge(gateAndNot, overlapped, overlapped, again)
	return odd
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
