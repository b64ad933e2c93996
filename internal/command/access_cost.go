package command

import (
	"github.com/sorrel-db/sorrel/internal/acl"
	"github.com/sorrel-db/sorrel/internal/keyspace"
)

// DenyCost bounds the work of [Spec.Deny], in the units of Spend. It stops counting past a long job.
func (s *Spec) DenyCost(rules *acl.Rules, args [][]byte) (total int) {
	cost := rules.Cost()
	add := func(name []byte) { total = min(total+cost.Of(name), keyspace.LongJob+1) }
	for i := range s.Keys {
		first, end, _ := s.Keys[i].Locate(args)
		for at := first; at < end; at += s.Keys[i].Step {
			add(args[at])
		}
	}
	for at := s.Channels.Index; s.Channels.includes(at, args); at++ {
		add(args[at])
	}
	return total
}

// chargeAccess keeps a user with many patterns, or slow ones, from holding up an event loop.
func (c *Call) chargeAccess() {
	user := c.Client.User()
	if user == nil || user.IsUnrestricted() {
		return
	}
	cost := c.Spec.DenyCost(user.Rules(), c.Args)
	if c.Origin != Direct {
		c.Tx.Spend(cost)
	} else if c.accessWork += cost; c.accessWork > keyspace.LongJob { // there is no transaction yet to charge
		c.accessWork = 0
		c.Tx.Host.Leave()
	}
}
