package stream

import (
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/packed"
)

// A stream in a format without a window gets the loader's, which is this unless it was set otherwise.
const stockWindowSeconds, stockWindowEntries = 100, 100

func savedAs(c *value.Cell, dialect rdb.Dialect) value.Format {
	s, released := Open(c), false
	s.EachGroup(func(g Group) { released = released || g.Released() > 0 })
	m := &s.root.memory
	usual := m.window == Window{c.Limits.StreamIdempotenceSeconds, c.Limits.StreamIdempotenceEntries}
	stock := m.window == Window{stockWindowSeconds, stockWindowEntries}
	// Where the format can state a window, it is left out only if no loader could get it wrong.
	implied := usual && stock || dialect == rdb.Valkey && (usual || stock)
	switch {
	case released:
		return value.Format{Type: rdb.TypeStream5, Since: rdb.Version14}
	case m.counts != Counts{}, m.byAge.len > 0, !implied:
		return value.Format{Type: rdb.TypeStream4, Since: rdb.Version13}
	}
	return value.Common(rdb.TypeStream3)
}

func save(c *value.Cell, e *value.Encoder, as rdb.Type) {
	w := saver{Stream: Open(c), e: e, as: as}
	w.save()
}

func freeze(c *value.Cell, as rdb.Type) value.Writer {
	frozen := *Open(c).root
	return func(c *value.Cell, e *value.Encoder) {
		w := saver{Stream: Stream{c, &frozen}, e: e, as: as}
		w.save()
	}
}

// A saver writes a stream. Any walk may pause, so it borrows nothing across one.
type saver struct {
	Stream
	e       *value.Encoder
	as      rdb.Type
	stopped bool
}

func (w *saver) save() {
	r := w.root
	w.list(&r.pages, func(rec record) {
		w.stopped = !w.cell.WritePage(rec.link(), w.e, func(e *value.Encoder) { w.loadPage(rec).save(e) })
	})
	w.e.Length(int(r.len))
	w.ids(r.history.LastID, r.firstID, r.history.MaxDeleted)
	w.e.Length(int(r.history.Added))
	w.list(&r.groups.tree, w.saveGroup)
	if w.as != rdb.TypeStream3 {
		w.saveIdempotence(&r.memory)
	}
}

func (w *saver) saveGroup(r record) {
	g, e := *stateOf[group](w.Stream, named(r)), w.e
	e.String(w.nameOf(named(r)))
	w.ids(g.lastID)
	e.Length(int(g.read))
	w.list(&g.pending, func(r record) {
		w.rawID(r)
		e.Out = rdb.AppendMillis(e.Out, int64(r[timeWord]))
		e.Uint(r[deliveriesWord])
	})
	w.list(&g.consumers.tree, func(r record) {
		c := *stateOf[consumer](w.Stream, named(r))
		e.String(w.nameOf(named(r)))
		e.Out = rdb.AppendMillis(rdb.AppendMillis(e.Out, int64(c.seen)), int64(c.active))
		w.list(&c.pending, w.rawID)
	})
	if w.as == rdb.TypeStream5 {
		e.Length(g.released)
		w.walk(&g.queue, g.queue.root, g.queue.height, g.released, func(r record) { w.rawID(r[keyWords:]) })
	}
}

func (w *saver) saveIdempotence(m *idempotence) {
	e := w.e
	e.Length(m.window.Seconds)
	e.Length(m.window.Entries)
	w.list(&m.producers.tree, func(r record) {
		p := *stateOf[producer](w.Stream, named(r))
		e.String(w.nameOf(named(r)))
		w.list(&p.arrivals, func(r record) {
			e.String(w.nameOf(r.link()))
			w.ids(stateOf[receipt](w.Stream, r.link()).entry)
		})
	})
	e.Length(int(m.counts.Added))
	e.Length(int(m.counts.Duplicates))
}

func (w *saver) ids(ids ...ID) {
	for _, id := range ids {
		w.e.Uint(id.Ms)
		w.e.Uint(id.Seq)
	}
}

func (w *saver) rawID(r record) { w.e.Out = rdb.AppendStreamID(w.e.Out, r[0], r[1]) }

// list writes the count of a tree's records, and visits them.
func (w *saver) list(t *tree, visit func(record)) {
	w.e.Length(t.len)
	w.walk(t, t.root, t.height, t.len, visit)
}

// walk visits the first records below a node, up to a limit, and returns what is left of that. A record is lent until the visitor pauses.
func (w *saver) walk(t *tree, ref mem.Ref, level uint8, limit int, visit func(record)) int {
	for i := 0; limit > 0 && !w.stopped; i++ {
		n := t.node(w.Stream, ref, level)
		if i == n.len() {
			break
		}
		if level > 0 {
			limit = w.walk(t, n.at(i).link(), level-1, limit, visit)
			continue
		}
		visit(n.at(i))
		limit--
		w.e.Work += value.ElementCost
		w.stopped = w.stopped || !w.e.Pause()
	}
	return limit
}

// keep precedes a change to the page of a record, or its freeing.
func (s Stream) keep(r record) {
	if s.cell.Image != nil {
		s.cell.KeepPage(r.link(), func(e *value.Encoder) { s.page(r).save(e) })
	}
}

// The flags of an entry in Redis's node.
const (
	savedDeleted = 1 << iota
	savedSharesNames
)

// save writes the page as the node that Redis would have, deleted entries included.
func (p page) save(e *value.Encoder) {
	const idSize = 16
	e.Length(idSize)
	e.Out = rdb.AppendStreamID(e.Out, p.base.Ms, p.base.Seq)

	var buf packed.Buffer
	fields := int(p.fields)
	b := rdb.AppendIntElement(e.Listpack.Open(), int64(p.live))
	b = rdb.AppendIntElement(b, int64(p.count-p.live))
	b = rdb.AppendIntElement(b, int64(fields))
	b = appendStrings(b, p.block[pageHeaderSize:], fields, &buf)
	b = rdb.AppendIntElement(b, 0)
	total := 4 + fields
	for i := range int(p.count) {
		entry := p.entry(i)
		id, rest := p.decodeID(entry)
		flags, strings, elements := int64(entry[0]&deletedBit*savedDeleted), fields, 3
		if entry[0]&ownNamesBit == 0 {
			flags |= savedSharesNames
		}
		b = rdb.AppendIntElement(b, flags)
		b = rdb.AppendIntElement(b, int64(id.Ms-p.base.Ms))
		b = rdb.AppendIntElement(b, int64(id.Seq-p.base.Seq))
		if flags&savedSharesNames == 0 {
			var own uint64
			own, rest = uvarint(rest)
			b, strings, elements = rdb.AppendIntElement(b, int64(own)), 2*int(own), 4
		}
		b = appendStrings(b, rest, strings, &buf)
		b = rdb.AppendIntElement(b, int64(elements+strings))
		total += elements + strings + 1
	}
	e.Listpack.Close(b, total)
	e.EndListpack()
}

// appendStrings appends the first n of some packed strings to an open listpack.
func appendStrings(b, strings []byte, n int, buf *packed.Buffer) []byte {
	for range n {
		text, size := packed.Text(strings, buf)
		b, strings = rdb.AppendElement(b, text), strings[size:]
	}
	return b
}
