package server

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/cluster/route"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/slot"
)

// newRouter returns nil unless the server is a cluster's node.
func (s *Server) newRouter() *route.Router {
	if !s.Config().Cluster.Enabled {
		return nil
	}
	return route.New(route.Options{
		Keyspace: s.shared.Keyspace, Journal: s.journal, Config: s.shared.Config, Log: s.shared.Log, Review: s.reviewClients,
	})
}

// reviewClients implements [route.Options.Review].
func (s *Server) reviewClients(lost slot.Set) {
	for _, c := range s.shared.Clients.All() {
		c.ReviewWait()
		if !lost.Empty() && c.IsSubscriber() {
			s.shared.DropStrayChannels(c, offLoop{})
		}
	}
	if !lost.Empty() {
		s.shared.Tracking.Disown(lost)
	}
}

// route reports whether the request, whose keys are held, runs on this node. If not, it has refused it or put it off.
func (s *session) route(call *command.Call) bool {
	err := call.Route()
	switch {
	case err == nil:
		return true
	case command.IsPutOff(err):
		s.putOff()
	default:
		s.reject(call.Spec, err)
	}
	return false
}

// fail answers for a command that has returned an error.
func (s *session) fail(err error) {
	if command.IsPutOff(err) {
		s.putOff()
	} else {
		s.refuse(err)
	}
}

// putOff puts back the request that was just popped, until the routing changes.
func (s *session) putOff() {
	s.paused = true
	s.batch.next--
	s.server.Cluster.Park(s.call.RoutedBy(), s.client.ID, s.conn.Wake)
}

// mayQueue is route for a command after MULTI. One that would have to wait is left to EXEC.
func (s *session) mayQueue(call *command.Call) bool {
	if !s.routed || call.IsPlainlyHere() {
		return true
	}
	call.Tx.Request = keyspace.Request{Keys: call.Keys}
	call.Tx.Begin()
	err := call.Route()
	needs := call.Tx.End().Needs
	if err == nil || command.IsPutOff(err) {
		return true
	}
	s.reject(call.Spec, err)
	s.holdReply(s.replyAt, needs, 0)
	return false
}

// routeServing returns why a transaction may not serve the blocked command with one of its keys, or nil.
func (b *blocked) routeServing(tx *keyspace.Tx, key int) error {
	if !b.session.routed {
		return nil
	}
	keys := b.call.Keys[key : key+1]
	if b.waiter.Watched < len(b.call.Keys) {
		if keys = b.call.Keys; b.waiter.Watched > 1 {
			keys = slices.Concat(keys[key:key+1], keys[b.waiter.Watched:])
		}
	}
	table, err := b.call.RouteWaiter(tx, keys)
	if command.IsPutOff(err) {
		b.session.server.Cluster.Park(table, b.session.client.ID, b.waiter.Poke)
	}
	return err
}

// reviewRoute ends the wait if its slot is no longer served here.
func (b *blocked) reviewRoute() {
	if !b.session.routed || len(b.call.Keys) == 0 {
		return
	}
	if _, err := b.call.RouteWaiter(nil, b.call.Keys); err != nil && !command.IsPutOff(err) {
		b.Unblock(err)
	}
}
