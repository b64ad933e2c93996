package acl

import (
	"crypto/sha256"
	"encoding/hex"
)

// stepCost is that of turning to a selector or a pattern, in byte comparisons.
const stepCost = 8

// A Cost bounds the work of checking a name, in byte comparisons.
type Cost struct{ fixed, perByte int }

// Of returns it for a name.
func (c Cost) Of(name []byte) int { return c.fixed + c.perByte*len(name) }

// add counts a pattern in. From the pattern's own length on, the bound on its work is a straight line.
func (c *Cost) add(p *pattern) {
	base := p.matcher.Cost(len(p.text))
	c.fixed += stepCost + base
	c.perByte += p.matcher.Cost(len(p.text)+1) - base
}

// Cost returns that of checking a key or a channel against every selector.
func (r *Rules) Cost() Cost { return r.cost }

func costOf(selectors []Selector) (total Cost) {
	for i := range selectors {
		total.fixed += stepCost
		for _, patterns := range [][]pattern{selectors[i].keys.patterns, selectors[i].channels.patterns} {
			for j := range patterns {
				total.add(&patterns[j])
			}
		}
	}
	return total
}

// Length returns about how many bytes it takes to write the rules out.
func (r *Rules) Length() int { return r.selectorsLength + len(r.passwords)*hex.EncodedLen(sha256.Size) }

func lengthOf(selectors []Selector) (total int) {
	const perWord, perSelector = 4, 32
	for i := range selectors {
		s := &selectors[i]
		total += perSelector
		for _, rule := range s.commands.rules {
			total += perWord + len(rule)
		}
		for _, patterns := range [][]pattern{s.keys.patterns, s.channels.patterns} {
			for j := range patterns {
				total += perWord + len(patterns[j].text)
			}
		}
	}
	return total
}
