package command

import "github.com/sorrel-db/sorrel/internal/keyspace"

// RequestCost is about what the simplest command costs, in the units of [keyspace.Tx.Spend].
const RequestCost = 256

// An Origin says what is running a command.
type Origin uint8

// The origins. A command that invokes others sets the call's, and puts it back afterwards.
const (
	Direct Origin = iota
	InMulti
	InScript
)

// Invoke runs a request that has a command's arity within the call's transaction, in the client's database.
// Its keys must have been declared unless that is open-ended. Args need last only until it returns.
func (c *Call) Invoke(spec *Spec, args [][]byte) error {
	base := len(c.invokedKeys)
	c.invokedKeys = spec.AppendKeys(c.invokedKeys, c.Server.Keyspace, args)
	err := c.invoke(spec, args, c.invokedKeys[base:])
	if c.invokedKeys = c.invokedKeys[:base]; base == 0 && cap(c.invokedKeys) > maxSpareArgs {
		c.invokedKeys = nil
	}
	return err
}

func (c *Call) invoke(spec *Spec, args [][]byte, keys []keyspace.Key) (err error) {
	outerSpec, outerArgs, outerKeys := c.Spec, c.Args, c.Keys
	c.Spec, c.Args, c.Keys = spec, args, keys
	if !c.IsUnchecked() {
		err = c.Admit()
	}
	if tx := c.Tx; err == nil {
		tx.DB, tx.Args = c.Client.DB, args
		tx.Spend(RequestCost + SizeOf(args))
		tx.Claim(keys)
		err = c.routeInvoked()
	}
	if tx := c.Tx; err == nil {
		if len(spec.Keys) == 0 && spec.Flags&(Fast|Roams) == 0 {
			tx.StepAside() // a command about the server expects to hold no shard
		}
		outer := tx.NestLabour()
		err = c.Execute()
		tx.ResumeLabour(outer)
		tx.EndCommand()
		c.Invoked++
	} else {
		c.CountRejection(spec)
	}
	c.Spec, c.Args, c.Keys = outerSpec, outerArgs, outerKeys
	return err
}
