package set

import (
	"encoding/binary"

	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/members"
)

func savedAs(c *value.Cell, _ rdb.Dialect) value.Format {
	types := [...]rdb.Type{asInts: rdb.TypeSetIntset, asStrings: rdb.TypeSetListpack, asTable: rdb.TypeSet}
	return value.Common(types[Of(c).encoding()])
}

func save(c *value.Cell, e *value.Encoder, as rdb.Type) {
	if as == rdb.TypeSetIntset {
		Of(c).ints().save(e)
		return
	}
	for member := range Of(c).All() {
		e.Listpack.Add(member)
	}
	e.EndListpack()
}

// save writes an intset: its width, which is at least two, its count and its numbers.
func (a ints) save(e *value.Encoder) {
	const header = 8
	width := max(2, 1<<a.shift)
	e.Length(header + a.len()*width)
	e.Out = binary.LittleEndian.AppendUint32(e.Out, uint32(width))
	e.Out = binary.LittleEndian.AppendUint32(e.Out, uint32(a.len()))
	if a.shift > 0 {
		e.Raw(a.b)
		return
	}
	for i := range a.len() {
		e.Out = binary.LittleEndian.AppendUint16(e.Out, uint16(a.at(i)))
	}
}

func freeze(c *value.Cell, _ rdb.Type) value.Writer {
	return Of(c).table().Freeze(c, func(e *value.Encoder, it *members.Item) { e.String(it.Name()) })
}
