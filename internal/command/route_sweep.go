package command

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/cluster/route"
	"github.com/sorrel-db/sorrel/internal/keyspace"
)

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
