package pubsubcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const errReserved = resp.Error("ERR channels that start with " + journal.ReservedChannels + " are reserved")

// publishReserved takes a journal's word for state that only Sorrel has. A client's would reach replicas as the same.
func publishReserved(c *command.Call) error {
	if !c.Tx.Replays {
		return errReserved
	}
	if err := c.Tx.ApplyNote(c.Args[1], c.Args[2], c.Origin == command.Direct); err != nil {
		return err
	}
	c.Out.Int(0)
	return nil
}
