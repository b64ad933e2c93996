// Package hllcmd has the commands that treat a string as a HyperLogLog.
//
// PFCOUNT of one key is a read that may write: it caches its estimate in the
// string, where GET can see it. It is then journalled, as in Redis.
package hllcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/hll"
)

const (
	errNotSketch = resp.Error("WRONGTYPE Key is not a valid HyperLogLog string value.")
	errDamaged   = resp.Error("INVALIDOBJ Corrupted HLL object detected")
)

// Family returns the HyperLogLog commands.
func Family() command.Family {
	return command.Family{
		Group: "hyperloglog",
		ACL:   command.ACLHyperLogLog,
		Specs: []command.Spec{pfAdd, pfCount, pfDebug, pfMerge, pfSelfTest},
	}
}

// read returns a key's sketch, or nil if the key does not exist.
func read(c *command.Call, key keyspace.Key) ([]byte, error) {
	s, found, err := c.Tx.String(key)
	if err == nil && found && !hll.IsSketch(s) {
		err = errNotSketch
	}
	return s, err
}

// edit opens the first key's sketch, and creates it if the key does not exist.
func edit(c *command.Call, open func(keyspace.Key, value.Kind) (*value.Cell, error)) (*value.Cell, error) {
	cell, err := open(c.Keys[0], value.String)
	if err != nil || hll.IsSketch(cell.Packed) {
		return cell, err
	}
	if _, exists := c.Tx.KindOf(c.Keys[0]); exists {
		return nil, errNotSketch
	}
	hll.Create(cell)
	return cell, nil
}

// includeAll merges the sketches of all of a request's keys.
func includeAll(c *command.Call, union *hll.Union) error {
	for _, key := range c.Keys {
		sketch, err := read(c, key)
		if err != nil {
			return err
		}
		if sketch == nil {
			continue
		}
		c.Tx.Spend(hll.ReadCost(sketch))
		if !union.Include(sketch) {
			return errDamaged
		}
	}
	return nil
}
