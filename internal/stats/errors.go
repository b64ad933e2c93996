package stats

import (
	"strings"
)

const (
	// maxErrorCodes bounds the codes that are told apart, since scripts can make up any number.
	maxErrorCodes = 128
	maxCodeLength = 31
)

// CountError counts an error reply, in all and by its code.
func (s *Stats) CountError(text string) {
	s.lanes[0].Add(ErrorReplies, 1)
	code, _, found := strings.Cut(text[:min(len(text), maxCodeLength)], " ")
	if !found {
		code = "ERR"
	}
	code = strings.Map(func(r rune) rune {
		if r < ' ' || r == '#' || r == ':' {
			return '_' // it will be part of a field's name
		}
		return r
	}, code)

	s.errorsMu.Lock()
	defer s.errorsMu.Unlock()
	if count := s.errors[code]; count != nil {
		*count++
	} else if len(s.errors) < maxErrorCodes {
		s.errors[strings.Clone(code)] = new(int64(1))
	}
}

// Errors returns the number of error replies with each code.
func (s *Stats) Errors() map[string]int64 {
	s.errorsMu.Lock()
	defer s.errorsMu.Unlock()
	counts := make(map[string]int64, len(s.errors))
	for code, count := range s.errors {
		counts[code] = *count
	}
	return counts
}
