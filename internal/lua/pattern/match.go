package pattern

import (
	"errors"
	"strings"
)

const (
	// The cache's bounds keep it under half a megabyte.
	cachedPrograms = 64
	cachedLength   = 100

	bytesPerStep = 8
	stretch      = 4 << 10 // bytes scanned between two reports to the meter

	failed = -1 // in place of an offset
)

// Span is the bytes of a subject from Start up to End.
type Span struct{ Start, End int }

// choice is a quantified item that could match another length.
type choice struct {
	item  int
	taken Span
}

// Matcher compiles patterns and runs them. It is not safe for concurrent use.
type Matcher struct {
	meter    Meter
	cache    map[string]*Program
	choices  []choice
	captures [MaxCaptures]Span
}

// NewMatcher returns a matcher that reports its work to meter.
func NewMatcher(meter Meter) *Matcher {
	return &Matcher{meter: meter, cache: map[string]*Program{}}
}

// Compile returns the program for a pattern. A leading '^' is plain text:
// anchoring is an argument of Find.
func (m *Matcher) Compile(source string) *Program {
	if len(source) > cachedLength {
		return compile(source, m.meter)
	}
	p := m.cache[source]
	if p == nil {
		if len(m.cache) == cachedPrograms {
			clear(m.cache)
		}
		source = strings.Clone(source) // it may be part of a long string
		p = compile(source, m.meter)
		m.cache[source] = p
	}
	return p
}

// Find returns the first match that starts at an offset or, unless anchored,
// after it. The error is a flaw in the pattern.
func (m *Matcher) Find(p *Program, subject string, from int, anchored bool) (match Span, found bool, err error) {
	for start := from; start <= len(subject); start++ {
		if !anchored {
			start = m.skip(&p.barren, subject, start)
		}
		if end, err := m.attempt(p.items, subject, start); end != failed || err != nil || anchored {
			return Span{start, end}, end != failed, err
		}
	}
	return Span{}, false, nil
}

// Capture returns a capture of the last match, which was of p. One of a
// Position has only a Start.
func (m *Matcher) Capture(p *Program, i int) (Span, CaptureKind) { return m.captures[i], p.captures[i] }

// attempt returns the end of the match that starts at an offset, or failed.
func (m *Matcher) attempt(items []item, subject string, at int) (int, error) {
	m.choices = m.choices[:0]
	for i := 0; i < len(items); i++ {
		if items[i].kind == flaw {
			return failed, errors.New(items[i].text)
		}
		m.meter.Step(1)
		if at = m.advance(&items[i], i, subject, at); at == failed {
			if i, at = m.backtrack(items, subject); at == failed {
				break
			}
		}
	}
	return at, nil
}

// advance matches an item in the way that it prefers, and returns the offset
// after it, or failed.
func (m *Matcher) advance(it *item, index int, subject string, at int) int {
	end, ok := at, true
	switch it.kind {
	case literal:
		end, ok = m.expect(it.text, subject, at)
	case one:
		end, ok = at+1, it.set.hasAt(subject, at)
	case optional:
		if it.set.hasAt(subject, at) {
			end++
			m.choices = append(m.choices, choice{index, Span{at, end}})
		}
	case greedy, lazy:
		if it.kind == greedy {
			end = m.skip(&it.set, subject, at)
		}
		m.choices = append(m.choices, choice{index, Span{at, end}})
	case captureStart:
		m.captures[it.capture].Start = at
	case captureEnd:
		m.captures[it.capture].End = at
	case backReference:
		earlier := m.captures[it.capture]
		end, ok = m.expect(subject[earlier.Start:earlier.End], subject, at)
	case balanced:
		end, ok = m.skipPair(it.text[0], it.text[1], subject, at)
	case frontier:
		ok = !it.set.has(byteOrZero(subject, at-1)) && it.set.has(byteOrZero(subject, at))
	default:
		ok = at == len(subject)
	}
	if !ok {
		return failed
	}
	return end
}

// backtrack changes the latest choice that can be changed, by one byte. It
// returns that item and the offset after it, which is failed if there is none.
func (m *Matcher) backtrack(items []item, subject string) (index, at int) {
	for ; len(m.choices) > 0; m.choices = m.choices[:len(m.choices)-1] {
		c := &m.choices[len(m.choices)-1]
		switch it := &items[c.item]; {
		case it.kind == lazy && it.set.hasAt(subject, c.taken.End):
			c.taken.End++
		case it.kind != lazy && c.taken.End > c.taken.Start:
			c.taken.End--
		default:
			continue
		}
		return c.item, c.taken.End
	}
	return 0, failed
}

func (m *Matcher) expect(text, subject string, at int) (end int, ok bool) {
	if len(text) >= bytesPerStep {
		m.meter.Step(len(text) / bytesPerStep)
	}
	return at + len(text), strings.HasPrefix(subject[at:], text)
}

// skip returns the end of the run of a set's bytes that starts at an offset.
func (m *Matcher) skip(set *byteSet, subject string, at int) int {
	for set.hasAt(subject, at) {
		start, part := at, subject[:min(at+stretch, len(subject))]
		for set.hasAt(part, at) {
			at++
		}
		m.meter.Step((at - start) / bytesPerStep)
	}
	return at
}

// skipPair matches an opener and all up to the closer that pairs with it.
func (m *Matcher) skipPair(opener, closer byte, subject string, at int) (end int, ok bool) {
	if at == len(subject) || subject[at] != opener {
		return 0, false
	}
	ordinary := setOf(opener).union(setOf(closer)).complement()
	for open := 1; open > 0; {
		m.meter.Step(1)
		switch at = m.skip(&ordinary, subject, at+1); {
		case at == len(subject):
			return 0, false
		case subject[at] == closer:
			open--
		default:
			open++
		}
	}
	return at + 1, true
}

// byteOrZero reads a subject as if it had a zero byte at each end.
func byteOrZero(subject string, i int) byte {
	if i < 0 || i >= len(subject) {
		return 0
	}
	return subject[i]
}
