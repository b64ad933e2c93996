package rdb

import "math"

// The methods here read a value of any of a collection's types, and lend each of
// its elements in turn to a visitor. They leave it to the visitor to notice repeats.

// ExpectedLen returns how many elements the set, sorted set or hash that comes next claims to
// have. It reads nothing, and gives 0 if the claim is not the value's first bytes, or has yet to arrive.
func (d *Decoder) ExpectedLen(t Type) int {
	if t != TypeSet && t != TypeZSet && t != TypeZSet2 && t != TypeHash {
		return 0
	}
	ahead := Decoder{buf: d.buf[d.at:]}
	if n := ahead.Length(); ahead.OK() {
		return int(min(n, math.MaxInt))
	}
	return 0
}

// elements is Count for elements whose strings are not needed once the next is read.
func (d *Decoder) elements(yield func() bool) {
	kept := len(d.text)
	for range d.Count {
		if !yield() {
			return
		}
		d.releaseTo(kept)
	}
}

func (d *Decoder) visitString(visit func([]byte)) {
	if s := d.String(); d.OK() {
		visit(s)
	}
}

func (d *Decoder) visitPack(ziplist bool, visit func([]byte)) {
	p := d.pack(ziplist)
	for range p.elements {
		if s := p.text(); d.OK() {
			visit(s)
		}
	}
}

// maxRun is the most elements of a list that are lent at once.
const maxRun = 128

func (d *Decoder) visitRuns(ziplist bool, visit func([][]byte)) {
	p := d.pack(ziplist)
	for range p.elements {
		run := d.run[:1]
		if ziplist || p.left <= 0 {
			run[0] = p.text()
		} else {
			run = d.run[:min(p.left, maxRun)]
			p.texts(run)
		}
		if d.OK() {
			visit(run)
		}
	}
}

// List reads a list from left to right.
func (d *Decoder) List(t Type, visit func(element []byte)) {
	d.ListInRuns(t, func(elements [][]byte) {
		for _, element := range elements {
			visit(element)
		}
	})
}

// ListInRuns is List for a visitor that takes one or more elements at a time.
func (d *Decoder) ListInRuns(t Type, visit func(elements [][]byte)) {
	if d.run == nil {
		d.run = make([][]byte, maxRun)
	}
	defer clear(d.run)
	if t == TypeListZiplist {
		d.visitRuns(true, visit)
		return
	}
	for range d.elements {
		node := uint64(NodePacked)
		if t == TypeListQuicklist2 {
			node = d.Length()
		}
		switch {
		case t == TypeList || node == NodePlain:
			if d.run[0] = d.String(); d.OK() {
				visit(d.run[:1])
			}
		case node == NodePacked:
			d.visitRuns(t == TypeListQuicklist, visit)
		default:
			d.Failf("a list has a node of the unknown kind %d", node)
		}
	}
}

// Set reads a set.
func (d *Decoder) Set(t Type, visit func(member []byte)) {
	switch t {
	case TypeSetListpack:
		d.visitPack(false, visit)
	case TypeSetIntset:
		d.intset(visit)
	default:
		for range d.elements {
			d.visitString(visit)
		}
	}
}

// openIntset reads a width(4) and a count(4), which ascending numbers of that width follow.
func (d *Decoder) openIntset(b []byte) (p pack, width int) {
	p = pack{d: d, b: b}
	width, count := int(unsigned(p.cut(4))), int(unsigned(p.cut(4)))
	if width != 2 && width != 4 && width != 8 || width*count != p.rest() {
		p.fail()
	}
	return p, width
}

func (d *Decoder) intset(visit func(member []byte)) {
	p, width := d.openIntset(d.String())
	first, last := true, int64(0)
	for range p.elements {
		n := signed(p.cut(width))
		if !first && n <= last {
			d.Failf("a set of integers is out of order")
			return
		}
		first, last = false, n
		visit(d.format(n))
	}
}

