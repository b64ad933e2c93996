package stringcmd

import (
	"cmp"
	"math"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	errBoundsOrder       = resp.Error("ERR LBOUND can't be greater than UBOUND")
	errLoneENX           = resp.Error("ERR ENX flag requires an expiration")
	errInfiniteIncrement = resp.Error("ERR BYFLOAT increment cannot be Infinity")
	errInfiniteValue     = resp.Error("ERR value cannot be Infinity")
	errAppliedOverflow   = resp.Error("ERR applied increment would overflow")
	errAppliedInfinite   = resp.Error("ERR applied increment would be Infinity")
)

var incrEx = command.Spec{
	Name:  "INCREX",
	Arity: command.AtLeast(2),
	Flags: command.Write | command.DenyOOM | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Access|command.Update)},
	Doc: command.Doc{
		Summary: "Adds to a key's number within bounds, can change when it expires, and returns the result and what was added.",
		Syntax: "key [BYFLOAT float:float|BYINT integer:int] [SATURATE] [LBOUND lowerbound] [UBOUND upperbound] " +
			"[" + deadlineSyntax + "|PERSIST] [ENX]",
		Complexity: "O(1)",
		Since:      "8.8.0",
	},
	Run: runIncrEx,
}

// A boundedIncrement is a request of INCREX. The bounds are parsed last, once their type is known.
type boundedIncrement struct {
	options
	byInt        int64
	byFloat      num.Extended
	lower, upper []byte
}

func runIncrEx(c *command.Call) error {
	inc := boundedIncrement{byInt: 1}
	if err := inc.parse(c.Args[2:]); err != nil {
		return err
	}
	if inc.given.has(optByFloat) {
		return inc.addFloat(c)
	}
	return inc.addInt(c)
}

// parse differs from that of SET in that no option may repeat.
func (inc *boundedIncrement) parse(args [][]byte) error {
	const allowed = increments | optSaturate | optLBound | optUBound | deadlines | optPersist | optENX
	for len(args) > 0 {
		opt, value, rest, err := inc.take(args, allowed&^inc.given)
		if err != nil {
			return err
		}
		args = rest
		switch {
		case inc.given.has(optPersist) && inc.given.has(optENX):
			err = command.ErrSyntax
		case opt == optByInt:
			inc.byInt, err = parseNamedInt("Increment", value)
		case opt == optByFloat:
			if inc.byFloat, err = parseNamedFloat("Increment", value); err == nil && inc.byFloat.IsInf() {
				err = errInfiniteIncrement
			}
		case opt == optLBound:
			inc.lower = value
		case opt == optUBound:
			inc.upper = value
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func parseNamedInt(name string, arg []byte) (int64, error) {
	n, ok := num.ParseInt(arg)
	if !ok {
		return 0, resp.Error("ERR " + name + " is not an integer or out of range")
	}
	return n, nil
}

func parseNamedFloat(name string, arg []byte) (num.Extended, error) {
	x, ok := num.ParseExtended(arg)
	if !ok {
		return x, resp.Error("ERR " + name + " is not a valid float")
	}
	return x, nil
}

// bounds are the least and the greatest that a sum may be.
type bounds[T any] struct {
	lower, upper T
	compare      func(a, b T) int
}

// narrow replaces each bound that the request gives.
func (b *bounds[T]) narrow(inc *boundedIncrement, parse func(name string, arg []byte) (T, error)) (err error) {
	if inc.given.has(optLBound) {
		if b.lower, err = parse("LBOUND", inc.lower); err != nil {
			return err
		}
	}
	if inc.given.has(optUBound) {
		if b.upper, err = parse("UBOUND", inc.upper); err != nil {
			return err
		}
	}
	if b.compare(b.lower, b.upper) > 0 {
		return errBoundsOrder
	}
	return nil
}

// clamp returns old+increment, given as sum, or the bound that it passed. It reports whether the sum was within them.
func (b *bounds[T]) clamp(sum, increment T, overflowed bool) (result T, within bool) {
	var zero T
	switch {
	case overflowed && b.compare(increment, zero) < 0, !overflowed && b.compare(sum, b.lower) < 0:
		return b.lower, false
	case overflowed, b.compare(sum, b.upper) > 0:
		return b.upper, false
	}
	return sum, true
}

// newExpiry returns the expiry that the key is to have if its number is stored.
func (inc *boundedIncrement) newExpiry(c *command.Call) (keyspace.Expiry, error) {
	expiry, err := inc.expiry(c, keyspace.KeepExpiry)
	if err != nil || !inc.given.has(optENX) {
		return expiry, err
	}
	if !inc.given.has(deadlines) {
		return expiry, errLoneENX
	}
	if current, _ := c.Tx.Expiry(c.Keys[0]); current != keyspace.NoExpiry {
		return keyspace.KeepExpiry, nil
	}
	return expiry, nil
}

// announceIncrement tells of a sum that was stored, and of what that did to the key's expiry.
func announceIncrement(c *command.Call, event notify.Event, before, after keyspace.Expiry) {
	if c.Tx.Passed(after) {
		return
	}
	c.Tx.Announce(event, c.Keys[0])
	c.Tx.AnnounceExpiry(c.Keys[0], before, after)
}

func (inc *boundedIncrement) addInt(c *command.Call) error {
	limits := bounds[int64]{math.MinInt64, math.MaxInt64, cmp.Compare[int64]}
	if err := limits.narrow(inc, parseNamedInt); err != nil {
		return err
	}
	expiry, err := inc.newExpiry(c)
	if err != nil {
		return err
	}
	old, err := storedInt(c)
	if err != nil {
		return err
	}
	sum, ok := num.Add(old, inc.byInt)
	result, within := limits.clamp(sum, inc.byInt, !ok)
	switch {
	case !within && !inc.given.has(optSaturate):
		result = old
	case (result-old < 0) != (result < old):
		return errAppliedOverflow
	default:
		before, _ := c.Tx.Expiry(c.Keys[0])
		storeInt(c, result, expiry)
		announceIncrement(c, notify.IncrBy, before, expiry)
	}
	c.Out.Array(2)
	c.Out.Int(result)
	c.Out.Int(result - old)
	return nil
}

func (inc *boundedIncrement) addFloat(c *command.Call) error {
	limits := bounds[num.Extended]{num.MaxExtended().Neg(), num.MaxExtended(), num.Extended.Cmp}
	if err := limits.narrow(inc, parseNamedFloat); err != nil {
		return err
	}
	expiry, err := inc.newExpiry(c)
	if err != nil {
		return err
	}
	old, err := storedFloat(c)
	if err != nil {
		return err
	}
	if old.IsInf() {
		return errInfiniteValue
	}
	var buf num.Buffer
	sum := old.Add(inc.byFloat)
	result, within := limits.clamp(sum, inc.byFloat, sum.IsInf())
	switch {
	case !within && !inc.given.has(optSaturate):
		result = old
	case result.Sub(old).IsInf():
		return errAppliedInfinite
	default:
		before, _ := c.Tx.Expiry(c.Keys[0])
		c.Tx.SetFloat(c.Keys[0], result.Append(buf[:0]), expiry)
		announceIncrement(c, notify.IncrByFloat, before, expiry)
	}
	c.Out.Array(2)
	c.Out.Double(result.Append(buf[:0]))
	c.Out.Double(result.Sub(old).Append(buf[:0]))
	return nil
}
