package load

import (
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/bloom"
)

// The versions of RedisBloom's encoding that added a field. Those before had only 32-bit hashes.
const (
	bloomWithOptions   = 2
	bloomWithExpansion = 4
)

func (b *builder) fillFromModule(t rdb.Type) {
	switch id := rdb.ModuleID(b.d.Length()); {
	case id.Name() != value.Bloom.String():
		b.d.Failf("the type %s is %w", id.Name(), rdb.ErrUnsupported)
	case t == rdb.TypeModulePreGA || id.Version() < bloomWithOptions || id.Version() > bloomWithExpansion:
		b.d.Failf("version %d of the type %s is %w", id.Version(), id.Name(), rdb.ErrUnsupported)
	default:
		b.fillBloom(id.Version())
	}
}

func (b *builder) fillBloom(version int) {
	d := b.d
	items, layers, options, expansion := d.ModuleUint(), d.ModuleUint(), d.ModuleUint(), uint64(2)
	if version >= bloomWithExpansion {
		expansion = d.ModuleUint()
	}
	filler, err := bloom.NewFiller(b.cell, options, expansion)
	for d.Fail(err); layers > 0 && d.OK(); layers-- {
		d.Release()
		layer := bloom.SavedLayer{
			Capacity: d.ModuleUint(), ErrorRate: d.ModuleDouble(), Hashes: d.ModuleUint(), BitsPerItem: d.ModuleDouble(),
			Bits: d.ModuleUint(), Log2Bits: d.ModuleUint(), Content: d.ModuleString(),
		}
		d.Fail(filler.AddLayer(&layer, d.ModuleUint()))
	}
	if d.ModuleEnd(); d.OK() {
		d.Fail(filler.Finish(items))
	}
}
