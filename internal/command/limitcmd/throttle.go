package limitcmd

import (
	"cmp"
	"math"
	"strconv"
	"time"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/resp"
)

var throttle = command.Spec{
	Name:  "CL.THROTTLE",
	Arity: command.AtLeast(5),
	Flags: command.Write | command.DenyOOM | command.Fast,
	ACL:   command.ACLString,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Access|command.Update)},
	Doc: command.Doc{
		Summary:    "Limits calls to an even rate with room for a burst, and says whether this one is refused.",
		Syntax:     "key max-burst:int count:int period:int [quantity:int]",
		Complexity: "O(1)",
		Since:      command.RecipesSince,
	},
	Run: runThrottle,
}

const (
	maxDrain = command.MaxMillis * time.Millisecond

	errTooFast = resp.Error("ERR the rate must be at most 1000000000 a second")
	errTooSlow = resp.Error("ERR a whole burst must take at most 100 years to drain")
)

// A funnel holds so many units, and lets one out at each interval. Its key
// has the time at which it will be empty, in Unix nanoseconds.
type funnel struct {
	capacity int64
	interval time.Duration
}

// drain returns how long some units take to run out.
func (f funnel) drain(units int64) time.Duration { return time.Duration(units) * f.interval }

func parseFunnel(args [][]byte) (funnel, error) {
	burst, errBurst := command.IntWithin(args[0], "max-burst", 0, math.MaxInt64-1)
	count, errCount := command.IntWithin(args[1], "count", 1, math.MaxInt64)
	period, errPeriod := command.IntWithin(args[2], "period", 1, int64(maxDrain/time.Second))
	if err := cmp.Or(errBurst, errCount, errPeriod); err != nil {
		return funnel{}, err
	}
	f := funnel{capacity: burst + 1, interval: time.Duration(period * int64(time.Second) / count)}
	switch {
	case f.interval == 0:
		return f, errTooFast
	case f.capacity > int64(maxDrain/f.interval):
		return f, errTooSlow
	}
	return f, nil
}

func runThrottle(c *command.Call) error {
	if len(c.Args) > 6 {
		return c.Spec.ErrArity()
	}
	f, err := parseFunnel(c.Args[2:])
	quantity := int64(1)
	if err == nil && len(c.Args) == 6 {
		quantity, err = command.IntWithin(c.Args[5], "quantity", 0, math.MaxInt64)
	}
	if err != nil {
		return err
	}
	now := c.Tx.Now().Sub(0)
	backlog, err := readBacklog(c, now)
	if err != nil {
		return err
	}

	refused, retryAfter := int64(1), int64(never)
	if quantity <= f.capacity {
		if excess := backlog - f.drain(f.capacity-quantity); excess > 0 {
			retryAfter = roundUp(excess, time.Second)
		} else if refused = 0; quantity > 0 {
			backlog += f.drain(quantity)
			storeEmptyAt(c, now+backlog)
		}
	}
	remaining := max(0, f.capacity-roundUp(backlog, f.interval))
	reply(c, refused, f.capacity, remaining, retryAfter, roundUp(backlog, time.Second))
	return nil
}

// readBacklog returns how long the funnel needs to run empty.
func readBacklog(c *command.Call, now time.Duration) (time.Duration, error) {
	text, found, err := c.Tx.StringToUpdate(c.Keys[0])
	if err != nil || !found {
		return 0, err
	}
	emptyAt, err := command.Int(text)
	return max(time.Duration(emptyAt), now) - now, err
}

func storeEmptyAt(c *command.Call, at time.Duration) {
	var room [20]byte
	key, expiry := c.Keys[0], keyspace.ExpireAt(clock.Time(roundUp(at, time.Millisecond)))
	c.Tx.UpdateString(key, strconv.AppendInt(room[:0], int64(at), 10), expiry)
	c.Tx.Announce(notify.Set, key)
	c.Tx.Announce(notify.Expire, key)
}

// roundUp returns how many units cover a duration that is not negative.
func roundUp(d, unit time.Duration) int64 { return int64(d/unit + min(d%unit, 1)) }
