package command

import (
	"math/bits"
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/resp"
)

// ErrOOM is the refusal of a command that needs memory beyond the limit.
const ErrOOM = resp.Error("OOM command not allowed when used memory > 'maxmemory'.")

const (
	errNoAuth  = resp.Error("NOAUTH Authentication required.")
	errMonitor = resp.Error("ERR Replica can't interact with the keyspace")
	errNoMulti = resp.Error("ERR Command not allowed inside a transaction")
)

// A Condition is a state of the server in which some commands are refused.
type Condition uint8

// The conditions, in the order in which they refuse.
const (
	MemoryLimited Condition = iota
	DiskFailed
	TooFewReplicas
	ReadOnlyReplica
	PrimaryDown
	IsLoading
	ScriptBusy
	Monitored // it refuses only what a monitor itself sends, in Admit
	Paused    // it refuses nothing: the session makes commands wait
	Fenced    // Admit refuses commands on data, unless the primary has its lease
	numConditions
)

// refuses reports whether a command with some flags must not start under the condition.
func (cond Condition) refuses(flags Flags, memoryFull bool) bool {
	switch cond {
	case MemoryLimited:
		return flags&DenyOOM != 0 && memoryFull
	case DiskFailed, TooFewReplicas, ReadOnlyReplica:
		return flags&Write != 0
	case PrimaryDown:
		return flags&Stale == 0
	case Monitored, Paused, Fenced:
		return false
	case IsLoading:
		return flags&Loading == 0
	default:
		return flags&AllowBusy == 0
	}
}

// Conditions are those that a server is in. They are safe for concurrent use.
type Conditions struct {
	raised   atomic.Uint32
	refusals [numConditions]atomic.Pointer[error]
}

// Raise starts a condition, or changes the error that it refuses with.
func (cs *Conditions) Raise(cond Condition, refusal error) {
	cs.refusals[cond].Store(&refusal)
	cs.raised.Or(1 << cond)
}

// Switch raises or clears a condition that has no error of its own.
func (cs *Conditions) Switch(cond Condition, on bool) {
	if on {
		cs.Raise(cond, nil)
	} else {
		cs.Clear(cond)
	}
}

// Clear ends a condition.
func (cs *Conditions) Clear(cond Condition) { cs.raised.And(^uint32(1 << cond)) }

// Has reports whether the server is in a condition.
func (cs *Conditions) Has(cond Condition) bool { return cs.raised.Load()&(1<<cond) != 0 }

// Set raises a condition, or clears it.
func (cs *Conditions) Set(cond Condition, raised bool, refusal error) {
	if raised {
		cs.Raise(cond, refusal)
	} else {
		cs.Clear(cond)
	}
}

// Refusal returns the error of a condition that the server is in, or else nil.
func (cs *Conditions) Refusal(cond Condition) error {
	if !cs.Has(cond) {
		return nil
	}
	return *cs.refusals[cond].Load()
}

// Screen returns the error of the first condition that refuses a command with some flags, or nil.
func (c *Call) Screen(flags Flags) error {
	if c.Tx.Replays {
		return nil // it has happened already
	}
	cs := &c.Server.Conditions
	for raised := cs.raised.Load(); raised != 0; raised &= raised - 1 {
		if cond := Condition(bits.TrailingZeros32(raised)); cond.refuses(flags, c.memoryFull) {
			return *cs.refusals[cond].Load()
		}
	}
	return nil
}

// IsUnchecked reports, quickly, that Admit would refuse no command outside MULTI.
func (c *Call) IsUnchecked() bool {
	return c.isOrdinary() && c.Server.Conditions.raised.Load() == 0
}

// AdmitsQuickly is IsUnchecked for a cache or a primary with a lease, which are always under those conditions.
func (c *Call) AdmitsQuickly() bool {
	c.memoryFull = false
	raised := c.Server.Conditions.raised.Load()
	return raised&^(1<<MemoryLimited|1<<Fenced) == 0 && c.isOrdinary() &&
		(raised&(1<<MemoryLimited) == 0 || c.Tx.HasRoom()) && (raised&(1<<Fenced) == 0 || c.hasLease())
}

// isOrdinary reports whether nothing about the client restricts it.
func (c *Call) isOrdinary() bool { return c.Client.IsUnrestricted() && !c.Client.IsSubscriber() }

// hasLease reads the clock once a turn. A read may count as of any instant after it was sent, and a write has the gate.
func (c *Call) hasLease() bool {
	c.Leased = c.Leased || c.Server.Failover.MayServe()
	return c.Leased
}

// InSubscribedContext reports whether the client is a subscriber that cannot tell a message from a reply.
func (c *Call) InSubscribedContext() bool {
	return c.Client.IsSubscriber() && c.Out.Protocol == resp.RESP2 && c.Origin != InScript
}

// Admit returns why the call's command may not run or be queued, or nil. It is asked
// before the command's keys are taken, and again by EXEC for each that was queued.
func (c *Call) Admit() error {
	switch flags := c.Spec.Flags; {
	case flags&NoAuth == 0 && c.Server.IsGuest(c.Client):
		return errNoAuth
	case flags&NoMulti != 0 && c.Multi.IsOpen():
		return errNoMulti
	}
	c.chargeAccess()
	if err := c.CheckAccess(); err != nil {
		return err
	}
	if c.Origin != Direct {
		return nil // once it has started, a transaction runs to its end; a script is screened until it writes
	}
	if err := c.routeEarly(); err != nil {
		return err
	}
	switch flags := c.Spec.Flags; {
	case flags&(ReadOnly|Write|MayWrite|SideEffects) != 0 && c.Client.Monitor.IsOn():
		return errMonitor
	case flags&WhileSubscribed == 0 && c.InSubscribedContext():
		return resp.Errorf("ERR Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context",
			c.Spec.FullName())
	}
	if err := c.checkFence(); err != nil {
		return err
	}
	flags := c.Flags()
	c.memoryFull = !c.makeRoom(flags)
	return c.Screen(flags)
}

// makeRoom reports whether a command with some flags may add to the keys.
// They are evicted between transactions only, so what is found now holds for all of a script.
func (c *Call) makeRoom(flags Flags) bool {
	switch {
	case c.Server.Conditions.raised.Load()&(1<<MemoryLimited|1<<IsLoading) != 1<<MemoryLimited:
		// What is being loaded stays whole, since later commands in a log depend on it.
	case flags&(Write|MayWrite|DenyOOM) != 0:
		return c.Tx.MakeRoom()
	case len(c.Keys) > 0:
		c.Tx.KeepLimit()
	}
	return true
}

// MayChange reports whether a pause of writes holds the call back.
func (c *Call) MayChange() bool {
	if !c.Spec.IsExec() {
		return c.Spec.mayChange(c.Server, c.Args)
	}
	from := 0
	for _, q := range c.Multi.commands {
		if q.spec.mayChange(c.Server, c.Multi.args[from:q.argsEnd]) {
			return true
		}
		from = q.argsEnd
	}
	return false
}

func (s *Spec) mayChange(server *Server, args [][]byte) bool {
	return s.Flags&(Write|MayWrite|SideEffects) != 0 && (s.OnlyReads == nil || !s.OnlyReads(server, args))
}
