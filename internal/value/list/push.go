package list

// PushAll adds elements at an end, one after another.
func (l List) PushAll(end End, elements [][]byte) {
	for len(elements) > 0 {
		l.Push(end, elements[0])
		if elements = elements[1:]; len(elements) > 0 {
			elements = elements[l.topUp(end, elements):]
		}
	}
}

// topUp adds in one splice as many elements as the leaf at an end takes in the form that it has. It returns how many.
func (l List) topUp(end End, elements [][]byte) int {
	var f leaf
	l.load(&f, end.of(l.Len()-1))
	maxCount, maxBytes := maxPackedElements, maxRunBytes
	if f.page != nil {
		maxCount, maxBytes = maxPageElements, f.pushLimit(end)
	}
	n, size := 0, 0
	for _, s := range elements[:min(len(elements), maxCount-f.count)] {
		grown := size + f.sizeOf(s)
		if !f.accepts(s) || len(f.bytes)+grown > maxBytes {
			break
		}
		n, size = n+1, grown
	}
	if n == 0 {
		return 0
	}
	gap := l.splice(&f, end.of(len(f.bytes)), 0, size)
	for _, s := range elements[:n] {
		if size := f.sizeOf(s); end == Right {
			f.put(gap, s)
			gap = gap[size:]
		} else {
			f.put(gap[len(gap)-size:], s)
			gap = gap[:len(gap)-size]
		}
	}
	l.forgetTail(&f)
	f.count += n
	l.store(&f)
	return n
}
