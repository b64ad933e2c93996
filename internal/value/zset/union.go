package zset

import (
	"hash/maphash"

	"github.com/sorrel-db/sorrel/internal/value"
)

// A union is a Builder with an index of its names. A name's slot is proportional to the
// hash that orders all large inputs, so each of them sweeps the index from end to end.
type union struct {
	Builder
	slots []uint32 // a record's index plus one, or 0
}

func (u *union) reset() {
	u.Builder.reset()
	u.slots = u.slots[:0]
}

func (u *union) include(in input, how Aggregate) {
	env := in.cell.Env
	env.Spend(2 * in.len * value.ElementCost)
	u.reserve(in.len)
	for name, score := range in.each {
		score = zeroIfNaN(how.weigh(in.weight, score))
		if slot, hash := u.find(env, name); *slot != 0 {
			r := &u.records[*slot-1]
			r.score = how.merge(r.score, score)
		} else {
			u.Add(name, score)
			u.records[u.Len()-1].hash, *slot = hash, uint32(u.Len())
		}
	}
}

// reserve makes room for n more names.
func (u *union) reserve(n int) {
	u.Grow(n)
	if need := u.Len() + n; len(u.slots) <= need+need/3 {
		u.slots = append(u.slots[:0], make([]uint32, 2*need+1)...)
		for i := range u.records {
			*u.probe(u.records[i].hash, func(*record) bool { return false }) = uint32(i + 1)
		}
	}
}

func (u *union) has(env *value.Env, name []byte) bool {
	if u.Len() == 0 {
		return false
	}
	slot, _ := u.find(env, name)
	return *slot != 0
}

// find returns a name's slot, or the empty one that it would take.
func (u *union) find(env *value.Env, name []byte) (slot *uint32, hash uint32) {
	hash = uint32(maphash.Bytes(env.Seed, name) >> 32)
	return u.probe(hash, func(r *record) bool { return r.hash == hash && string(u.name(r)) == string(name) }), hash
}

func (u *union) probe(hash uint32, matches func(*record) bool) *uint32 {
	i := int(uint64(hash) * uint64(len(u.slots)) >> 32)
	for u.slots[i] != 0 && !matches(&u.records[u.slots[i]-1]) {
		if i++; i == len(u.slots) {
			i = 0
		}
	}
	return &u.slots[i]
}
