package council

import (
	"fmt"

	"github.com/sorrel-db/sorrel/internal/cluster/topology"
)

func (c *Council) notef(format string, args ...any) {
	c.out.Notices = append(c.out.Notices, fmt.Sprintf(format, args...))
}

// narrate tells the log what an operator would want to know of a change of state.
func (c *Council) narrate(old, next *topology.State) {
	for _, n := range next.Nodes {
		switch was := old.Node(n.Name); {
		case was == nil:
			c.notef("Node %s has joined", describe(n))
		case n.Failed && !was.Failed:
			c.notef("Node %s has failed", describe(n))
		case was.Failed && !n.Failed:
			c.notef("Node %s is back", describe(n))
		}
	}
	for _, n := range old.Nodes {
		if next.Node(n.Name) == nil {
			c.notef("Node %s is forgotten", describe(n))
		}
	}
	for _, sh := range next.Shards {
		switch was := old.Shard(sh.ID()); {
		case was == nil:
		case sh.Primary() != was.Primary():
			c.notef("Node %s succeeds %s as the primary of shard %s", sh.Primary(), was.Primary(), sh.ID())
		case sh.Stranded && !was.Stranded:
			c.notef("Shard %s waits for a node that has all its acknowledged writes", sh.ID())
		}
	}
}

func describe(n *topology.Node) string {
	if n.Label == "" {
		return n.Name + " at " + n.Bus()
	}
	return fmt.Sprintf("%s (%s) at %s", n.Name, n.Label, n.Bus())
}
