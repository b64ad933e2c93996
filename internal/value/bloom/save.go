package bloom

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/value"
)

// savedVersion is that of RedisBloom's encoding.
const savedVersion = 4

func savedAs(*value.Cell, rdb.Dialect) value.Format { return value.Common(rdb.TypeModule) }

func save(c *value.Cell, e *value.Encoder, _ rdb.Type) { Open(c).header.save(c, e) }

// freeze needs only the header, since bits keep their offsets. The image knows a chunk by its offset too.
func freeze(c *value.Cell, _ rdb.Type) value.Writer {
	h := slices.Clone(Open(c).header)
	if c.Image != nil {
		c.Image.State = h.bytes()
	}
	return h.save
}

// save writes the layers that the header has, of the filter in a cell.
func (h header) save(c *value.Cell, e *value.Encoder) {
	e.Uint(uint64(rdb.NewModuleID(value.Bloom.String(), savedVersion)))
	for _, n := range [...]uint64{h.items(), uint64(h.layers()), uint64(h.options()), uint64(h.expansion())} {
		e.Out = rdb.AppendModuleUint(e.Out, n)
	}
	for i, at := 0, 0; i < h.layers(); i++ {
		l := h.layer(i)
		e.Out = rdb.AppendModuleDouble(rdb.AppendModuleUint(e.Out, l.capacity()), l.errorRate())
		e.Out = rdb.AppendModuleDouble(rdb.AppendModuleUint(e.Out, uint64(l.hashes())), l.bitsPerItem())
		e.Out = rdb.AppendModuleUint(rdb.AppendModuleUint(e.Out, l.bits()), uint64(l[log2BitsAt]))
		e.Out = rdb.AppendModuleStringTag(e.Out)
		e.Length(l.bytes())
		for end := at + l.bytes(); at < end; at = min(end, at-at%pageSize+pageSize) {
			f := Open(c)
			if !c.WritePage(mem.Ref(at), e, func(e *value.Encoder) { e.Raw(f.Chunk(at)) }) {
				return
			}
		}
		e.Out = rdb.AppendModuleUint(e.Out, l.items())
	}
	e.Out = rdb.AppendModuleEnd(e.Out)
}

// keep precedes a change to the bits at an offset, in a cell that has an Image.
func (f *Filter) keep(at int) {
	if frozenSize, _ := f.cell.Image.State.(int); at >= frozenSize {
		return
	}
	start := at - at%pageSize
	for i, layerStart := 0, 0; layerStart <= at; i++ {
		start = max(start, layerStart)
		layerStart += f.header.layer(i).bytes()
	}
	f.cell.KeepPage(mem.Ref(start), func(e *value.Encoder) { e.Raw(f.Chunk(start)) })
}
