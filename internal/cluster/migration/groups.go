package migration

import (
	"bytes"
	"cmp"
	"sort"

	"github.com/sorrel-db/sorrel/internal/rdb"
)

const (
	// maxRestoredPending is how many of a stream's pending entries are restored with its groups. The others are claimed one by one.
	maxRestoredPending = 1024
	pendingPerPage     = 1024
)

type pendingEntry struct {
	ms, seq, deliveries uint64
	time                int64
	owner               int // 1 + the index of its consumer, or 0 if it has been released
}

// A group is the pending entries of a stream's group, in order. They are in pages, so that no step copies them all.
type group struct {
	name      []byte
	consumers [][]byte
	pages     [][]pendingEntry
	count     int
}

func (g *group) at(i int) *pendingEntry { return &g.pages[i/pendingPerPage][i%pendingPerPage] }

func (g *group) add(p pendingEntry) {
	if g.count%pendingPerPage == 0 {
		g.pages = append(g.pages, nil)
	}
	last := &g.pages[len(g.pages)-1]
	*last, g.count = append(*last, p), g.count+1
}

func (g *group) find(ms, seq uint64) (i int, found bool) {
	return sort.Find(g.count, func(i int) int { return cmp.Or(cmp.Compare(ms, g.at(i).ms), cmp.Compare(seq, g.at(i).seq)) })
}

// groups adds a stream's to the payload, and returns those whose consumers it has left without their entries.
func (r *restater) groups(t rdb.Type) (unclaimed []*group) {
	d, room := r.in, maxRestoredPending
	for range r.copyCount(&r.payload) {
		g := &group{name: bytes.Clone(d.String())}
		r.payload = rdb.AppendRawString(r.payload, g.name)
		for range 3 { // its last ID, and how many entries it has read
			r.payload = rdb.AppendLength(r.payload, d.Length())
		}
		for range d.Count {
			ms, seq := d.StreamID()
			g.add(pendingEntry{ms: ms, seq: seq, time: d.Millis(), deliveries: d.Length()})
			r.stash.pacer.Yield()
		}
		whole := g.count <= room
		if whole {
			room -= g.count
		} else {
			unclaimed = append(unclaimed, g)
		}
		owners := r.owners(g, t, whole)
		r.payload = append(g.appendPending(r.payload), owners...)
	}
	return unclaimed
}

// copyCount is [rdb.Decoder.Count] for one that also goes into a payload.
func (r *restater) copyCount(to *[]byte) func(yield func() bool) {
	return func(yield func() bool) {
		n := r.in.Length()
		for *to = rdb.AppendLength(*to, n); n > 0 && r.in.OK() && yield(); {
			n--
		}
	}
}

// owners reads the rest of a group, which says whose each entry is, and returns it for the payload.
func (r *restater) owners(g *group, t rdb.Type, whole bool) (out []byte) {
	d := r.in
	for range r.copyCount(&out) {
		name := bytes.Clone(d.String())
		g.consumers = append(g.consumers, name)
		if out = rdb.AppendMillis(rdb.AppendRawString(out, name), d.Millis()); t >= rdb.TypeStream3 {
			out = rdb.AppendMillis(out, d.Millis())
		}
		if whole {
			r.copyIDs(&out)
			continue
		}
		out = rdb.AppendLength(out, 0)
		for range d.Count {
			if i, found := g.find(d.StreamID()); found {
				g.at(i).owner = len(g.consumers)
			} else {
				d.Failf("a consumer has an entry that is not pending")
			}
			r.stash.pacer.Yield()
		}
	}
	if t >= rdb.TypeStream5 {
		r.copyIDs(&out) // those that were released
	}
	return out
}

func (r *restater) copyIDs(to *[]byte) {
	for range r.copyCount(to) {
		ms, seq := r.in.StreamID()
		*to = rdb.AppendStreamID(*to, ms, seq)
	}
}

// appendPending appends the entries that no owner has been noted for.
func (g *group) appendPending(payload []byte) []byte {
	var list []byte
	var count uint64
	for i := range g.count {
		if p := g.at(i); p.owner == 0 {
			list = rdb.AppendLength(rdb.AppendMillis(rdb.AppendStreamID(list, p.ms, p.seq), p.time), p.deliveries)
			count++
		}
	}
	return append(rdb.AppendLength(payload, count), list...)
}

// claim gives a group's consumers their entries, in a stream that is still empty. Only an entry that exists can be
// claimed, and many that are pending no longer do. So each has a stand-in for a moment, and the stream is then wound back.
func (r *restater) claim(name []byte, g *group) {
	for i := 0; i < g.count && r.err == nil; i++ {
		if p := g.at(i); p.owner != 0 {
			r.begin("XADD", name).id(p.ms, p.seq).word("").word("")
			r.begin("XCLAIM", name).arg(g.name).arg(g.consumers[p.owner-1]).int(0).id(p.ms, p.seq).
				word("TIME").int(p.time).word("RETRYCOUNT").int(int64(p.deliveries)).word("FORCE").word("JUSTID")
		}
		if (i+1)%pendingPerPage == 0 || i+1 == g.count {
			r.begin("XTRIM", name).word("MAXLEN").int(0)
		}
	}
	r.begin("XSETID", name).id(0, 0)
}
