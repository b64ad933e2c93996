// Package zset is the sorted set: distinct names, ordered by score and then by name.
//
// A small set is packed: a count of two bytes, then each name and its score, in
// order. Everyday scores take from one to seven bytes, and the rest nine.
//
// A large set is a table of members, whose items hold the names and scores, beside a
// counted B+tree of their Refs. A leaf is nothing but five-byte Refs, each with its score
// rounded to four bytes, in a block that is cut to fit. So the tree costs about 10 bytes a
// member however full its leaves are, and the whole about 25 beyond the name and the
// score. A member finds its own place in a leaf by its Ref. Any other search visits items
// only where scores tie, and within a leaf loads those in at most two batches.
//
// Whole scores in the leaves would break a few more ties, for 4 more bytes a member.
//
// A query of either form is first turned into a [Span] of ranks, which can then be counted, walked or removed.
package zset

import (
	"errors"
	"math"

	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/members"
)

// Type returns what the keyspace needs to know of sorted sets.
func Type() *value.Type {
	return &value.Type{
		Kind: value.SortedSet,
		Encoding: func(c *value.Cell) string {
			if c.Root == 0 {
				return "listpack"
			}
			return "skiplist"
		},
		Bytes:    func(c *value.Cell) int { return Of(c).large().bytes() },
		Clone:    func(c *value.Cell) mem.Ref { return Of(c).large().clone() },
		Format:   savedAs,
		Save:     save,
		Freeze:   freeze,
		Relocate: relocate,
		Free:     func(c *value.Cell) { Of(c).large().free(c.Root) },
	}
}

// A Set is a view of a cell that is empty or holds a sorted set. Scores are never NaN.
type Set struct{ cell *value.Cell }

// Of returns the sorted set in a cell.
func Of(c *value.Cell) Set { return Set{c} }

func (z Set) isLarge() bool { return z.cell.Root != 0 }
func (z Set) small() small  { return small{z.cell} }
func (z Set) large() large  { return large{z.cell.Env, mem.At[root](z.cell.Heap, z.cell.Root)} }

// Len returns the number of members.
func (z Set) Len() int {
	if z.isLarge() {
		return z.large().members.Len()
	}
	return z.small().len()
}

// Score returns a member's score, and whether there is such a member.
func (z Set) Score(name []byte) (float64, bool) {
	if z.isLarge() {
		var it members.Item
		return z.large().find(name, &it)
	}
	e, found := z.small().find(name)
	return e.score, found
}

// Rank returns how many members come before one, its score, and whether there is such a member.
func (z Set) Rank(name []byte) (rank int, score float64, found bool) {
	if !z.isLarge() {
		e, found := z.small().find(name)
		return e.rank, e.score, found
	}
	var it members.Item
	if score, found = z.large().find(name, &it); found {
		rank = z.large().rankOf(&it)
	}
	return rank, score, found
}

// LookAhead comes before the use of names[i], where a command uses every step-th name in turn.
func (z Set) LookAhead(names [][]byte, i, step int) {
	members.LookAhead(z.cell, names, i, step, 4*value.ElementCost)
}

// A Mode is a set of options to Add.
type Mode uint8

// The options.
const (
	OnlyNew      Mode = 1 << iota // leave existing members alone
	OnlyExisting                  // add no member
	OnlyGreater                   // lower no score
	OnlyLess                      // raise no score
	Increment                     // add to the member's score, if it has one
)

// An Outcome is what Add did.
type Outcome uint8

// The outcomes.
const (
	Skipped   Outcome = iota // the mode forbade it
	Unchanged                // the member had that score already
	Updated
	Added
)

// ErrNaN refuses an increment that would add infinities of opposite signs.
var ErrNaN = errors.New("the score would not be a number")

// decide returns what is to become of a member, given its score if it exists.
func (m Mode) decide(score, old float64, exists bool) (float64, Outcome, error) {
	switch {
	case exists && m&OnlyNew != 0, !exists && m&OnlyExisting != 0:
		return 0, Skipped, nil
	case !exists:
		return score, Added, nil
	case m&Increment != 0:
		score += old
	}
	switch {
	case math.IsNaN(score):
		return 0, Skipped, ErrNaN
	case m&OnlyGreater != 0 && score <= old, m&OnlyLess != 0 && score >= old:
		return 0, Skipped, nil
	case score == old:
		return score, Unchanged, nil
	}
	return score, Updated, nil
}

// Add adds a member or changes its score, and returns the new score. Only an Increment can fail.
func (z Set) Add(name []byte, score float64, mode Mode) (float64, Outcome, error) {
	if !z.isLarge() {
		old, exists := z.small().find(name)
		next, outcome, err := mode.decide(score, old.score, exists)
		if outcome < Updated {
			return next, outcome, err
		}
		if exists || fitsPacked(z.cell.Limits, z.Len()+1, len(name), len(z.cell.Packed)+len(name)) {
			z.small().put(old, name, next)
			return next, outcome, nil
		}
		z.enlarge()
	}
	var it members.Item
	l := z.large()
	old, exists := l.find(name, &it)
	score, outcome, err := mode.decide(score, old, exists)
	if outcome >= Updated {
		l.put(&it, name, score)
		z.cell.Changed = true
	}
	return score, outcome, err
}

// Expect announces that n members are about to be given to Add. As in Redis, more than
// a packed set may hold make the set large, even if they turn out to be repeats.
// At least one must be added to a set that is empty.
func (z Set) Expect(n int) {
	if !z.isLarge() && n > z.cell.Limits.SortedSetEntries {
		z.enlarge()
	}
}

// Remove takes out a member, and reports whether there was one.
func (z Set) Remove(name []byte) bool {
	if !z.isLarge() {
		e, found := z.small().find(name)
		if found {
			z.small().cut(e.at, e.end, 1)
		}
		return found
	}
	var it members.Item
	l := z.large()
	_, found := l.find(name, &it)
	if found {
		l.remove(&it)
		z.shrunk()
	}
	return found
}

// RemoveSpan takes out the members with some ranks.
func (z Set) RemoveSpan(span Span) {
	switch {
	case span.Len() == 0:
	case z.isLarge() && span.Len() == 1:
		z.large().removeAt(span.Start)
		z.shrunk()
	case z.isLarge():
		z.cell.Spend(2 * span.Len() * value.ElementCost)
		z.large().removeSpan(span)
		z.shrunk()
	default:
		z.small().removeSpan(span)
	}
}

func (z Set) shrunk() {
	if z.cell.Changed = true; z.Len() == 0 {
		z.large().free(z.cell.Root)
		z.cell.Root = 0
	}
}

func (z Set) enlarge() {
	var b Builder
	for name, score := range z.each {
		b.Add(name, score)
	}
	z.cell.Packed, z.cell.Root, z.cell.Changed = nil, b.buildLarge(z.cell.Env), true
}
