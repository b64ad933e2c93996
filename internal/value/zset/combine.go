package zset

import (
	"cmp"
	"hash/maphash"
	"iter"
	"math"
	"slices"

	"github.com/sorrel-db/sorrel/internal/value"
)

// A Source is a collection that can be combined with others. A [Set] is one.
type Source interface {
	Len() int
	Members() iter.Seq2[[]byte, float64]
	Score(name []byte) (float64, bool)
}

// An Input is a source and the factor for its scores.
type Input struct {
	Source
	Weight float64
}

// An Aggregate says how the weighted scores that a member has in several inputs become one.
type Aggregate uint8

// The aggregates.
const (
	Sum Aggregate = iota
	Min
	Max
	Count // the sum of the weights alone
)

func (a Aggregate) weigh(in Input, score float64) float64 {
	if a == Count {
		return in.Weight
	}
	return float64(in.Weight * score) // the conversion forbids fusing it with the sum
}

func (a Aggregate) merge(total, score float64) float64 {
	switch {
	case a == Sum || a == Count:
		return zeroIfNaN(total + score)
	case a == Min && score < total, a == Max && score > total:
		return score
	}
	return total
}

func zeroIfNaN(score float64) float64 {
	if math.IsNaN(score) {
		return 0
	}
	return score
}

// sortBySize also fixes the order in which scores are added, and so their rounding, as Redis's.
func sortBySize(inputs []Input) {
	slices.SortStableFunc(inputs, func(a, b Input) int { return cmp.Compare(a.Len(), b.Len()) })
}

// Union returns the members that are in any input. It reorders the inputs.
func Union(env *value.Env, inputs []Input, how Aggregate) *Builder {
	sortBySize(inputs)
	u := &union{env: env}
	for _, in := range inputs {
		u.include(in, how)
	}
	u.slots = nil
	return &u.Builder
}

// Intersection yields the members that are in all of one or more inputs, which it reorders.
func Intersection(env *value.Env, inputs []Input, how Aggregate) iter.Seq2[[]byte, float64] {
	sortBySize(inputs)
	return func(yield func([]byte, float64) bool) {
	candidates:
		for name, score := range inputs[0].Members() {
			total := zeroIfNaN(how.weigh(inputs[0], score))
			for _, in := range inputs[1:] {
				other, found := lookUp(env, in, name)
				if !found {
					continue candidates
				}
				total = how.merge(total, how.weigh(in, other))
			}
			if !yield(name, total) {
				return
			}
		}
	}
}

// Difference yields the members of the first input that are in no other. It ignores the weights.
func Difference(env *value.Env, inputs []Input) iter.Seq2[[]byte, float64] {
	return func(yield func([]byte, float64) bool) {
		// Inputs that are smaller than the first are pooled, or many of them would each cost a lookup.
		first, pool := inputs[0], union{env: env}
		var others []Input
		for _, in := range inputs[1:] {
			if len(inputs) > 2 && in.Len() < first.Len() {
				pool.include(in, Count)
			} else {
				others = append(others, in)
			}
		}
		for name, score := range first.Members() {
			excluded := pool.has(name) || slices.ContainsFunc(others, func(in Input) bool {
				_, found := lookUp(env, in, name)
				return found
			})
			if !excluded && !yield(name, score) {
				return
			}
		}
	}
}

func lookUp(env *value.Env, in Input, name []byte) (float64, bool) {
	env.Spend(2*value.ElementCost + len(name))
	return in.Score(name)
}

// A union is a Builder with an index of its names. A name's slot is proportional to the
// hash that orders all large inputs, so each of them sweeps the index from end to end.
type union struct {
	Builder
	env   *value.Env
	slots []uint32 // a record's index plus one, or 0
}

func (u *union) include(in Input, how Aggregate) {
	u.env.Spend(2 * in.Len() * value.ElementCost)
	u.reserve(in.Len())
	for name, score := range in.Members() {
		score = zeroIfNaN(how.weigh(in, score))
		if slot, hash := u.find(name); *slot != 0 {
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
		u.slots = make([]uint32, 2*need+1)
		for i := range u.records {
			*u.probe(u.records[i].hash, func(*record) bool { return false }) = uint32(i + 1)
		}
	}
}

func (u *union) has(name []byte) bool {
	if u.Len() == 0 {
		return false
	}
	slot, _ := u.find(name)
	return *slot != 0
}

// find returns a name's slot, or the empty one that it would take.
func (u *union) find(name []byte) (slot *uint32, hash uint32) {
	hash = uint32(maphash.Bytes(u.env.Seed, name) >> 32)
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
