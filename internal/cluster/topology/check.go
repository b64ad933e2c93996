package topology

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sorrel-db/sorrel/internal/slot"
)

// Check returns why a state that came from outside cannot be one, or nil.
func (s *State) Check() error {
	if slices.Contains(s.Nodes, nil) || slices.Contains(s.Shards, nil) || !slices.ContainsFunc(s.Nodes, func(n *Node) bool { return n.Voter }) {
		return errors.New("the state lacks a node, a shard or a voter")
	}
	for _, n := range s.Nodes {
		if sh := s.Shard(n.Shard); n.ID == 0 || s.Node(n.Name) != n || sh == nil || !slices.Contains(sh.Nodes(), n.Name) {
			return fmt.Errorf("node %q is out of place", n.Name)
		}
	}
	var taken slot.Set
	for _, sh := range s.Shards {
		if s.Shard(sh.ID()) != sh || !s.isSound(sh) || !taken.Intersect(sh.Slots).Empty() {
			return fmt.Errorf("shard %q is malformed", sh.ID())
		}
		taken = taken.Union(sh.Slots)
	}
	for _, w := range s.Wishes {
		if !s.owns(w.From, w.Slots) || w.To != "" && s.Shard(w.To) == nil {
			return fmt.Errorf("the wish for slots %s is malformed", w.Slots)
		}
	}
	for _, t := range s.Transfers {
		if !s.owns(t.From, t.Slots) || s.Shard(t.To) == nil {
			return fmt.Errorf("transfer %q is malformed", t.ID)
		}
	}
	return nil
}

func (s *State) isSound(sh *Shard) bool {
	isStranger := func(name string) bool { return s.ShardOf(name) != sh }
	isDangling := func(open slot.Slot, other string) bool { return open >= slot.Count || s.Shard(other) == nil }
	return sh.ID() != "" && sh.View.Managed && sh.View.Check() == nil && !slices.ContainsFunc(sh.Nodes(), isStranger) && !sh.hasMark(isDangling)
}

func (s *State) owns(shard string, slots slot.Set) bool {
	sh := s.Shard(shard)
	return sh != nil && slots.Minus(sh.Slots).Empty()
}
