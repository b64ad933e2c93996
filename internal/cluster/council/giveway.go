package council

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/failover"
)

// agreementSpan is how long the other voters are given to find a node silent too.
const agreementSpan = 5 * TickInterval

// giveWay has a voter lead that hears more nodes, and reports whether it has found one. A node that only a minority has lost
// is never failed, so while the leader is in that minority the node can neither serve nor be replaced.
// The successor hears all that this one does and more, so the lead cannot go round in a circle.
func (a *agenda) giveWay(now failover.Instant) bool {
	isShutOut := func(n *topology.Node) bool { return a.isSilent(now-agreementSpan, n) && !a.isAgreedSilent(now, n) }
	if a.next != a.state || !slices.ContainsFunc(a.state.Nodes, isShutOut) {
		return false
	}
	lost := a.watch.own.Silent
	for _, v := range a.voters {
		o := a.watch.opinions[v.ID]
		if o != nil && a.isFollowing(now, a.members[v.ID]) && len(o.Silent) < len(lost) &&
			!slices.ContainsFunc(o.Silent, func(id uint64) bool { return !slices.Contains(lost, id) }) {
			a.log.TransferLeader(v.ID)
			return true
		}
	}
	return false
}
