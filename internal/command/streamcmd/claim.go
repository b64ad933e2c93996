package streamcmd

import (
	"math"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value/stream"
)

var xClaim = command.Spec{
	Name:  "XCLAIM",
	Arity: command.AtLeast(6),
	Flags: command.Write | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Update)},
	Tips:  "nondeterministic_output",
	Doc: command.Doc{
		Summary: "Gives pending entries to a consumer, if they have been idle for long enough.",
		Syntax: "key group consumer min-idle-time id... [IDLE ms:int] [TIME unix-time-milliseconds:time] " +
			"[RETRYCOUNT count:int] [FORCE] [JUSTID] [LASTID lastid]",
		Complexity: "O(log N) for each ID",
		Since:      "5.0.0",
	},
	Run: runClaim,
}

type claimOptions struct {
	minIdle       int64
	at            clock.Time // of the delivery
	retries       int64      // the count of deliveries, unless negative
	force, justID bool
	lastID        stream.ID
}

func runClaim(c *command.Call) error {
	g, err := openGroup(c, readToEdit)
	if err != nil {
		return err
	}
	o := claimOptions{at: c.Tx.Now(), retries: -1}
	if o.minIdle, err = intOr(c.Args[4], "ERR Invalid min-idle-time argument for XCLAIM"); err != nil {
		return err
	}
	ids, _ := appendIDs(command.Room[stream.ID](len(c.Args[5:])), c.Args[5:]) // what is not an ID starts the options
	if err := o.parse(c.Args[5+len(ids):], c.Tx.Now()); err != nil {
		return err
	}

	d := deliverTo(c, 0, g, c.Args[3])
	if g.Skip(o.lastID) {
		d.log.moved(g)
	}
	c.Tx.Spend(len(ids) * searchCost)
	claimed := ids[:0]
	for _, id := range ids {
		if d.dropIfGone(id) {
			continue
		}
		p, pending := g.Pending(id)
		if !pending {
			p = stream.Pending{ID: id, Deliveries: 1}
		}
		if (pending || o.force) && o.claim(&d, p) {
			claimed = append(claimed, id)
		}
	}
	c.Tx.Stir()
	o.writeClaimed(c.Out, g.Stream(), claimed)
	return nil
}

func (o *claimOptions) parse(args [][]byte, now clock.Time) (err error) {
	for err == nil && len(args) > 0 {
		var n int64
		used := 2
		switch valued := len(args) > 1; {
		case command.Is(args[0], "FORCE"):
			o.force, used = true, 1
		case command.Is(args[0], "JUSTID"):
			o.justID, used = true, 1
		case valued && command.Is(args[0], "IDLE"):
			n, err = intOr(args[1], "ERR Invalid IDLE option argument for XCLAIM")
			o.at = now - clock.Time(n)
		case valued && command.Is(args[0], "TIME"):
			n, err = intOr(args[1], "ERR Invalid TIME option argument for XCLAIM")
			o.at = clock.Time(n)
		case valued && command.Is(args[0], "RETRYCOUNT"):
			o.retries, err = intOr(args[1], "ERR Invalid RETRYCOUNT option argument for XCLAIM")
		case valued && command.Is(args[0], "LASTID"):
			o.lastID, err = parseID(args[1])
		default:
			return resp.Errorf("ERR Unrecognized XCLAIM option '%s'", command.Quote(args[0]))
		}
		args = args[used:]
	}
	if o.at < 0 || o.at > now {
		o.at = now
	}
	return err
}

// claim reports whether an entry was idle enough to be claimed.
func (o *claimOptions) claim(d *delivery, p stream.Pending) bool {
	switch {
	case !isIdle(p, d.now, o.minIdle):
		return false
	case o.retries >= 0:
		p.Deliveries = o.retries
	case !o.justID:
		p.Deliveries = oneMore(p.Deliveries)
	}
	d.claim(p.ID, o.at, p.Deliveries)
	return true
}

func (o *claimOptions) writeClaimed(out *resp.Writer, s stream.Stream, ids []stream.ID) {
	if o.justID {
		writeIDs(out, ids)
		return
	}
	out.Array(len(ids))
	var entry entryWriter
	for _, id := range ids {
		entry.Find(s, id)
		entry.write(out, 0)
	}
}

var xAutoClaim = command.Spec{
	Name:  "XAUTOCLAIM",
	Arity: command.AtLeast(6),
	Flags: command.Write | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Delete)},
	Tips:  "nondeterministic_output",
	Doc: command.Doc{
		Summary:    "Gives a consumer the idle pending entries from an ID on, and returns where to go on from.",
		Syntax:     "key group consumer min-idle-time start [COUNT count:int] [JUSTID]",
		Complexity: "O(M log N) for a COUNT of M",
		Since:      "6.2.0",
	},
	Run: runAutoClaim,
}

const (
	defaultClaimCount = 100
	maxClaimCount     = math.MaxInt64 / 16
	// attemptsPerClaim bounds the search for idle entries.
	attemptsPerClaim = 10
)

func runAutoClaim(c *command.Call) (err error) {
	c.Tx.Touch(c.Keys[0]) // a miss counts even if the request is malformed
	o := claimOptions{at: c.Tx.Now(), retries: -1}
	if o.minIdle, err = intOr(c.Args[4], "ERR Invalid min-idle-time argument for XAUTOCLAIM"); err != nil {
		return err
	}
	start, err := parseStart(c.Args[5])
	if err != nil {
		return err
	}
	count, err := o.parseAuto(c.Args[6:])
	if err != nil {
		return err
	}
	g, err := openGroup(c, edit)
	if err != nil {
		return err
	}

	d := deliverTo(c, 0, g, c.Args[3])
	const usualCount = 100
	room := int(min(count, usualCount))
	claimed, gone := command.Room[stream.ID](room), command.Room[stream.ID](room)
	var cursor stream.ID
	for w, attempts := g.ByID(stream.Consumer{}, start), count*attemptsPerClaim; w.Next(); attempts-- {
		if attempts == 0 || int64(len(claimed)+len(gone)) == count {
			cursor = w.ID
			break
		}
		if d.dropIfGone(w.ID) {
			gone = append(gone, w.ID)
		} else if o.claim(&d, w.Pending) {
			claimed = append(claimed, w.ID)
		}
	}
	c.Out.Array(3)
	writeID(c.Out, cursor)
	o.writeClaimed(c.Out, g.Stream(), claimed)
	writeIDs(c.Out, gone)
	return nil
}

func (o *claimOptions) parseAuto(args [][]byte) (count int64, err error) {
	const errCount = resp.Error("ERR COUNT must be > 0")
	for count = defaultClaimCount; len(args) > 0; args = args[1:] {
		switch {
		case command.Is(args[0], "JUSTID"):
			o.justID = true
		case len(args) > 1 && command.Is(args[0], "COUNT"):
			if count, err = command.Int(args[1]); err != nil || count < 1 || count > maxClaimCount {
				return 0, errCount
			}
			args = args[1:]
		default:
			return 0, command.ErrSyntax
		}
	}
	return count, nil
}
