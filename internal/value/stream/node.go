package stream

import (
	"bytes"
	"math/bits"

	"github.com/sorrel-db/sorrel/internal/mem"
)

const (
	wordSize = 8
	keyWords = 2
	// linkWords is the width of a record that is a key and the Ref of a block.
	linkWords = keyWords + 1
)

// A record is a key and the words that go with it. It is valid until its tree gains or loses one.
type record []uint64

func (r record) id() ID        { return ID{r[0], r[1]} }
func (r record) link() mem.Ref { return mem.Ref(r[keyWords]) }

func (r record) setLink(ref mem.Ref) { r[keyWords] = uint64(ref) }

// A key is a place in a tree. Most are just two words. In a tree of names the
// words are the start of a name, which settles most comparisons, and the block that has it all.
type key struct {
	id   ID
	name *[]byte
}

// compare returns the sign of the key's distance from a record's.
func (k key) compare(s Stream, r record) int {
	switch {
	case k.id.Ms < r[0]:
		return -1
	case k.id.Ms > r[0]:
		return +1
	case k.name != nil:
		return bytes.Compare(*k.name, s.nameOf(mem.Ref(r[1])))
	case k.id.Seq < r[1]:
		return -1
	case k.id.Seq > r[1]:
		return +1
	}
	return 0
}

// A node is a block of a tree: a count, and then that many records in order.
type node struct {
	words []uint64
	width int
}

func (n node) len() int { return int(n.words[0]) }

func (n node) at(i int) record { return n.words[1+i*n.width:][:n.width] }

// from returns the words of the records from one on.
func (n node) from(i int) []uint64 { return n.words[1+i*n.width : 1+n.len()*n.width] }

// rank returns how many records are not after a key.
func (n node) rank(s Stream, k key) int {
	if k.name == nil {
		return n.rankOfID(k.id)
	}
	low, high := 0, n.len()
	for middle := high - 1; low < high; middle = (low + high) >> 1 {
		if k.compare(s, n.at(middle)) >= 0 {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// rankOfID tries the ends first, where a queue is used. Then it counts every fourth record
// and those between: the loads overlap, and there is no branch to guess wrong.
func (n node) rankOfID(id ID) int {
	const stride = 4
	notAfter := func(i int) int {
		at := 1 + i*n.width
		_, borrow := bits.Sub64(id.Seq, n.words[at+1], 0)
		_, borrow = bits.Sub64(id.Ms, n.words[at], borrow)
		return int(1 - borrow)
	}
	last := n.len() - 1
	if last < 0 || notAfter(last) == 1 {
		return last + 1
	}
	if last == 0 || notAfter(1) == 0 {
		return notAfter(0)
	}
	start := 0
	for i := stride - 1; i < last; i += stride {
		start += stride * notAfter(i)
	}
	return start + notAfter(start) + notAfter(min(start+1, last)) + notAfter(min(start+2, last))
}

// open makes room for a record, and returns it to be filled.
func (n node) open(i int) record {
	n.words[0]++
	copy(n.from(i+1), n.from(i))
	return n.at(i)
}

func (n node) close(i int) {
	copy(n.from(i), n.from(i+1))
	n.words[0]--
}

// take moves to the node's end another's records from one on.
func (n node) take(other node, i int) {
	end := n.len()
	n.words[0] += uint64(other.len() - i)
	copy(n.from(end), other.from(i))
	other.words[0] = uint64(i)
}

// describe makes a record of the level above stand for the node.
func (n node) describe(r record, ref mem.Ref) { r[0], r[1], r[2] = n.words[1], n.words[2], uint64(ref) }
