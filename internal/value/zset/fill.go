package zset

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/radix"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/members"
	"github.com/sorrel-db/sorrel/internal/value/packed"
)

// Pack fills an empty cell with members and their scores. If the set would not be small,
// or they are out of order, or a name comes twice, it reports false and does nothing.
func Pack(c *value.Cell, names [][]byte, scores []float64) bool {
	size, longest := packed.Measure(names)
	if !fitsPacked(c.Limits, len(names), longest, countSize+size) || !c.AreDistinct(names, 1) {
		return false
	}
	for i := 1; i < len(names); i++ {
		if !inOrder(names[i-1], scores[i-1], names[i], scores[i]) {
			return false
		}
	}
	b := c.Splice(0, 0, countSize+size+len(names)*maxScoreSize)[:countSize]
	for i, name := range names {
		b = b[:len(b)+packed.Put(b[len(b):cap(b)], name)]
		b = appendScore(b, unsignedZero(scores[i]))
	}
	c.Packed = b
	small{c}.setLen(len(names))
	return true
}

// A Filler makes a whole set faster than Add would, and fastest from members that
// come in order, either way up. Unlike a Builder it copies no name aside. Each Start needs its Finish.
type Filler struct {
	cell     *value.Cell
	repeated bool

	// While the set is packed:
	sieve  value.Sieve
	lastAt int // where its last entry is, or 0 if that is not known

	// Once it is not:
	isLarge bool
	batch   members.Batch
	keys    keyBlock
}

// A keyBlock is keys off the Go heap, where those of a large set would start a collection each time. Its zero value is empty.
type keyBlock struct {
	keys []key // its capacity is that of the block
	ref  mem.Ref
}

func newKeyBlock(env *value.Env, capacity int) keyBlock {
	ref := env.Mem.Alloc(capacity * mem.SizeOf[key]())
	return keyBlock{mem.Array[key](env.Heap, ref, capacity)[:0], ref}
}

func (b *keyBlock) add(env *value.Env, k key) {
	if len(b.keys) == cap(b.keys) {
		grown := newKeyBlock(env, max(4*maxLeaf, 2*len(b.keys)))
		grown.keys = append(grown.keys, b.keys...)
		b.free(env)
		*b = grown
	}
	b.keys = append(b.keys, k)
}

func (b *keyBlock) free(env *value.Env) {
	if b.ref != 0 {
		env.Mem.Free(b.ref, cap(b.keys)*mem.SizeOf[key]())
	}
	*b = keyBlock{}
}

// Start begins to fill an empty cell, with about so many members if that is known.
func (f *Filler) Start(c *value.Cell, expected int) {
	*f = Filler{cell: c, isLarge: expected > c.Limits.SortedSetEntries}
}

// Add adds a member.
func (f *Filler) Add(name []byte, score float64) {
	if s := (small{f.cell}); !f.isLarge {
		if fitsPacked(s.Limits, s.len()+1, len(name), len(s.Packed)+len(name)) {
			f.addSmall(s, name, score)
			return
		}
		for name, score := range Of(f.cell).each {
			f.addLarge(name, score)
		}
		s.Packed, f.isLarge = nil, true
	}
	f.addLarge(name, score)
}

func (f *Filler) addSmall(s small, name []byte, score float64) {
	if f.sieve.Add(s.Env, name) {
		s.Spend(len(s.Packed))
		if _, found := s.find(name); found {
			f.repeated = true
			return
		}
	}
	switch {
	case s.len() == 0:
		s.put(entry{}, name, score)
		f.lastAt = countSize
	case f.lastAt != 0 && s.precedes(f.lastAt, name, score):
		f.lastAt = len(s.Packed)
		s.insert(f.lastAt, name, score)
		s.setLen(s.len() + 1)
	default:
		s.Spend(len(s.Packed))
		s.put(entry{}, name, score)
		f.lastAt = 0
	}
}

// precedes reports whether the entry at a byte comes before a member.
func (s small) precedes(at int, name []byte, score float64) bool {
	ownName, ownScore := s.member(at)
	return inOrder(ownName, ownScore, name, score)
}

func inOrder(name []byte, score float64, nextName []byte, nextScore float64) bool {
	return score < nextScore || score == nextScore && bytes.Compare(name, nextName) < 0
}

func (f *Filler) addLarge(name []byte, score float64) {
	f.keys.add(f.cell.Env, addToBatch(f.cell.Env, &f.batch, name, score))
}

// Finish reports whether the names were distinct. If not, the set is fit only to be freed.
func (f *Filler) Finish() bool {
	keys, env := f.keys.keys, f.cell.Env
	if len(keys) == 0 {
		return !f.repeated
	}
	defer f.keys.free(env)
	to := newLoader(env)
	if !to.members.Join(env, &f.batch) {
		to.free(to.self)
		return false
	}
	sortKeys(env, keys)
	for _, k := range keys {
		to.list(k)
	}
	f.cell.Root, f.cell.Changed = to.finish(), true
	return !f.repeated
}

func sortKeys(env *value.Env, keys []key) {
	env.Spend(2 * len(keys) * value.ElementCost)
	compare := func(a, b key) int {
		if a.score != b.score {
			return cmp.Compare(a.score, b.score)
		}
		return bytes.Compare(members.Name(env.Heap, a.item), members.Name(env.Heap, b.item))
	}
	if compare(keys[0], keys[len(keys)-1]) > 0 {
		slices.Reverse(keys) // Redis saves from the highest down
	}
	if slices.IsSortedFunc(keys, compare) {
		return
	}
	if len(keys) < radix.MinItems {
		slices.SortFunc(keys, compare)
		return
	}
	// Half of a score's bits take half the passes, and leave only short runs to compare.
	rough := func(k key) uint64 { return num.OrderedBits(k.score) >> 32 }
	room := newKeyBlock(env, len(keys))
	radix.SortVia(keys, room.keys, rough)
	room.free(env)
	for start, end := 0, 1; start < len(keys); end++ {
		if end == len(keys) || rough(keys[end]) != rough(keys[start]) {
			slices.SortFunc(keys[start:end], compare)
			start = end
		}
	}
}
