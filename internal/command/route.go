package command

import (
	"errors"
	"slices"

	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/cluster/route"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/pubsub"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/slot"
)

const errScriptCrossSlot = resp.Error("ERR Script attempted to access keys that do not hash to the same slot")

// routing is what a transaction or script was admitted with. It goes by that table to its end, so that it is never left half done.
type routing struct {
	table    *route.Table
	reach    route.Reach // of the script
	confined bool        // to one slot
}

// A misrouted error is a cluster's refusal of a request.
type misrouted struct{ error }

// IsMisrouted reports whether an error is a cluster's refusal, which clients must get as it is even from EXEC.
func IsMisrouted(err error) bool {
	_, is := errors.AsType[misrouted](err)
	return is
}

// IsPutOff reports whether an error only says that the request is to be tried again once [Call.RoutedBy] is superseded.
func IsPutOff(err error) bool {
	refusal, is := errors.AsType[misrouted](err)
	return is && errors.Is(refusal.error, route.ErrWait)
}

// RoutedBy returns the table that last judged a request of the call.
func (c *Call) RoutedBy() *route.Table { return c.routing.table }

// IsPlainlyHere reports, quickly, that Route would not refuse the command. The server is a cluster's node.
func (c *Call) IsPlainlyHere() bool {
	return c.Server.Cluster.Table().Serves(c.Keys) && (len(c.Keys) > 0 || c.Spec.ShardChannels == nil)
}

// Route returns why a cluster's node does not run the command, whose keys are held, or nil.
func (c *Call) Route() error {
	r := c.request()
	return c.judge(&r, c.Tx)
}

// routeEarly is for Admit, which holds no keys. It keeps a replica from answering READONLY where MOVED is due.
func (c *Call) routeEarly() error {
	if !c.isRouted() || !c.Spec.IsExec() && c.IsPlainlyHere() {
		return nil
	}
	r := c.request()
	if c.Spec.IsExec() && !c.Multi.spoiled {
		r = c.Multi.request(c.Client)
	}
	if err := c.judge(&r, nil); !IsPutOff(err) || !c.routing.table.IsPrimary {
		return err
	}
	return nil
}

func (c *Call) isRouted() bool { return c.Server.Cluster != nil && !c.Tx.Replays }

func (c *Call) judge(r *route.Request, holder *keyspace.Tx) error {
	t := c.Server.Cluster.Table()
	c.routing.table = t
	if verdict := t.Judge(r, holder); verdict != route.Run {
		return misrouted{t.Refusal(verdict, r.Slot, c.Client.Routing.TLS)}
	}
	return nil
}

// reroute is judge for a handler that has taken its keys anew. A refusal makes the call one that never ran.
func (c *Call) reroute(r *route.Request) error {
	err := c.judge(r, c.Tx)
	if c.parked = err != nil; c.parked && !IsPutOff(err) {
		c.CountRejection(c.Spec)
	}
	return err
}

func requestOf(from *client.Client, flags Flags, keys []keyspace.Key) route.Request {
	return route.Request{
		Keys: keys, Writes: flags&Write != 0, MayWrite: flags&(Write|MayWrite) != 0,
		Asking: flags&Asking != 0 || from.Routing.IsAsking(), ReadsReplica: from.Routing.ReadsReplica.Load(),
	}
}

func (c *Call) request() route.Request {
	r := requestOf(c.Client, c.Spec.Flags, c.Keys)
	r.Migrates, r.Restores = c.Spec.fullName == "migrate", c.Spec.Flags&Asking != 0
	c.extend(&r.Reach)
	return r
}

// extend adds the slots of the command's keys and shard channels. A client may unsubscribe anywhere.
func (c *Call) extend(reach *route.Reach) {
	reach.Sweeps = reach.Sweeps || len(c.Keys) == 0 && c.Spec.Flags&Roams != 0 && c.Spec.Writes()
	for _, k := range c.Keys {
		reach.Add(k.Slot())
	}
	if c.Spec.ShardChannels != nil && c.Spec.fullName != "sunsubscribe" {
		first, end, _ := c.Spec.ShardChannels[0].Locate(c.Args)
		for _, channel := range c.Args[first:end] {
			reach.Add(slot.Of(channel))
		}
	}
}

func (m *Multi) request(from *client.Client) route.Request {
	var keys []keyspace.Key
	if last := len(m.commands) - 1; last >= 0 {
		keys = m.keys[:m.commands[last].keysEnd]
	}
	r := requestOf(from, m.flags, keys)
	r.Reach = m.reach
	return r
}

