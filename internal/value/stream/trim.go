package stream

import (
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/value"
)

// A Policy says what the removal of an entry has to do with the groups.
type Policy uint8

// The policies.
const (
	KeepRefs   Policy = iota // it stays pending wherever it is
	DeleteRefs               // it stops being pending
	OnlyAcked                // it is not removed until every group has read and acknowledged it
)

// Unreference applies a policy to an entry, and reports whether it may be removed.
func (s Stream) Unreference(id ID, policy Policy) bool {
	if policy == KeepRefs {
		return true
	}
	needed := false
	s.root.groups.each(s, func(ref mem.Ref, g *group) {
		s.cell.Spend(value.ElementCost)
		if policy == DeleteRefs {
			Group{s, ref, g}.Ack(id)
		} else {
			needed = needed || g.lastID.Less(id) || g.pending.get(s, key{id: id}) != nil
		}
	})
	return !needed
}

// A Trim says which of the oldest entries to remove.
type Trim struct {
	// Entries go while there are more than MaxLen or, if ByID, while they are before MinID.
	ByID   bool
	MaxLen int64
	MinID  ID

	Policy      Policy
	Approximate bool  // under KeepRefs, only whole pages go
	Limit       int64 // a page that could take the number removed past it is left alone; 0 is none
}

// spares reports whether a trim stops short of an entry, when the stream would be left with so many.
func (t *Trim) spares(id ID, left int64) bool {
	if t.ByID {
		return !id.Less(t.MinID)
	}
	return left < t.MaxLen
}

// Trim returns how many entries it removed. An exact trim of all IDs up
// to through, under the same policy, would have had the same effect.
func (s Stream) Trim(t *Trim) (removed int64, through ID) {
	before := s.root.len
	for r := s.root.pages.first(s); r != nil && (t.ByID || s.root.len > t.MaxLen); {
		p := s.page(r)
		if t.Limit > 0 && before-s.root.len+int64(p.live) > t.Limit {
			break
		}
		s.cell.Spend(value.ElementCost)
		last := p.lastID()
		whole := !t.spares(last, s.root.len-int64(p.live))
		if t.Policy != KeepRefs || !whole && !t.Approximate {
			s.keep(r)
			s.trimWithin(&p, t, &through)
		}
		if !whole {
			break
		}
		if t.Policy == KeepRefs || p.live == 0 {
			s.dropPage(r)
			through = last
		}
		r = s.root.pages.after(s, key{id: p.base})
	}
	if through != (ID{}) {
		s.cell.Changed = true
		s.findFirst()
	}
	return before - s.root.len, through
}

// trimWithin removes entries one by one, and notes the last in through.
func (s Stream) trimWithin(p *page, t *Trim, through *ID) {
	for i := int(p.head); i < int(p.count); i++ {
		id := p.id(i)
		if t.spares(id, s.root.len-1) {
			return
		}
		if s.cell.Spend(wordSize); p.isLive(i) && s.Unreference(id, t.Policy) {
			p.erase(i)
			s.root.len--
			*through = id
		}
	}
}
