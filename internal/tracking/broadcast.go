package tracking

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/push"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// MaxPrefix is the longest prefix. It bounds the lookups that a change costs.
const MaxPrefix = 1024

// maxDroppedAtOnce is the most prefixes that a follower takes away before it has left.
const maxDroppedAtOnce = 1024

// fewGroups is the most that an empty map may keep room for.
const fewGroups = 256

// prefixes are those that have followers. A name is looked up once for each length that they come in.
type prefixes struct {
	count atomic.Int64

	mu       sync.RWMutex
	groups   map[string]*group
	grown    bool // groups has held more than fewGroups
	ofLength [MaxPrefix + 1]int32
	lengths  []int // rising
}

// A group is the followers of one prefix.
type group struct {
	prefix    string
	followers push.Roster[*Follower]
}

func (p *prefixes) add(prefix string, f *Follower) {
	p.mu.Lock()
	defer p.mu.Unlock()
	g := p.groups[prefix]
	if g == nil {
		if g = (&group{prefix: prefix}); p.groups == nil {
			p.groups = map[string]*group{}
		}
		p.groups[prefix] = g
		p.grown = p.count.Add(1) > fewGroups || p.grown
		p.ofLength[len(prefix)]++
		if at, found := slices.BinarySearch(p.lengths, len(prefix)); !found {
			p.lengths = slices.Insert(p.lengths, at, len(prefix))
		}
	}
	g.followers.Add(f)
}

func (p *prefixes) noteLeaver(prefix string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	g := p.groups[prefix]
	if g.followers.NoteLeaver(); g.followers.Len() > 0 {
		return
	}
	if delete(p.groups, prefix); p.count.Add(-1) == 0 && p.grown {
		p.groups, p.grown = nil, false // a map never shrinks
	}
	if p.ofLength[len(prefix)]--; p.ofLength[len(prefix)] == 0 {
		p.lengths = slices.DeleteFunc(p.lengths, func(n int) bool { return n == len(prefix) })
	}
}

func (p *prefixes) noteLeavers(prefixes []string) {
	for _, prefix := range prefixes {
		p.noteLeaver(prefix)
	}
}

func (t *Table) dropPrefixes(prefixes []string) {
	if len(prefixes) > maxDroppedAtOnce {
		t.janitor.done.Go(func() { t.prefixes.noteLeavers(prefixes) })
	} else {
		t.prefixes.noteLeavers(prefixes)
	}
}

// A match is a change to a key that has a group's prefix.
type match struct {
	group *group
	keyspace.Change
}

func (p *prefixes) appendMatches(matches []match, c keyspace.Change) []match {
	p.mu.RLock()
	defer p.mu.RUnlock()
	for _, length := range p.lengths {
		if length > len(c.Name) {
			break
		}
		if g := p.groups[string(c.Name[:length])]; g != nil {
			matches = append(matches, match{g, c})
		}
	}
	return matches
}

// broadcast sends each group one message, which names each of its changed keys once.
func (t *Table) broadcast(changes []keyspace.Change, needs journal.Offset) {
	if t.prefixes.count.Load() == 0 {
		return
	}
	matches := make([]match, 0, 8)
	for _, c := range changes {
		matches = t.prefixes.appendMatches(matches, c)
	}
	slices.SortFunc(matches, func(a, b match) int {
		return cmp.Or(strings.Compare(a.group.prefix, b.group.prefix), bytes.Compare(a.Name, b.Name))
	})
	for len(matches) > 0 {
		n := 1
		for n < len(matches) && matches[n].group == matches[0].group {
			n++
		}
		t.tellGroup(matches[:n], needs)
		matches = matches[n:]
	}
}

func (t *Table) tellGroup(matches []match, needs journal.Offset) {
	c := &t.courier
	all := c.listMatches(matches, nil)
	defer all.Release()
	// Nearly always one client has made all the changes, so the search below is rare.
	oneWriter := !slices.ContainsFunc(matches, func(m match) bool { return m.By != matches[0].By })
	for _, f := range matches[0].group.followers.Members() {
		switch {
		case oneWriter && f.ignores(matches[0].By):
		case oneWriter || !f.options.Load().NoLoop:
			c.send(f, &c.keys, all, needs)
		default:
			others := c.listMatches(matches, f)
			c.send(f, &c.keys, others, needs)
			others.Release()
		}
	}
}

// listMatches encodes the distinct names among sorted matches, but for the changes that a follower, if any, ignores.
func (c *courier) listMatches(matches []match, f *Follower) *push.Body {
	names := make([][]byte, 0, 8)
	for _, m := range matches {
		if f == nil || m.By != f.self.ID {
			names = append(names, m.Name)
		}
	}
	return c.list(slices.CompactFunc(names, bytes.Equal)...)
}

// checkOverlap refuses the first added prefix that starts, or starts with, a known one or a later one.
// All is both lists, sorted.
func checkOverlap(all, known, added []string) error {
	if len(all) < 2 {
		return nil
	}
	overlapping := map[string]bool{}
	for root, i := 0, 1; i < len(all); i++ {
		if strings.HasPrefix(all[i], all[root]) {
			overlapping[all[root]], overlapping[all[i]] = true, true
		} else {
			root = i
		}
	}
	first := slices.IndexFunc(added, func(prefix string) bool { return overlapping[prefix] })
	if first < 0 {
		return nil
	}
	prefix := added[first]
	overlaps := func(other string) bool { return strings.HasPrefix(other, prefix) || strings.HasPrefix(prefix, other) }
	others, what := known, "an existing"
	if !slices.ContainsFunc(known, overlaps) {
		others, what = added[first+1:], "another provided"
	}
	return resp.Errorf("ERR Prefix '%s' overlaps with %s prefix '%s'. Prefixes for a single client must not overlap.",
		upToNUL(prefix), what, upToNUL(others[slices.IndexFunc(others, overlaps)]))
}

// upToNUL returns as much of a prefix as Redis shows.
func upToNUL(prefix string) string {
	shown, _, _ := strings.Cut(prefix, "\x00")
	return shown
}
