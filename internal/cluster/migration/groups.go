package migration

import (
	"bytes"
	"sort"

	"github.com/sorrel-db/sorrel/internal/rdb"
)

const pendingPerPage = 1024

type pendingEntry struct {
	id               entryID
	time, deliveries int64
	owner            int // 1 + the index of its consumer, or 0 if it has been released
}

// A group is what commands have to add of one that is too large for its stream's payload.
type group struct {
	name      []byte
	last      entryID
	read      uint64
	consumers [][]byte
	// The payload may have the group without entries, and then its first few consumers.
	isRestored        bool
	restoredConsumers int

	pages    [][]pendingEntry // in order, and in pages so that no step copies them all
	count    int
	released []*pendingEntry // in the order in which they are to be claimed
}

func (g *group) at(i int) *pendingEntry { return &g.pages[i/pendingPerPage][i%pendingPerPage] }

func (g *group) add(p pendingEntry) {
	if g.count%pendingPerPage == 0 {
		g.pages = append(g.pages, nil)
	}
	last := &g.pages[len(g.pages)-1]
	*last, g.count = append(*last, p), g.count+1
}

// readGroups adds about pieceSize of the groups to the payload, and returns those that it lacks in whole or in part.
func (s *streamRestater) readGroups() (unfinished []*group) {
	var restored []byte
	var count uint64
	for range s.in.Count {
		room := pieceSize - len(restored)
		piece := s.in.FrameStreamGroup(s.format, int64(max(room, 0)))
		if piece == nil {
			g := new(group)
			piece, unfinished = s.readGroup(g, room), append(unfinished, g)
		}
		if piece != nil {
			restored, count = append(restored, piece...), count+1
		}
	}
	s.payload = append(rdb.AppendLength(s.payload, count), restored...)
	return unfinished
}

// readGroup returns as much of one as there is room for in the payload, or nil. That has no pending entries.
func (s *streamRestater) readGroup(g *group, room int) (restored []byte) {
	d := s.in
	d.Release()
	g.name, g.last, g.read = bytes.Clone(d.String()), makeID(d.Length(), d.Length()), d.Length()
	for range d.Count {
		g.add(pendingEntry{id: makeID(d.StreamID()), time: d.Millis(), deliveries: int64(d.Length())})
		s.stash.pacer.Yield()
	}
	room -= len(g.name)
	consumers := s.readConsumers(g, room)
	if s.format >= rdb.TypeStream5 {
		s.eachPending(g, func(p *pendingEntry) { g.released = append(g.released, p) })
		consumers = rdb.AppendLength(consumers, 0)
	}
	if g.isRestored = room > 0; !g.isRestored {
		return nil
	}
	restored = rdb.AppendRawString(nil, g.name)
	for _, n := range []uint64{g.last.ms, g.last.seq, g.read, 0, uint64(g.restoredConsumers)} {
		restored = rdb.AppendLength(restored, n)
	}
	return append(restored, consumers...)
}

// readConsumers notes whose each entry is, and returns the first consumers for the payload.
func (s *streamRestater) readConsumers(g *group, room int) (restored []byte) {
	d := s.in
	for range d.Count {
		d.Release()
		name, before := bytes.Clone(d.String()), len(restored)
		if restored = rdb.AppendMillis(rdb.AppendRawString(restored, name), d.Millis()); s.format >= rdb.TypeStream3 {
			restored = rdb.AppendMillis(restored, d.Millis())
		}
		if restored = rdb.AppendLength(restored, 0); len(restored) <= room && g.restoredConsumers == len(g.consumers) {
			g.restoredConsumers++
		} else {
			restored = restored[:before]
		}
		g.consumers = append(g.consumers, name)
		s.eachPending(g, func(p *pendingEntry) { p.owner = len(g.consumers) })
		s.stash.pacer.Yield()
	}
	return restored
}

// eachPending reads a list of IDs, and visits their entries.
func (s *streamRestater) eachPending(g *group, visit func(*pendingEntry)) {
	for range s.in.Count {
		id := makeID(s.in.StreamID())
		if i, found := sort.Find(g.count, func(i int) int { return id.compare(g.at(i).id) }); found {
			visit(g.at(i))
		} else {
			s.in.Failf("a group lists an entry that is not pending")
		}
		s.stash.pacer.Yield()
	}
}

// finish gives a group all that the payload lacked, in a stream that is still empty.
func (s *streamRestater) finish(g *group) {
	if !g.isRestored {
		s.begin("XGROUP", []byte("CREATE")).arg(s.name).arg(g.name).id(g.last).word("ENTRIESREAD").int(int64(g.read))
	}
	for _, consumer := range g.consumers[g.restoredConsumers:] {
		s.begin("XGROUP", []byte("CREATECONSUMER")).arg(s.name).arg(g.name).arg(consumer)
	}
	for i := 0; i < g.count && s.err == nil; i++ {
		if p := g.at(i); p.owner != 0 {
			s.standIn(p.id)
			s.begin("XCLAIM", s.name).arg(g.name).arg(g.consumers[p.owner-1]).int(0).id(p.id).
				word("TIME").int(p.time).word("RETRYCOUNT").int(p.deliveries).word("FORCE").word("JUSTID")
		}
	}
	for _, p := range g.released {
		s.standIn(p.id)
		s.begin("XNACK", s.name).arg(g.name).word("FAIL").word("IDS").int(1).id(p.id).word("RETRYCOUNT").int(p.deliveries).word("FORCE")
	}
}
