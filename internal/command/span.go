package command

// A Span is a range of a string's bytes or bits, or of a collection's elements. It includes both ends, and a negative one counts from the back.
type Span struct{ First, Last int64 }

// ParseSpan parses the two ends of a span.
func ParseSpan(first, last []byte) (span Span, err error) {
	if span.First, err = Int(first); err == nil {
		span.Last, err = Int(last)
	}
	return span, err
}

// Within returns the part of a length that the span covers, from start up to, but
// not including, end. An end that lies before the front is moved to the first element.
func (s Span) Within(length int64) (start, end int64) {
	if s.First < 0 {
		s.First = max(0, s.First+length)
	}
	if s.Last < 0 {
		s.Last = max(0, s.Last+length)
	}
	end = min(s.Last, length-1) + 1
	return min(s.First, end), end
}

// Reversed reports whether both ends count from the back, in the wrong order. Some
// commands take such a span as empty, even where Within would move both to the front.
func (s Span) Reversed() bool { return s.Last < s.First && s.First < 0 }

// Ranks is Within for the elements of a collection, where an end that lies before the front leaves nothing.
func (s Span) Ranks(length int) (start, end int) {
	if s.Last < -int64(length) {
		return 0, 0
	}
	first, last := s.Within(int64(length))
	return int(first), int(last)
}