// SortedSet reads a sorted set, in any order. No score is NaN.
func (d *Decoder) SortedSet(t Type, visit func(name []byte, score float64)) {
	check := func(name []byte, score float64) {
		if math.IsNaN(score) {
			d.Failf("a score is not a number")
		} else if d.OK() {
			visit(name, score)
		}
	}
	switch t {
	case TypeZSet:
		for range d.elements {
			check(d.String(), d.textScore())
		}
	case TypeZSet2:
		for range d.elements {
			check(d.String(), d.Double())
		}
	default:
		p := d.pack(t == TypeZSetZiplist)
		for range p.elements {
			check(p.text(), p.score())
		}
	}
}

func (d *Decoder) textScore() float64 {
	const notANumber, infinity, minusInfinity = 253, 254, 255
	switch size := d.Byte(); size {
	case notANumber:
		return math.NaN()
	case infinity:
		return math.Inf(1)
	case minusInfinity:
		return math.Inf(-1)
	default:
		return parseScore(d.take(int(size)))
	}
}

// A FieldVisitor is lent a field, with its deadline in Unix milliseconds, or 0.
type FieldVisitor func(name, value []byte, deadline int64)

// Hash reads a hash.
func (d *Decoder) Hash(t Type, visit FieldVisitor) {
	check := func(name, value []byte, deadline int64) {
		if deadline < 0 {
			d.Failf("a field's deadline is negative")
		} else if d.OK() {
			visit(name, value, deadline)
		}
	}
	switch t {
	case TypeHashZipmap:
		d.zipmap(check)
	case TypeHash, TypeHashTTL, TypeHashTTLPreGA:
		d.hashTable(t, check)
	default:
		d.packedHash(t, check)
	}
}

func (d *Decoder) hashTable(t Type, visit FieldVisitor) {
	earliest := int64(1)
	if t == TypeHashTTL {
		earliest = d.Millis()
	}
	for range d.elements {
		switch {
		case t == TypeHash:
			visit(d.String(), d.String(), 0)
		case d.version.Dialect() == Valkey:
			visit(d.String(), d.String(), valkeyDeadline(d.Millis()))
		default:
			deadline := int64(d.Length())
			if deadline > 0 {
				deadline += earliest - 1
			}
			visit(d.String(), d.String(), deadline)
		}
	}
}

func valkeyDeadline(ms int64) int64 {
	switch ms {
	case Unset:
		return 0
	case 0:
		return 1 // just as long past
	}
	return ms
}

func (d *Decoder) packedHash(t Type, visit FieldVisitor) {
	if t == TypeHashListpackTTL {
		d.Millis() // the earliest deadline
	}
	p := d.pack(t == TypeHashZiplist)
	for range p.elements {
		if t == TypeHashListpackTTL || t == TypeHashListpackTTLPreGA {
			visit(p.text(), p.text(), p.integer())
		} else {
			visit(p.text(), p.text(), 0)
		}
	}
}

// zipmap reads a count(1), then pairs, then a last byte. A pair is a length, a name,
// a length, a count of spare bytes(1), a value and those bytes.
func (d *Decoder) zipmap(visit FieldVisitor) {
	const long = 254 // a count that says nothing, or a length whose four bytes follow
	b := d.String()
	if len(b) < 2 || b[len(b)-1] != packEnd {
		d.Failf("a zipmap has no end")
		return
	}
	p := pack{d: d, b: b[1 : len(b)-1]}
	length := func() int {
		if n := p.byte(); n < long {
			return int(n)
		}
		return int(unsigned(p.cut(4)))
	}
	count := 0
	for ; p.more(); count++ {
		name := p.cut(length())
		size, spare := length(), int(p.byte())
		visit(name, p.cut(size), 0)
		p.cut(spare)
	}
	if b[0] < long && int(b[0]) != count {
		p.fail()
	}
}
