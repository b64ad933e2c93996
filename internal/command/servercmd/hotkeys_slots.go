package servercmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/hotkeys"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/slot"
)

// parseSurveySlots reads a count and so many slots, and returns what follows them.
func parseSurveySlots(c *command.Call, opts *hotkeys.Options, args [][]byte) (rest [][]byte, err error) {
	switch {
	case c.Server.Cluster == nil:
		return nil, resp.Error("ERR SLOTS parameter cannot be used in non-cluster mode")
	case !opts.Slots.Empty():
		return nil, resp.Error("ERR SLOTS parameter already specified")
	}
	n, err := intUpTo(args[0], slot.Count, "ERR SLOTS count must be between 1 and 16384")
	if err != nil {
		return nil, err
	}
	if len(args) <= n {
		return nil, resp.Error("ERR not enough slot numbers provided")
	}
	c.Tx.Spend(n * command.RequestCost)
	own, slots := c.Server.Cluster.Table().Shard.Slots, make([]slot.Slot, n)
	for i := range slots {
		if slots[i], err = command.Slot(args[1+i]); err != nil {
			return nil, err
		}
		if !own.Has(slots[i]) {
			return nil, resp.Errorf("ERR slot %d not handled by this node", slots[i])
		}
	}
	if opts.Slots = slot.SetOf(slots...); opts.Slots.Len() < n {
		return nil, resp.Error("ERR duplicate slot number")
	}
	return args[1+n:], nil
}

// selectedSlotsField lists the slots of a survey, which are all the server's if it named none.
func selectedSlotsField(c *command.Call, slots slot.Set) {
	if c.Server.Cluster == nil {
		slots = slot.Every()
	} else if slots.Empty() {
		slots = c.Server.Cluster.Table().Shard.Slots
	}
	c.Out.BulkString("selected-slots")
	c.Out.Array(len(slots.Ranges()))
	for _, r := range slots.Ranges() {
		c.Out.Array(min(r.Len(), 2))
		if c.Out.Int(int64(r.First)); r.Last != r.First {
			c.Out.Int(int64(r.Last))
		}
	}
}
