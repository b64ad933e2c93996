package command

import "github.com/sorrel-db/sorrel/internal/resp"

// errFenced has the code that makes Sentinel's clients look for the primary again.
const errFenced = resp.Error("READONLY This node cannot be sure that it is the primary. Ask the sentinels, and try again.")

// isFenced reports whether the call is for data, on a primary that is without its lease.
func (c *Call) isFenced(flags Flags) bool {
	return c.Server.Conditions.Has(Fenced) && (flags&(Write|MayWrite|ReadOnly) != 0 || c.Spec.IsExec()) && !c.Server.Failover.MayServe()
}
