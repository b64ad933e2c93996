package config

import (
	"errors"
	"strconv"
	"strings"
)

// minClientMemory keeps a small limit from closing everybody who could raise it.
const minClientMemory = 128 * kb

// A Share is a number of bytes, or else a percentage of maxmemory.
type Share struct {
	Bytes   int64
	Percent int
}

// ClientMemoryLimit returns maxmemory-clients in bytes, or 0 if there is no limit.
func (m *Memory) ClientMemoryLimit() int64 {
	limit := m.MaxMemoryClients.Bytes + int64(float64(m.MaxMemory)*float64(m.MaxMemoryClients.Percent)/100)
	if limit == 0 {
		return 0
	}
	return max(limit, minClientMemory)
}

var sizeOrPercent = syntax[Share]{
	parse: func(text string) (Share, error) {
		if n, err := size.parse(text); err == nil {
			return Share{Bytes: n}, nil
		}
		digits, isPercent := strings.CutSuffix(text, "%")
		percent, err := largeCount.parse(digits)
		switch {
		case !isPercent || err != nil:
			return Share{}, errors.New("argument must be a memory or percent value")
		case percent > 100:
			return Share{}, errors.New("percentage argument must be less or equal to 100")
		}
		return Share{Percent: percent}, nil
	},
	format: func(s Share) string {
		if s.Percent > 0 {
			return strconv.Itoa(s.Percent) + "%"
		}
		return size.format(s.Bytes)
	},
	accepts: "a size, or a percentage of `maxmemory`",
}