// route decides a transaction that holds its keys. A watch is broken if its key may be written elsewhere.
func (m *Multi) route(c *Call) error {
	if !c.isRouted() {
		return nil
	}
	r := m.request(c.Client)
	if err := c.reroute(&r); err != nil {
		m.keys = m.keys[:len(r.Keys)]
		return err
	}
	for i := len(r.Keys); i < len(m.keys); i++ {
		watched := requestOf(c.Client, 0, m.keys[i:i+1])
		if watched.Add(m.keys[i].Slot()); c.routing.table.Judge(&watched, c.Tx) != route.Run {
			m.Watch.Break()
		}
	}
	return nil
}

// Roam is [keyspace.Tx.Roam] for a handler, which must return any error: its slot may have left meanwhile.
func (c *Call) Roam() error {
	if c.Tx.Roam(); !c.isRouted() || c.Origin != Direct {
		return nil
	}
	r := c.request()
	return c.reroute(&r)
}

// RouteScript precedes a script, once that holds its keys. It may have said that it writes, and may be confined to one slot.
func (c *Call) RouteScript(writes, confined bool) error {
	if !c.isRouted() {
		return nil
	}
	r := c.request()
	r.Writes = writes
	if c.routing.reach, c.routing.confined = r.Reach, confined; c.Origin != Direct {
		return nil
	}
	return c.reroute(&r)
}

// routeInvoked decides a command of a script. One that keeps to its declared keys found them all here, and may delete and remake them.
func (c *Call) routeInvoked() error {
	if c.Origin != InScript || !c.isRouted() {
		return nil
	}
	r, holder := c.request(), c.Tx
	if !c.Tx.Open {
		holder = nil
	}
	if verdict := c.routing.table.Judge(&r, holder); verdict != route.Run {
		return route.ScriptRefusal(verdict, c.Spec.fullName)
	}
	if !r.Any {
		return nil
	}
	if reach := &c.routing.reach; c.routing.confined && reach.Any && reach.Slot != r.Slot {
		return errScriptCrossSlot
	}
	c.routing.reach.Add(r.Slot)
	return nil
}

// RouteWaiter is Route for a blocked command that a transaction is about to serve with some of its keys.
// Without one, it only asks whether the slot is still here. Any goroutine may call it.
func (c *Call) RouteWaiter(holder *keyspace.Tx, keys []keyspace.Key) (*route.Table, error) {
	t := c.Server.Cluster.Table()
	r := route.Request{
		Keys: keys, Writes: c.Spec.Writes(), MayWrite: c.Spec.Writes(),
		Asking: true, ReadsReplica: c.Client.Routing.ReadsReplica.Load(),
	}
	r.Add(keys[0].Slot())
	if verdict := t.Judge(&r, holder); verdict != route.Run {
		return t, misrouted{t.Refusal(verdict, r.Slot, c.Client.Routing.TLS)}
	}
	return t, nil
}

// DropStrayChannels ends a client's subscriptions to the shard channels whose slots are elsewhere, and tells it so.
func (s *Server) DropStrayChannels(c *client.Client, meter pubsub.Meter) {
	t := s.Cluster.Table()
	change := pubsub.Change{Hub: s.PubSub, Subscriber: &c.Subscriber, Inbox: &c.Inbox, Kind: pubsub.ShardChannel, Meter: meter}
	for _, name := range c.Subscriber.Names(pubsub.ShardChannel) {
		if at := slot.Of([]byte(name)); !t.Shard.Slots.Has(at) && t.Shard.Importing[at] == "" {
			change.Unsubscribe([]byte(name))
		}
	}
}

// RefuseInCluster returns an error on a cluster's node, for a command that needs several databases.
func (c *Call) RefuseInCluster() error {
	if c.Server.Cluster == nil {
		return nil
	}
	return resp.Errorf("ERR %s is not allowed in cluster mode", c.Spec.Name)
}

// Slot parses an argument as a slot.
func Slot(arg []byte) (slot.Slot, error) {
	n, err := Int(arg)
	if err != nil || n < 0 || n >= slot.Count {
		return 0, resp.Error("ERR Invalid or out of range slot")
	}
	return slot.Slot(n), nil
}

// ProceedThawed is [keyspace.Tx.Proceed] for a command that writes to keys of any slots, off its loop.
// It waits, holding nothing, while one of them is being handed over.
func (c *Call) ProceedThawed(next keyspace.Request) error {
	for c.Tx.Proceed(next); c.isRouted(); c.Tx.Proceed(next) {
		t := c.Server.Cluster.Table()
		if !slices.ContainsFunc(next.Keys, func(k keyspace.Key) bool { return t.IsFrozen(k.Slot()) }) {
			break
		}
		if c.Tx.Proceed(keyspace.Request{DB: next.DB}); t.Down {
			return t.Refusal(route.Down, 0, false)
		}
		select {
		case <-t.Superseded():
		case <-c.Server.Stopping.Done():
			return route.ErrWait
		}
	}
	return nil
}
