package stream

// Unknown stands for a count that deletions or an arbitrary ID have made impossible to tell.
const Unknown = -1

// A Position is how far a group has got.
type Position struct {
	LastID ID    // of the last entry delivered
	Read   int64 // how many entries had ever been added up to that one, or Unknown
}

// Position returns how far the group has got.
func (g Group) Position() Position { return Position{g.g.lastID, g.g.read} }

// SetPosition moves the group, which cannot have read more than was added.
func (g Group) SetPosition(at Position) {
	if at.Read != Unknown {
		at.Read = int64(min(uint64(at.Read), uint64(g.s.root.history.Added))) // the total is unsigned in Redis
	}
	g.g.lastID, g.g.read, g.s.cell.Changed = at.LastID, at.Read, true
}

// Skip moves the group on to an ID without counting, and reports whether that was ahead of it.
func (g Group) Skip(id ID) bool {
	ahead := g.g.lastID.Less(id)
	if ahead {
		g.g.lastID, g.s.cell.Changed = id, true
	}
	return ahead
}

// Advance moves the group on to the entry that follows its last.
func (g Group) Advance(id ID) {
	if !g.g.lastID.Less(g.s.root.firstID) && g.keepsCount() {
		g.g.read++
	} else {
		g.g.read = g.s.ordinal(id)
	}
	g.g.lastID, g.s.cell.Changed = id, true
}

// keepsCount reports whether the group's count is known, with no deletion ahead to spoil it.
func (g Group) keepsCount() bool {
	deleted := g.s.root.history.MaxDeleted
	return g.g.read != Unknown && (deleted == ID{} || deleted.Less(g.g.lastID))
}

// Lag returns how many entries the group has yet to read, and whether that can be told without counting.
func (g Group) Lag() (int64, bool) {
	r, read := g.s.root, g.g.read
	switch {
	case r.len == 0:
		return 0, true
	case g.g.lastID.Less(r.firstID) && r.history.MaxDeleted.Less(r.firstID):
		return r.len, true
	case !g.keepsCount():
		read = g.s.ordinal(g.g.lastID)
	}
	return r.history.Added - read, read != Unknown
}

// ordinal returns how many entries had been added up to an ID, which is known only at the ends of a stream that is not empty.
func (s Stream) ordinal(id ID) int64 {
	h, first := &s.root.history, s.root.firstID
	switch {
	case id != ID{} && id.Less(h.MaxDeleted), h.LastID.Less(id):
		return Unknown
	case id == h.LastID:
		return h.Added
	case !h.MaxDeleted.Less(first), first.Less(id):
		return Unknown
	case id == first:
		return h.Added - s.root.len + 1
	}
	return h.Added - s.root.len
}
