package list

import (
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/packed"
)

func savedAs(*value.Cell, rdb.Dialect) value.Format { return value.Common(rdb.TypeListQuicklist2) }

func save(c *value.Cell, e *value.Encoder, _ rdb.Type) {
	var f leaf
	Of(c).load(&f, 0)
	e.Length(1)
	f.save(e, &c.Text)
}

// save writes a run as one node of a quicklist.
func (r *run) save(e *value.Encoder, buf *packed.Buffer) {
	if len(r.bytes) > maxRunBytes {
		text, _ := r.text(0, buf)
		e.Length(rdb.NodePlain)
		e.String(text)
		return
	}
	if r.width != 0 {
		e.Listpack.AddEach(r.bytes, r.width)
	} else {
		pack := e.Listpack.Open()
		for rest := r.bytes; len(rest) > 0; {
			text, size := packed.Text(rest, buf)
			pack, rest = rdb.AppendElement(pack, text), rest[size:]
		}
		e.Listpack.Close(pack, r.count)
	}
	e.Length(rdb.NodePacked)
	e.EndListpack()
}

func (l List) savePage(e *value.Encoder, p *node) {
	var buf packed.Buffer // the cell's may be lent out
	r := run{l.block(p)[p.start:p.end], p.count, int(p.width)}
	r.save(e, &buf)
}

// keep precedes a change to a page's elements, or its freeing.
func (l List) keep(p *node) {
	if l.cell.Image != nil && p != nil {
		l.keepPage(p)
	}
}

func (l List) keepPage(p *node) { l.cell.KeepPage(p.ref, func(e *value.Encoder) { l.savePage(e, p) }) }

func freeze(c *value.Cell, _ rdb.Type) value.Writer {
	top := Of(c).root().top
	return func(c *value.Cell, e *value.Encoder) {
		l, pages := Of(c), 0
		counted := l.eachPage(top, func(node) bool {
			pages++
			e.Work += value.ElementCost
			return e.Pause()
		})
		if e.Length(pages); counted {
			l.eachPage(top, func(p node) bool {
				return c.WritePage(p.ref, e, func(e *value.Encoder) { l.savePage(e, &p) })
			})
		}
	}
}

// eachPage goes on while visit reports true. It borrows nothing across a visit.
func (l List) eachPage(n node, visit func(node) bool) bool {
	if n.children == 0 {
		return visit(n)
	}
	for i := range n.children {
		if !l.eachPage(l.children(&n)[i], visit) {
			return false
		}
	}
	return true
}
