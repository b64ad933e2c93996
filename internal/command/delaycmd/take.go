package delaycmd

import (
	"math"
	"time"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value/zset"
)

var take = command.Spec{
	Name:  "DELAY.TAKE",
	Arity: command.AtLeast(3),
	Flags: command.Write | command.Blocking,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Access|command.Update)},
	Doc: command.Doc{
		Summary:    "Returns members of a sorted set that are due and puts them off for a lease, or waits for one.",
		Syntax:     "key lease-ms:int [COUNT count:int] [BLOCK ms:int] [UNIT <S|MS>]",
		Complexity: "O(M log N) for M members taken",
		Since:      command.RecipesSince,
	},
	Run: runTake,
}

// A unit is that of a queue's scores, in milliseconds.
type unit float64

const (
	millis  unit = 1
	seconds unit = 1000
)

func (u unit) score(at clock.Time) float64 { return float64(at) / float64(u) }

// dueAt returns the first time whose score is no less than one that is not yet due, unless that is out of sight.
func (u unit) dueAt(score float64) (clock.Time, bool) {
	const horizon = 1 << 50
	if score*float64(u) > horizon {
		return 0, false
	}
	at := clock.Time(score * float64(u))
	if u.score(at) < score {
		at++
	}
	return at, true
}

func (u unit) line() keyspace.Line {
	if u == seconds {
		return keyspace.ForDueSeconds
	}
	return keyspace.ForDueMillis
}

// An order is what a DELAY.TAKE asks for.
type order struct {
	lease, count int64
	unit         unit
	blocks       bool
	timeout      time.Duration
}

func parseOrder(c *command.Call) (o order, err error) {
	o.count, o.unit = 1, millis
	o.lease, err = command.IntWithin(c.Args[2], "lease-ms", 1, command.MaxMillis)
	for rest := c.Args[3:]; err == nil && len(rest) > 0; rest = rest[2:] {
		switch {
		case len(rest) < 2:
			return o, command.ErrSyntax
		case command.Is(rest[0], "COUNT"):
			o.count, err = command.IntWithin(rest[1], "COUNT", 1, math.MaxInt64)
		case command.Is(rest[0], "BLOCK"):
			o.blocks = true
			o.timeout, err = c.ParseTimeoutMillis(rest[1])
		case command.Is(rest[0], "UNIT") && command.Is(rest[1], "S"):
			o.unit = seconds
		case command.Is(rest[0], "UNIT") && command.Is(rest[1], "MS"):
			o.unit = millis
		default:
			err = command.ErrSyntax
		}
	}
	return o, err
}

func runTake(c *command.Call) error {
	o, err := parseOrder(c)
	if err != nil {
		return err
	}
	if took, err := o.take(c); took || err != nil {
		return err
	}
	if !o.blocks || c.Origin != command.Direct {
		return none(c.Out)
	}
	c.Block(command.Wait{Keys: 1, Timeout: o.timeout, Line: o.unit.line(), Serve: o.serve, ReadyAt: o.readyAt, Answer: none})
	return nil
}

func none(out *resp.Writer) error {
	out.Array(0)
	return nil
}

func (o order) serve(c *command.Call, _ int) (bool, error) {
	took, err := o.take(c)
	if !took && err == nil {
		c.Tx.HoldLine()
	}
	return took, err
}

func (o order) readyAt(c *command.Call, _ int) (clock.Time, bool) {
	queue, err := edit(c)
	if err != nil || queue.Len() == 0 {
		return 0, false
	}
	_, score := queue.First()
	return o.unit.dueAt(score)
}

// take replies with the jobs that are due, if there are any.
func (o order) take(c *command.Call) (bool, error) {
	queue, err := edit(c)
	if err != nil {
		return false, err
	}
	taken := o.countDue(queue, c.Tx.Now())
	if taken == 0 {
		return false, nil
	}
	leaseEnd := o.unit.score(c.Tx.Now() + clock.Time(o.lease))
	var scoreRoom [32]byte
	var scoreText []byte
	record := c.Tx.Restate()
	if record != nil {
		scoreText = num.AppendFloat(scoreRoom[:0], leaseEnd)
		record.Command(c.Tx.DB, "ZADD", 1+2*taken)
		record.Arg(c.Keys[0].Name)
	}
	c.Out.Array(taken)
	for range taken {
		job, _ := queue.First()
		if c.Out.Bulk(job); record != nil {
			record.Arg(scoreText)
			record.Arg(job)
		}
		queue.RescoreFirst(leaseEnd) // behind all that are due
	}
	c.Tx.Announce(notify.ZAdd, c.Keys[0])
	return true, nil
}

// countDue returns how many jobs the order gets.
func (o order) countDue(queue zset.Set, now clock.Time) int {
	if queue.Len() == 0 {
		return 0
	}
	limit := o.unit.score(now)
	switch _, first := queue.First(); {
	case first > limit:
		return 0
	case o.count == 1:
		return 1
	}
	due := queue.ByScore(zset.ScoreBound{Score: math.Inf(-1)}, zset.ScoreBound{Score: limit})
	return int(min(o.count, int64(due.Len())))
}
