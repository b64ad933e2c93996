package streamcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value/stream"
)

var xPending = command.Spec{
	Name:  "XPENDING",
	Arity: command.AtLeast(3),
	Flags: command.ReadOnly,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RO|command.Access)},
	Tips:  "nondeterministic_output",
	Doc: command.Doc{
		Summary:    "Sums up a group's pending entries, or lists those in a range.",
		Syntax:     "key group [[IDLE min-idle-time:int] start end count:int [consumer]]",
		Complexity: "O(M log N) for M entries looked at, or O(C) to sum up C consumers",
		Since:      "5.0.0",
	},
	Run: runPending,
}

type pendingQuery struct {
	minIdle, count int64
	low, high      stream.ID
	consumer       [][]byte // its name comes first, if there is one
}

func runPending(c *command.Call) error {
	var q pendingQuery
	summary := len(c.Args) == 3
	if !summary {
		if err := q.parse(c.Args[3:]); err != nil {
			return err
		}
	}
	switch g, err := openGroup(c, read); {
	case err != nil:
		return err
	case summary:
		writePendingSummary(c.Out, g)
	default:
		q.list(c, g)
	}
	return nil
}

func (q *pendingQuery) parse(args [][]byte) (err error) {
	const rangeWords, mostWords = 3, 6
	if len(args) < rangeWords || len(args) > mostWords {
		return command.ErrSyntax
	}
	if command.Is(args[0], "IDLE") {
		if q.minIdle, err = command.Int(args[1]); err != nil {
			return err
		}
		if args = args[2:]; len(args) < rangeWords {
			return command.ErrSyntax
		}
	}
	if q.count, err = command.Int(args[2]); err != nil {
		return err
	}
	q.consumer = args[rangeWords:]
	q.low, q.high, err = parseRange(args[0], args[1])
	return err
}

func (q *pendingQuery) list(c *command.Call, g stream.Group) {
	var owner stream.Consumer
	if len(q.consumer) > 0 {
		var found bool
		if owner, found = g.Consumer(q.consumer[0]); !found {
			q.count = 0
		}
	}
	var ids stream.Printer
	start, n, now := c.Out.Mark(), 0, c.Tx.Now()
	for w := g.ByID(owner, q.low); int64(n) < q.count && w.Next() && !q.high.Less(w.ID); {
		if !isIdle(w.Pending, now, q.minIdle) {
			continue
		}
		c.Out.Array(4)
		c.Out.Bulk(ids.Text(w.ID))
		c.Out.Bulk(w.Owner.Name())
		if w.Owner.Exists() {
			c.Out.Int(idleTime(w.Pending, now))
		} else {
			c.Out.Int(-1)
		}
		c.Out.Int(w.Deliveries)
		n++
	}
	c.Out.ArrayAt(start, n)
}

func writePendingSummary(out *resp.Writer, g stream.Group) {
	out.Array(4)
	out.Int(int64(g.PendingLen()))
	first := g.ByID(stream.Consumer{}, stream.ID{})
	if !first.Next() {
		out.Null()
		out.Null()
		out.NullArray()
		return
	}
	last, _ := g.LastPending()
	writeID(out, first.ID)
	writeID(out, last.ID)
	start, n := out.Mark(), 0
	g.EachConsumer(func(c stream.Consumer) {
		if c.PendingLen() > 0 {
			out.Array(2)
			out.Bulk(c.Name())
			out.BulkInt(int64(c.PendingLen()))
			n++
		}
	})
	out.ArrayAt(start, n)
}
