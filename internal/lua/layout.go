package lua

import (
	"math/bits"
	"slices"
)

// Which keys a table keeps in its array shows in the order of pairs, and in the
// # of a table with holes. So the rules in this file have to be Redis's.

// maxArrayBits bounds the array that a table grows for itself.
const maxArrayBits = 26

// leastArray is the capacity of the smallest array, which then grows in place.
const leastArray = 4

// Len returns #t: some n for which t[n] is there, unless n is 0, and t[n+1] is
// not. Where holes allow several, it is the one that bisection finds: within the
// array if that ends in nil, and otherwise past it, after doubling to a nil.
func (t *Table) Len() int {
	size := len(t.array)
	switch {
	case size > 0 && t.array[size-1].IsNil():
		return bisect(0, size, func(i int) bool { return t.array[i-1].IsNil() })
	case len(t.nodes) == 0:
		return size
	}
	filled := size
	for probe := size + 1; probe < 1<<31; filled, probe = probe, 2*probe {
		if t.GetInt(probe).IsNil() {
			return bisect(filled, probe, func(i int) bool { return t.GetInt(i).IsNil() })
		}
	}
	// Doubling met no nil, so the answer is the first there is.
	for n := 0; ; n++ {
		if *t.steps--; t.GetInt(n + 1).IsNil() {
			return n
		}
	}
}

func bisect(filled, empty int, isEmpty func(int) bool) int {
	for filled+1 < empty {
		if middle := (filled + empty) >> 1; isEmpty(middle) {
			empty = middle
		} else {
			filled = middle
		}
	}
	return filled
}

// keyTally counts a table's keys by the least array that would hold each.
type keyTally struct {
	all     int
	byArray [maxArrayBits + 1]int // [b] is for an array of 2^b
}

func (k *keyTally) addIndex(i int) {
	k.all++
	if b := bits.Len(uint(i - 1)); b <= maxArrayBits {
		k.byArray[b]++
	}
}

func (k *keyTally) add(key Value) {
	if f := key.float(); key.isNumber() && float64(int(f)) == f {
		k.addIndex(int(f))
	} else {
		k.all++
	}
}

// sizes returns the largest power of two for which an array would be more than
// half full, or 0, and the number of keys that it leaves out.
func (k *keyTally) sizes() (arraySize, others int) {
	inside := 0
	others = k.all
	for b, n := range k.byArray[:min(bits.Len(uint(k.all)), maxArrayBits)+1] {
		if inside += n; 2*inside > 1<<b {
			arraySize, others = 1<<b, k.all-inside
		}
	}
	return arraySize, others
}

// makeRoom sizes both parts of t afresh, for its entries and one more key. That
// happens only when a new key finds no node. A growing record or list needs no tally.
func (m *Machine) makeRoom(t *Table, newKey Value) {
	m.steps -= (len(t.array) + len(t.nodes)) / slotsPerStep
	if size := len(t.array); size&(size-1) == 0 && size < 1<<maxArrayBits && t.isFullAndPlain() {
		switch {
		case newKey.isString():
			m.resize(t, size, len(t.nodes)+1)
			return
		case newKey == Int(size+1):
			m.resize(t, max(2*size, 1), len(t.nodes))
			return
		}
	}
	var tally keyTally
	tally.add(newKey)
	for i, v := range t.array {
		if !v.IsNil() {
			tally.addIndex(i + 1)
		}
	}
	for i := range t.nodes {
		if n := &t.nodes[i]; !n.value.IsNil() {
			tally.add(n.key)
		}
	}
	arraySize, others := tally.sizes()
	m.resize(t, arraySize, others)
}

// isFullAndPlain reports whether t has no gap, and only strings as keys outside its array.
func (t *Table) isFullAndPlain() bool {
	for i := range t.nodes {
		if n := &t.nodes[i]; n.value.IsNil() || !n.key.isString() {
			return false
		}
	}
	return !slices.Contains(t.array, Value{})
}

// nodesFor returns the least size of a scatter that holds n keys.
func nodesFor(n int) int {
	if n == 0 {
		return 0
	}
	return 1 << bits.Len(uint(n-1))
}

// resize gives t an array and nodes, which must have room for all its entries.
// What leaves the array is added first, in order; then the old nodes, last first.
func (m *Machine) resize(t *Table, arraySize, nodeCount int) {
	nodeCount = nodesFor(nodeCount)
	// Reserve may raise an error, so it comes before any change.
	m.Reserve(max(arraySize-len(t.array), 0)*valueBytes + nodeCount*nodeBytes)
	oldArray, oldNodes := t.array, t.nodes
	t.reset(m.reuse.nodes.take(nodeCount))
	if arraySize >= len(oldArray) && arraySize <= cap(oldArray) {
		t.array, oldArray = oldArray[:arraySize], nil
	} else {
		t.array = m.reuse.values.take(max(arraySize, leastArray))[:arraySize]
		copy(t.array, oldArray)
	}
	for i := arraySize; i < len(oldArray); i++ {
		if v := oldArray[i]; !v.IsNil() {
			*t.vacancy(Int(i + 1)) = v
		}
	}
	for i := range oldNodes {
		if n := &oldNodes[len(oldNodes)-1-i]; !n.value.IsNil() {
			*t.vacancy(n.key) = n.value
		}
	}
	if t.inline > 0 { // that room outlives its use, and must keep nothing alive
		clear(oldNodes)
		clear(oldArray)
	} else {
		m.reuse.nodes.give(oldNodes)
		m.reuse.values.give(oldArray)
	}
}

// vacancy returns the place for a key that t does not have, or nil if there is no room.
func (t *Table) vacancy(key Value) *Value {
	if key.isNumber() {
		if slot := t.arraySlot(key.float()); slot != nil {
			return slot
		}
	}
	return t.add(key)
}

// constructorSize returns the room that a table constructor takes for n entries:
// n rounded up to four significant bits.
func constructorSize(n int) int {
	unit := 1 << max(bits.Len(uint(n))-4, 0)
	return (n + unit - 1) / unit * unit
}
