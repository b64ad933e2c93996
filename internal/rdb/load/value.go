package load

import (
	"errors"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/bloom"
	"github.com/sorrel-db/sorrel/internal/value/hash"
	"github.com/sorrel-db/sorrel/internal/value/list"
	"github.com/sorrel-db/sorrel/internal/value/packed"
	"github.com/sorrel-db/sorrel/internal/value/set"
	"github.com/sorrel-db/sorrel/internal/value/stream"
	"github.com/sorrel-db/sorrel/internal/value/zset"
)

var errRepeat = errors.New("a member or a field comes twice")

// elementCost is about what it takes to decode an element and store it, in bytes copied.
const elementCost = 2 * value.ElementCost

// A builder turns encoded values into Sorrel's. It keeps its working memory from one to the next.
type builder struct {
	d    *rdb.Decoder
	cell *value.Cell
	*fillers
}

// fillers take a few kilobytes, which a string does not need.
type fillers struct {
	small     rdb.Small
	list      list.Filler
	set       set.Filler
	sortedSet zset.Filler
	hash      hash.Filler
	node      rdb.StreamNode
}

// build reads a value into v, whose cell is empty. If the decoder then has an error, the cell is empty again.
func (b *builder) build(d *rdb.Decoder, t rdb.Type, v *keyspace.Whole) {
	if t == rdb.TypeString {
		v.Kind, v.String = value.String, d.String()
		return
	}
	if b.d, b.cell = d, v.Cell; b.fillers == nil {
		b.fillers = new(fillers)
	}
	if d.Peek(t, &b.small) && b.pack(t, v) {
		d.Skip(&b.small)
	} else if v.Kind = b.collection(t); !d.OK() {
		discard(v)
	}
}

// pack builds a small collection in one go. If it reports false, the cell is still empty.
func (b *builder) pack(t rdb.Type, v *keyspace.Whole) bool {
	s := &b.small
	b.cell.Spend((len(s.Texts) + len(s.Ints)) * elementCost)
	switch t {
	case rdb.TypeSetIntset:
		v.Kind = value.Set
		return set.PackInts(b.cell, s.Ints)
	case rdb.TypeSetListpack:
		v.Kind = value.Set
		return set.Pack(b.cell, s.Texts)
	case rdb.TypeHashListpack:
		v.Kind = value.Hash
		return hash.Pack(b.cell, s.Texts)
	case rdb.TypeZSetListpack:
		v.Kind = value.SortedSet
		return zset.Pack(b.cell, s.Texts, s.Scores)
	default:
		v.Kind = value.List
		return list.Pack(b.cell, s.Texts)
	}
}

func (b *builder) collection(t rdb.Type) value.Kind {
	if t > rdb.TypeValkeyHashTTL && b.d.Version().Dialect() == rdb.Valkey {
		b.d.Failf("Valkey's type numbered %d is %w", t, rdb.ErrUnsupported)
		return value.String
	}
	switch t {
	case rdb.TypeList, rdb.TypeListZiplist, rdb.TypeListQuicklist, rdb.TypeListQuicklist2:
		b.fillList(t)
		return value.List
	case rdb.TypeSet, rdb.TypeSetIntset, rdb.TypeSetListpack:
		b.fillSet(t)
		return value.Set
	case rdb.TypeZSet, rdb.TypeZSet2, rdb.TypeZSetZiplist, rdb.TypeZSetListpack:
		b.fillSortedSet(t)
		return value.SortedSet
	case rdb.TypeHash, rdb.TypeHashZipmap, rdb.TypeHashZiplist, rdb.TypeHashListpack,
		rdb.TypeHashTTLPreGA, rdb.TypeHashListpackTTLPreGA, rdb.TypeHashTTL, rdb.TypeHashListpackTTL:
		b.fillHash(t)
		return value.Hash
	case rdb.TypeStream, rdb.TypeStream2, rdb.TypeStream3, rdb.TypeStream4, rdb.TypeStream5:
		b.fillStream(t)
		return value.Stream
	case rdb.TypeModule, rdb.TypeModulePreGA:
		b.fillFromModule(t)
		return value.Bloom
	case rdb.TypeArray:
		b.d.Failf("the type array is %w", rdb.ErrUnsupported)
	default:
		b.d.Failf("the type numbered %d is %w", t, rdb.ErrUnsupported)
	}
	return value.String
}

func (b *builder) fillList(t rdb.Type) {
	b.list.Start(b.cell)
	b.d.ListInRuns(t, func(elements [][]byte) {
		size, _ := packed.Measure(elements)
		b.cell.Spend(len(elements)*value.ElementCost + size)
		b.list.AddAll(elements)
	})
	b.list.Finish()
}

func (b *builder) fillSet(t rdb.Type) {
	if b.set.Start(b.cell, b.d.ExpectedLen(t)); t == rdb.TypeSetListpack {
		b.set.KeepOrder()
	}
	b.d.Set(t, func(member []byte) {
		b.cell.Spend(elementCost + len(member))
		b.set.Add(member)
	})
	b.require(b.set.Finish(), errRepeat)
}

func (b *builder) fillSortedSet(t rdb.Type) {
	b.sortedSet.Start(b.cell, b.d.ExpectedLen(t))
	b.d.SortedSet(t, func(name []byte, score float64) {
		b.cell.Spend(elementCost + len(name))
		b.sortedSet.Add(name, score)
	})
	b.require(b.sortedSet.Finish(), errRepeat)
}

func (b *builder) fillHash(t rdb.Type) {
	b.hash.Start(b.cell, b.d.ExpectedLen(t))
	b.d.Hash(t, func(name, text []byte, deadline int64) {
		b.cell.Spend(elementCost + len(name) + len(text))
		b.hash.Add(name, text, min(clock.Time(deadline), hash.MaxDeadline))
	})
	b.require(b.hash.Finish(), errRepeat)
	if t == rdb.TypeHashListpackTTL {
		hash.In(b.cell).NoteDeadlines()
	}
}

func (b *builder) require(holds bool, otherwise error) {
	if !holds {
		b.d.Fail(otherwise)
	}
}

// isEmpty reports whether a value is a collection of nothing, which old servers could save but no key can hold.
func isEmpty(v *keyspace.Whole) bool { return v.Kind != value.String && v.Cell.IsEmpty() }

// discard frees a value that no key has taken.
func discard(v *keyspace.Whole) {
	if v.Cell.Root != 0 {
		types := [value.NumKinds]func() *value.Type{
			value.List: list.Type, value.Hash: hash.Type, value.Set: set.Type,
			value.SortedSet: zset.Type, value.Stream: stream.Type, value.Bloom: bloom.Type,
		}
		types[v.Kind]().Free(v.Cell)
	}
	v.Cell.Reset(nil, 0, 0)
}
