package command

import (
	"github.com/sorrel-db/sorrel/internal/cluster/route"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// These have the codes that make the clients of Sentinel, and of Cluster, look for the primary again.
const (
	errFenced  = resp.Error("READONLY This node cannot be sure that it is the primary. Ask the sentinels, and try again.")
	errNoLease = resp.Error("CLUSTERDOWN This node cannot be sure that it is the primary")
)

// checkFence refuses a call for data on a primary that is without its lease. A cluster's node
// puts it off at first, since a handover or an appointment is over before a client would try again.
func (c *Call) checkFence() error {
	s, flags := c.Server, c.Spec.Flags
	switch {
	case !s.Conditions.Has(Fenced), flags&(Write|MayWrite|ReadOnly) == 0 && !c.Spec.IsExec(), s.Failover.MayServe():
		return nil
	case s.Cluster == nil:
		return errFenced
	}
	c.routing.table = s.Cluster.Table()
	switch loading := s.Conditions.Refusal(IsLoading); {
	case loading != nil:
		return loading
	case c.routing.table.Down && s.Config.Current().Cluster.AllowReadsWhenDown && !c.MayChange():
		return nil
	case s.Failover.MayServeSoon():
		return misrouted{route.ErrWait}
	}
	return misrouted{errNoLease}
}

// Recess keeps a change of role from waiting for the command, which is about to wait for one, until the result
// is called. The command must change no data. One within a transaction gets no recess, since others there may.
func (c *Call) Recess() (resume func()) {
	if session, ok := c.Tx.Host.(interface{ Recess() func() }); ok && c.Origin == Direct {
		return session.Recess()
	}
	return func() {}
}
