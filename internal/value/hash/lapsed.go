package hash

import (
	"encoding/binary"
	"iter"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/table"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/members"
)

// A replica keeps expired fields until its primary removes them. Meanwhile reads of a large hash skip them: see [value.Cell.Lapsed].

func (l large) hides(deadline clock.Time) bool { return deadline != NoDeadline && deadline < l.Lapsed }

func (l large) shows(it *members.Item) bool { return l.Lapsed == 0 || !l.hides(deadlineOf(it)) }

func (l large) live() iter.Seq[*members.Item] {
	return func(yield func(*members.Item) bool) {
		l.Spend(l.fields.Len() * value.ElementCost)
		for it := range l.fields.Range(l.Env, 0, table.End) {
			if l.shows(it) && !yield(it) {
				return
			}
		}
	}
}

// Live returns how many fields Each visits. It is Len unless some have lapsed, and then it counts.
func (h Hash) Live() (n int) {
	if h.cell.Lapsed == 0 {
		return h.Len()
	}
	for range h.large().live() {
		n++
	}
	return n
}

func (l large) sampleLive(s value.Sample, visit Visitor) {
	const indexSize = 4
	var items []members.Item
	var indexes []byte
	for it := range l.live() {
		items, indexes = append(items, *it), binary.LittleEndian.AppendUint32(indexes, uint32(len(items)))
	}
	s.Records(indexes, func([]byte) int { return indexSize }, func(index []byte) {
		it := &items[binary.LittleEndian.Uint32(index)]
		visit(it.Name(), valueOf(it))
	})
}
