package streamcmd

import (
	"math"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value/stream"
)

var xReadGroup = command.Spec{
	Name:  "XREADGROUP",
	Arity: command.AtLeast(7),
	Flags: command.Write | command.Blocking,
	Keys:  streamKeys(4),
	Doc: command.Doc{
		Summary: "Delivers a group's new or idle entries to a consumer, and may wait for some, or returns those that it has pending.",
		Syntax: "<GROUP group consumer> [COUNT count:int] [BLOCK milliseconds:int] [CLAIM min-idle-time:int] [NOACK] " +
			"<STREAMS key... id...>",
		Complexity: "O(M log N) for each stream, with M entries returned",
		Since:      "5.0.0",
	},
	Run: runReadGroup,
}

// A source is a group, and the ID after which a consumer wants its own pending entries.
type source struct {
	group stream.Group
	after stream.ID // the greatest ID asks for new entries instead
}

func runReadGroup(c *command.Call) error {
	var o readOptions
	if err := o.parse(c, true); err != nil {
		return err
	}
	sources := make([]source, 0, fewStreams)
	for key := range c.Keys {
		src, err := o.openSource(c, key)
		if err != nil {
			return err
		}
		sources = append(sources, src)
	}
	start, served := c.Out.Mark(), 0
	for key, src := range sources {
		d := deliverTo(c, key, src.group, c.Args[o.groupAt+1])
		if o.isReady(src, d.now) {
			o.serve(c, key, &d, src.after)
			served++
		}
	}
	switch {
	case served > 0 && c.Out.Protocol == resp.RESP3:
		c.Out.MapAt(start, served)
	case served > 0:
		c.Out.ArrayAt(start, served)
	case o.blocks:
		o.await(c)
	default:
		c.Out.NullArray()
	}
	return nil
}

func (o readOptions) await(c *command.Call) {
	wait := command.Wait{Keys: len(c.Keys), Timeout: o.timeout, ServeMissing: true}
	wait.Serve = func(c *command.Call, key int) (bool, error) {
		src, err := o.openSource(c, key)
		if err != nil || !o.isReady(src, c.Tx.Now()) {
			return false, err
		}
		d := deliverTo(c, key, src.group, c.Args[o.groupAt+1])
		startStreams(c.Out, 1)
		o.serve(c, key, &d, src.after)
		return true, nil
	}
	if o.claims {
		wait.ReadyAt = func(c *command.Call, key int) (clock.Time, bool) {
			src, err := o.openSource(c, key)
			if err != nil {
				return 0, false
			}
			return o.nextClaim(src.group)
		}
	}
	c.Block(wait)
}

func (o *readOptions) openSource(c *command.Call, key int) (src source, err error) {
	s, err := readToEdit(c, key)
	if err != nil {
		return src, err
	}
	var found bool
	if src.group, found = s.Group(c.Args[o.groupAt]); !found {
		return src, errNoKeyOrGroup(c.Keys[key].Name, c.Args[o.groupAt], " in XREADGROUP with GROUP option")
	}
	switch arg := idArg(c, key); {
	case isSymbol(arg, '>'):
		src.after = stream.MaxID()
	case isSymbol(arg, '$'), isSymbol(arg, '+'):
		err = resp.Errorf("ERR The %s ID is meaningless in the context of XREADGROUP: you want to read the history of this consumer "+
			"by specifying a proper ID, or use the > ID to get new messages. The %[1]s ID would just return an empty result set.", arg)
	default:
		src.after, err = parseID(arg)
	}
	return src, err
}

func (o *readOptions) isReady(src source, now clock.Time) bool {
	if src.after != stream.MaxID() || hasAfter(src.group.Stream(), src.group.Position().LastID) {
		return true
	}
	at, ok := o.nextClaim(src.group)
	return ok && at <= now
}

// nextClaim returns when CLAIM will first find an entry, if it ever will as things stand.
func (o *readOptions) nextClaim(g stream.Group) (clock.Time, bool) {
	for w := g.ByTime(); o.claims && w.Next(); {
		if g.Stream().Has(w.ID) {
			return w.Time + clock.Time(min(o.minIdle, math.MaxInt64/2)), true
		}
	}
	return 0, false
}

// serve writes one stream's part of the reply.
func (o *readOptions) serve(c *command.Call, key int, d *delivery, after stream.ID) {
	startStream(c, key)
	start := c.Out.Mark()
	var n int64
	if first, ok := after.Next(); ok {
		o.claims = false // as in Redis, for the streams that follow too
		n = o.servePending(c.Out, d, first)
	} else {
		n = o.serveIdle(c.Out, d)
		n += o.serveNew(c.Out, d, o.limit-n)
	}
	c.Out.ArrayAt(start, int(n))
}

// servePending delivers the consumer's own entries again.
func (o *readOptions) servePending(out *resp.Writer, d *delivery, first stream.ID) (n int64) {
	var entry entryWriter
	for w := d.group.ByID(d.consumer, first); n != o.limit && w.Next(); n++ {
		if entry.Find(d.group.Stream(), w.ID) {
			entry.write(out, 0)
			d.assign(w.ID, d.now, oneMore(w.Deliveries))
		} else {
			out.Array(2)
			writeID(out, w.ID)
			out.NullArray()
		}
	}
	return n
}

// serveIdle claims the entries that have waited longest.
func (o *readOptions) serveIdle(out *resp.Writer, d *delivery) (n int64) {
	if !o.claims {
		return 0
	}
	var entry entryWriter
	for w := d.group.ByTime(); n != o.limit && w.Next() && int64(d.now-w.Time) >= o.minIdle; {
		if entry.Find(d.group.Stream(), w.ID) {
			o.write(out, &entry, idleTime(w.Pending, d.now), w.Deliveries)
			d.claim(w.ID, d.now, oneMore(w.Deliveries))
			n++
		}
	}
	return n
}

// serveNew delivers entries that the group has not had. A negative limit is none.
func (o *readOptions) serveNew(out *resp.Writer, d *delivery, limit int64) (n int64) {
	first, ok := d.group.Position().LastID.Next()
	var entry entryWriter
	for entry.Forward(d.group.Stream(), first, stream.MaxID()); ok && n != limit && entry.Next(); n++ {
		o.write(out, &entry, 0, 0)
		if d.group.Advance(entry.ID); !o.noAck {
			d.claim(entry.ID, d.now, 1)
		}
	}
	if n > 0 {
		d.log.moved(d.group)
	}
	return n
}

// write writes an entry, and under CLAIM what had become of it so far.
func (o *readOptions) write(out *resp.Writer, entry *entryWriter, idle, deliveries int64) {
	if !o.claims {
		entry.write(out, 0)
		return
	}
	entry.write(out, 2)
	out.Int(idle)
	out.Int(deliveries)
}
