package limitcmd

import (
	"encoding/binary"
	"sort"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/value/list"
)

// A history is a list with a mark for each millisecond in which calls were allowed, oldest first.
// The first mark is outside the window, and only says where its totals start.
//
// Running totals make any stretch's cost one subtraction, so no call reads more than
// a logarithm of the marks, and a cost takes no room. A sorted set with a member for each unit
// would take as much time and memory as the limit is high.
type history struct {
	list.List
	cursor list.Cursor
	// foreign says that an element was read which is no mark.
	foreign bool
}

// A mark is the total cost of all calls up to a time. Totals may wrap, since only their differences count.
type mark struct {
	at    clock.Time
	total uint64
}

// A mark is stored as a tag of two bytes, a time of six and a total of eight.
const (
	markSize = 16
	timeBits = 48
	// markTag starts no UTF-8 text, so that a list of something else is not taken for a history.
	markTag = 0xFF<<8 | 'w'
)

func (m mark) encode() (b [markSize]byte) {
	binary.BigEndian.PutUint64(b[:], markTag<<timeBits|uint64(m.at))
	binary.BigEndian.PutUint64(b[8:], m.total)
	return b
}

func (h *history) mark(index int) mark {
	b := h.cursor.Seek(h.List, index)
	if len(b) != markSize || binary.BigEndian.Uint16(b) != markTag {
		h.foreign = true
		return mark{}
	}
	return mark{clock.Time(binary.BigEndian.Uint64(b) % (1 << timeBits)), binary.BigEndian.Uint64(b[8:])}
}

// search returns the index of the first mark after one that passes a test, or Len. All
// later marks must pass too. It looks near the start first, where the answer mostly is.
func (h *history) search(after int, passes func(mark) bool) int {
	low, step := after+1, 1
	for low+step <= h.Len() && !passes(h.mark(low+step-1)) {
		low, step = low+step, 2*step
	}
	return low + sort.Search(min(step-1, h.Len()-low), func(i int) bool { return passes(h.mark(low + i)) })
}
