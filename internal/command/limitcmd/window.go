package limitcmd

import (
	"cmp"
	"math"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/list"
)

var windowHit = command.Spec{
	Name:  "WINDOW.HIT",
	Arity: command.AtLeast(4),
	Flags: command.Write | command.DenyOOM | command.Fast,
	ACL:   command.ACLList,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Access|command.Update)},
	Doc: command.Doc{
		Summary:    "Allows and counts a call, unless that would put a sliding window over its limit.",
		Syntax:     "key limit:int window-ms:int [COST cost:int]",
		Complexity: "O(log N) amortized, for N milliseconds of the window in which calls were allowed",
		Since:      command.RecipesSince,
	},
	Run: runWindowHit,
}

const errNotWindow = resp.Error("WRONGTYPE the key holds a list that WINDOW.HIT did not make")

// A hit is what a WINDOW.HIT asks for.
type hit struct {
	limit, cost uint64
	span        clock.Time
}

func parseHit(args [][]byte) (hit, error) {
	limit, errLimit := command.IntWithin(args[0], "limit", 0, math.MaxInt64)
	span, errSpan := command.IntWithin(args[1], "window-ms", 1, command.MaxMillis)
	cost, errCost := int64(1), error(nil)
	switch options := args[2:]; {
	case len(options) == 2 && command.Is(options[0], "COST"):
		cost, errCost = command.IntWithin(options[1], "COST", 0, math.MaxInt64)
	case len(options) > 0:
		errCost = command.ErrSyntax
	}
	return hit{uint64(limit), uint64(cost), clock.Time(span)}, cmp.Or(errLimit, errSpan, errCost)
}

// A window is the part of a history that counts.
type window struct {
	history
	stale      int // how many marks come before the base
	base, last mark
}

// slide leaves out the marks up to a time.
func (w *window) slide(past clock.Time) {
	if w.Len() > 0 {
		w.stale = w.search(0, func(m mark) bool { return m.at > past }) - 1
		w.base, w.last = w.mark(w.stale), w.mark(w.Len()-1)
	}
}

// whenFreed returns the time of the mark that must leave for the window to lose some of its cost.
func (w *window) whenFreed(cost uint64) clock.Time {
	index := w.search(w.stale, func(m mark) bool { return m.total-w.base.total >= cost })
	return w.mark(min(index, w.Len()-1)).at
}

func runWindowHit(c *command.Call) error {
	h, err := parseHit(c.Args[2:])
	if err != nil {
		return err
	}
	cell, err := c.Tx.Edit(c.Keys[0], value.List)
	if err != nil {
		return err
	}
	var w window
	now := c.Tx.Now()
	w.List = list.Of(cell)
	w.slide(now - h.span)

	used := w.last.total - w.base.total
	remaining := h.limit - min(used, h.limit)
	allowed, retryAfter := int64(0), int64(0)
	switch {
	case h.cost <= remaining:
		allowed, remaining = 1, remaining-h.cost
	case h.cost > h.limit:
		retryAfter = never
	default:
		retryAfter = int64(w.whenFreed(used-(h.limit-h.cost)) + h.span - now)
	}
	if w.foreign {
		return errNotWindow
	}
	if allowed == 1 && h.cost > 0 {
		// If the clock was set back, the call counts from the last mark's time, which keeps the marks in order.
		next := mark{max(now, w.last.at), w.last.total + h.cost}
		w.trim(c)
		w.append(c, next)
		expireAt(c, keyspace.ExpireAt(next.at+h.span))
	}
	reply(c, allowed, int64(remaining), retryAfter)
	return nil
}

func (w *window) trim(c *command.Call) {
	if w.stale == 0 {
		return
	}
	c.Tx.Spend(w.stale * markSize)
	w.Drop(list.Left, w.stale)
	c.Tx.Announce(notify.LTrim, c.Keys[0])
	if record := c.Tx.Restate(); record != nil {
		record.Command(c.Tx.DB, "LTRIM", 3)
		record.Arg(c.Keys[0].Name)
		record.Int(int64(w.stale))
		record.Int(-1)
	}
}

// append adds a mark, in the place of the last if that has the same time.
func (w *window) append(c *command.Call, next mark) {
	key, encoded, record := c.Keys[0], next.encode(), c.Tx.Restate()
	if w.Len() > 1 && next.at == w.last.at {
		w.Set(w.Len()-1, encoded[:])
		if c.Tx.Announce(notify.LSet, key); record != nil {
			record.Command(c.Tx.DB, "LSET", 3)
			record.Arg(key.Name)
			record.Int(-1)
			record.Arg(encoded[:])
		}
		return
	}
	marks := [][markSize]byte{w.base.encode(), encoded}
	if w.Len() > 0 {
		marks = marks[1:]
	}
	if c.Tx.Announce(notify.RPush, key); record != nil {
		record.Command(c.Tx.DB, "RPUSH", 1+len(marks))
		record.Arg(key.Name)
	}
	for i := range marks {
		if w.Push(list.Right, marks[i][:]); record != nil {
			record.Arg(marks[i][:])
		}
	}
}

// expireAt is a command of its own, since the list must be stored first.
func expireAt(c *command.Call, expiry keyspace.Expiry) {
	c.Tx.EndCommand()
	if old, _ := c.Tx.Expiry(c.Keys[0]); old != expiry {
		c.Tx.SetExpiry(c.Keys[0], expiry)
	}
}
