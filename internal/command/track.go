package command

import "github.com/sorrel-db/sorrel/internal/tracking"

// Reader returns who must remember that the call's command has read its keys, or nil.
func (c *Call) Reader() *tracking.Follower {
	// A read-only script need not read the keys that it declares, so only the commands that it calls count.
	if c.Spec.Flags&(ReadOnly|NoMandatoryKeys) != ReadOnly {
		return nil
	}
	return c.Client.Tracker.Reader()
}

// executeTracked runs the command for any client, even one that may cache the reply. That may be an error.
func (c *Call) executeTracked() error {
	err := c.Spec.Run(c)
	if reader := c.Reader(); reader != nil {
		reader.Remember(c.Tx, c.Keys)
	}
	return err
}
