package migration

import (
	"cmp"

	"github.com/sorrel-db/sorrel/internal/rdb"
)

// maxStandIns is how many are trimmed at a time.
const maxStandIns = 1024

type entryID struct{ ms, seq uint64 }

func makeID(ms, seq uint64) entryID { return entryID{ms, seq} }

func (id entryID) compare(other entryID) int {
	return cmp.Or(cmp.Compare(id.ms, other.ms), cmp.Compare(id.seq, other.seq))
}

// A streamRestater restores a stream without entries, but with as much of its other state as one short command
// can carry, since no other gives a consumer its times. The rest of that follows piece by piece, and then the entries.
type streamRestater struct {
	*restater
	format rdb.Type
	name   []byte

	standIns    int
	lastStandIn entryID
}

func (s *streamRestater) restate() {
	d := s.in
	for range d.Count {
		s.stash.put(d.FrameStreamNode(), 0)
	}
	var length, added uint64
	var last, first, deleted entryID
	s.payload = append(s.payload[:0], byte(s.format), 0)
	for _, field := range []*uint64{&length, &last.ms, &last.seq, &first.ms, &first.seq, &deleted.ms, &deleted.seq} {
		*field, s.payload = d.Length(), append(s.payload, 0)
	}
	added = d.Length() // a group cannot have read more than that
	s.payload = rdb.AppendLength(s.payload, added)
	unfinished, messages := s.readGroups(), newStash(s.ks.Heap())
	defer messages.close()
	if s.format >= rdb.TypeStream4 {
		s.readMessages(&messages)
	}
	if !d.OK() {
		return
	}

	s.restore(s.name, 0)
	for _, g := range unfinished {
		s.finish(g)
	}
	s.recordMessages(&messages)
	s.dropStandIns()
	s.addEntries()
	s.begin("XSETID", s.name).id(last).word("ENTRIESADDED").int(int64(added)).word("MAXDELETEDID").id(deleted)
}

func (s *streamRestater) addEntries() {
	var node rdb.StreamNode
	for framed := range s.stash.take {
		s.framed.Reset(framed, s.in.Version(), 0)
		for s.framed.StreamNode(&node); node.Next(); {
			s.begin("XADD", s.name).id(entryID{node.Ms, node.Seq})
			for _, word := range node.Pairs() {
				s.arg(word)
			}
		}
		if s.in.Fail(s.framed.Err()); !s.in.OK() || s.err != nil {
			return
		}
	}
}

// readMessages adds the memory of idempotent adds to the payload. If it is long, the messages go to a stash instead.
func (s *streamRestater) readMessages(messages *stash) {
	d := s.in
	if framed := d.FrameStreamMessages(maxRestored); framed != nil {
		s.payload = append(s.payload, framed...)
		return
	}
	seconds, entries := d.Length(), d.Length()
	var piece []byte
	for range d.Count {
		piece = rdb.AppendRawString(piece[:0], d.String())
		producerEnd := len(piece)
		for range d.Count {
			d.Release()
			piece = rdb.AppendRawString(piece[:producerEnd], d.String())
			piece = rdb.AppendStreamID(piece, d.Length(), d.Length())
			messages.put(piece, 0)
		}
	}
	added, duplicates := d.Length(), d.Length()
	added -= min(added, uint64(len(messages.pieces))) // each counts again as it is recorded
	for _, n := range []uint64{seconds, entries, 0, added, duplicates} {
		s.payload = rdb.AppendLength(s.payload, n)
	}
}

func (s *streamRestater) recordMessages(messages *stash) {
	d := &s.framed
	for piece := range messages.take {
		d.Reset(piece, s.in.Version(), 0)
		producer, message, id := d.String(), d.String(), makeID(d.StreamID())
		s.standIn(id)
		if s.begin("XIDMPRECORD", s.name).arg(producer).arg(message).id(id); s.err != nil {
			return
		}
	}
}

// standIn makes an entry exist for the next command. Only such a one can be claimed, released or recorded, and many no longer do.
func (s *streamRestater) standIn(id entryID) {
	if s.standIns == maxStandIns || id.compare(s.lastStandIn) <= 0 {
		s.dropStandIns()
	}
	s.begin("XADD", s.name).id(id).word("").word("")
	s.standIns, s.lastStandIn = s.standIns+1, id
}

// dropStandIns empties the stream and winds it back.
func (s *streamRestater) dropStandIns() {
	if s.standIns > 0 {
		s.begin("XTRIM", s.name).word("MAXLEN").int(0)
		s.begin("XSETID", s.name).id(entryID{})
		s.standIns, s.lastStandIn = 0, entryID{}
	}
}
