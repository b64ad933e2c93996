package zset

import (
	"cmp"
	"math"
	"slices"
	"weak"

	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/set"
)

// An Aggregate says how the weighted scores that a member has in several inputs become one.
type Aggregate uint8

// The aggregates.
const (
	Sum Aggregate = iota
	Min
	Max
	Count // the sum of the weights alone
)

func (a Aggregate) weigh(weight, score float64) float64 {
	if a == Count {
		return weight
	}
	return float64(weight * score) // the conversion forbids fusing it with the sum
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

// An input is a sorted set, or a plain one whose members all have the score 1.
type input struct {
	cell   *value.Cell
	plain  bool
	len    int
	weight float64
}

func (in input) each(yield func(name []byte, score float64) bool) {
	if !in.plain {
		Of(in.cell).each(yield)
		return
	}
	for name := range set.Of(in.cell).All() {
		if !yield(name, 1) {
			return
		}
	}
}

func (in input) score(name []byte) (float64, bool) {
	if in.cell.Spend(2*value.ElementCost + len(name)); in.plain {
		return 1, set.Of(in.cell).Contains(name)
	}
	return Of(in.cell).Score(name)
}

// A Combiner works out one union, intersection or difference of one or more inputs, or one excerpt.
// Each Env has one, so that combining sets allocates nothing. Once it has grown large it is held only
// weakly between commands: the collector may take it, but the next command need not give it cause to run.
type Combiner struct {
	inputs []input
	result union
	pool   union // what a difference leaves out

	env    *value.Env
	weakly weak.Pointer[Combiner]
}

// CombinerOf returns an environment's combiner, which has no inputs. Reset it after use.
func CombinerOf(env *value.Env) (c *Combiner) {
	switch kept := env.Scratch[value.SortedSet].(type) {
	case *Combiner:
		return kept
	case weak.Pointer[Combiner]:
		c = kept.Value()
	}
	if c == nil {
		c = &Combiner{env: env}
		c.weakly = weak.Make(c)
	}
	env.Scratch[value.SortedSet] = c
	return c
}

// Reset drops the inputs and the result.
func (c *Combiner) Reset() {
	clear(c.inputs)
	c.inputs = c.inputs[:0]
	c.result.reset()
	c.pool.reset()
	if cap(c.inputs) > maxKept || c.result.isLarge() || c.pool.isLarge() {
		c.env.Scratch[value.SortedSet] = c.weakly
	}
}

// Blank returns an empty result for the caller to fill, and needs no inputs.
func (c *Combiner) Blank() *Builder { return &c.result.Builder }

// Add adds an input of the kind Set or SortedSet, with the weight 1.
func (c *Combiner) Add(cell *value.Cell, kind value.Kind) {
	in := input{cell: cell, plain: kind == value.Set, weight: 1}
	if in.plain {
		in.len = set.Of(cell).Len()
	} else {
		in.len = Of(cell).Len()
	}
	c.inputs = append(c.inputs, in)
}

// Weigh sets the factor for the scores of the i-th input.
func (c *Combiner) Weigh(i int, weight float64) { c.inputs[i].weight = weight }

// sortBySize also fixes the order in which scores are added, and so their rounding, as Redis's.
func (c *Combiner) sortBySize() {
	slices.SortStableFunc(c.inputs, func(a, b input) int { return cmp.Compare(a.len, b.len) })
}

// Union returns the members that are in any input.
func (c *Combiner) Union(how Aggregate) *Builder {
	c.sortBySize()
	total := 0
	for _, in := range c.inputs {
		total += in.len
	}
	// Many inputs may overlap so much that room for them all would be absurd.
	largest := c.inputs[len(c.inputs)-1]
	largest.cell.Spend(total * value.ElementCost)
	c.result.reserve(min(total, 2*largest.len))
	for _, in := range c.inputs {
		c.result.include(in, how)
	}
	return &c.result.Builder
}

// Intersection returns the members that are in all the inputs.
func (c *Combiner) Intersection(how Aggregate) *Builder {
	c.sortBySize()
	for name, score := range c.inputs[0].each {
		if total, shared := c.total(name, score, how); shared {
			c.result.Add(name, total)
		}
	}
	return &c.result.Builder
}

// IntersectionLen counts the members that are in all the inputs, up to a limit unless that is 0.
func (c *Combiner) IntersectionLen(limit int) (n int) {
	c.sortBySize()
	if (limit == 0 || limit >= c.inputs[0].len) && !slices.ContainsFunc(c.inputs, input.isNotLarge) {
		return c.countLarge()
	}
	for name, score := range c.inputs[0].each {
		if _, shared := c.total(name, score, Count); shared {
			if n++; n == limit {
				break
			}
		}
	}
	return n
}

func (in input) isNotLarge() bool { return in.plain || !Of(in.cell).isLarge() }

// countLarge needs no scores, and so can intersect the inputs' tables as those of plain sets are.
func (c *Combiner) countLarge() int {
	shared := Of(c.inputs[0].cell).large().members.Roster(c.env)
	defer shared.Free(c.env)
	for _, in := range c.inputs[1:] {
		shared.Keep(c.env, &Of(in.cell).large().members, true)
	}
	return shared.Len()
}

// total returns the aggregate for a member of the first input, if all the others have it too.
func (c *Combiner) total(name []byte, score float64, how Aggregate) (total float64, shared bool) {
	total = zeroIfNaN(how.weigh(c.inputs[0].weight, score))
	for _, in := range c.inputs[1:] {
		if score, shared = in.score(name); !shared {
			return 0, false
		}
		total = how.merge(total, how.weigh(in.weight, score))
	}
	return total, true
}

// Difference returns the members of the first input that are in no other.
func (c *Combiner) Difference() *Builder {
	first, others := c.inputs[0], c.inputs[1:]
	if len(others) > 1 {
		// Those smaller than the first are pooled, or each would cost a lookup for every member.
		others = slices.DeleteFunc(others, func(in input) bool {
			if in.len < first.len {
				c.pool.include(in, Count)
			}
			return in.len < first.len
		})
	}
	for name, score := range first.each {
		holds := func(in input) bool {
			_, found := in.score(name)
			return found
		}
		if !c.pool.has(first.cell.Env, name) && !slices.ContainsFunc(others, holds) {
			c.result.Add(name, score)
		}
	}
	return &c.result.Builder
}

// Excerpt returns the members in a span of a set, and needs no inputs.
//
// Redis copies them in some direction to a set that starts packed, unless it has counted
// them first and found too many. A score of -0 turns to 0 until that set is outgrown.
func (c *Combiner) Excerpt(z Set, span Span, dir Direction, countedFirst bool) *Builder {
	b, limits := &c.result.Builder, z.cell.Limits
	b.Grow(span.Len())
	for name, score := range z.Walk(span, Ascending) {
		b.Add(name, score)
	}
	if countedFirst && b.Len() > limits.SortedSetEntries {
		return b
	}
	for i := range min(b.Len(), limits.SortedSetEntries) {
		r := &b.records[Span{0, b.Len()}.Slice(i, 1, dir).Start]
		if int64(r.size) > limits.SortedSetValue {
			break
		}
		r.score = unsignedZero(r.score)
	}
	return b
}
