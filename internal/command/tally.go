package command

import "github.com/sorrel-db/sorrel/internal/notify"

// Tally replies with how many elements of the first key an event befell, and announces it if there were any.
func (c *Call) Tally(count int, event notify.Event) {
	if count > 0 {
		c.Tx.Announce(event, c.Keys[0])
	}
	c.Out.Int(int64(count))
}
