package streamcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value/stream"
)

// defaultFullCount is how much of each list XINFO STREAM FULL shows.
const defaultFullCount = 10

func xInfo() command.Spec {
	keys := []command.KeySpec{command.KeyAt(2, command.RO|command.Access)}
	return container("XINFO", "Describes a stream, its groups or their consumers.",
		command.Spec{
			Name: "STREAM", Arity: command.AtLeast(3), Flags: command.ReadOnly, Keys: keys,
			Doc: command.Doc{
				Summary: "Describes a stream, and with FULL its entries, groups and consumers too.",
				Syntax:  "key [FULL [COUNT count:int]]", Complexity: "O(log N), or with FULL O(M log N) for M items returned", Since: "5.0.0",
			},
			Run: runInfoStream,
		},
		command.Spec{
			Name: "GROUPS", Arity: command.Exactly(3), Flags: command.ReadOnly, Keys: keys,
			Doc: command.Doc{Summary: "Describes a stream's groups.", Syntax: "key", Complexity: "O(N) for N groups", Since: "5.0.0"},
			Run: runInfoGroups,
		},
		command.Spec{
			Name: "CONSUMERS", Arity: command.Exactly(4), Flags: command.ReadOnly, Keys: keys, Tips: "nondeterministic_output",
			Doc: command.Doc{Summary: "Describes a group's consumers.", Syntax: "key group", Complexity: "O(N) for N consumers", Since: "5.0.0"},
			Run: runInfoConsumers,
		},
	)
}

// A report writes the fields of maps.
type report struct{ *resp.Writer }

func (r report) name(name []byte) {
	r.BulkString("name")
	r.Bulk(name)
}

func (r report) number(field string, n int64) { r.numberIf(field, n, true) }

func (r report) count(field string, n int) { r.number(field, int64(n)) }

func (r report) numberIf(field string, n int64, known bool) {
	if r.BulkString(field); known {
		r.Int(n)
	} else {
		r.Null()
	}
}

func (r report) id(field string, id stream.ID) {
	r.BulkString(field)
	writeID(r.Writer, id)
}

func runInfoStream(c *command.Call) error {
	s, err := existing(read(c, 0))
	if err != nil {
		return err
	}
	r, count := report{c.Out}, int64(defaultFullCount)
	switch args := c.Args[3:]; {
	case len(args) == 0:
		r.brief(s)
		return nil
	case len(args) == 1 && command.Is(args[0], "FULL"):
	case len(args) == 3 && command.Is(args[0], "FULL") && command.Is(args[1], "COUNT"):
		if count, err = command.Int(args[2]); err != nil {
			return err
		}
	default:
		return c.ErrSubcommandUsage()
	}
	if count < 0 {
		count = defaultFullCount
	}
	r.full(s, limitOf(count))
	return nil
}

// figures starts the map of a stream, to which the caller adds more fields.
func (r report) figures(s stream.Stream, more int) {
	history, memory := s.History(), s.Idempotence()
	r.Map(13 + more)
	r.number("length", s.Len())
	r.count("radix-tree-keys", s.Pages())
	r.count("radix-tree-nodes", s.Pages()+1) // there is no radix tree: this is the least that one could have
	r.id("last-generated-id", history.LastID)
	r.id("max-deleted-entry-id", history.MaxDeleted)
	r.number("entries-added", history.Added)
	r.id("recorded-first-entry-id", s.FirstID())
	r.count("idmp-duration", memory.Seconds)
	r.count("idmp-maxsize", memory.Entries)
	r.count("pids-tracked", memory.Producers)
	r.count("iids-tracked", memory.Messages)
	r.number("iids-added", memory.Added)
	r.number("iids-duplicates", memory.Duplicates)
}

func (r report) brief(s stream.Stream) {
	r.figures(s, 3)
	r.count("groups", s.Groups())
	r.entry("first-entry", s, s.FirstID())
	r.entry("last-entry", s, s.TopID())
}

func (r report) entry(field string, s stream.Stream, id stream.ID) {
	var w entryWriter
	if r.BulkString(field); w.Find(s, id) {
		w.write(r.Writer, 0)
	} else {
		r.Null()
	}
}

func (r report) full(s stream.Stream, limit int64) {
	r.figures(s, 2)
	r.BulkString("entries")
	var w entryWriter
	w.Forward(s, stream.ID{}, stream.MaxID())
	w.writeAll(r.Writer, limit)
	r.BulkString("groups")
	r.Array(s.Groups())
	s.EachGroup(func(g stream.Group) { r.fullGroup(g, limit) })
}

func (r report) fullGroup(g stream.Group, limit int64) {
	r.Map(8)
	r.name(g.Name())
	r.progress(g)
	r.count("pel-count", g.PendingLen())
	r.count("nacked-count", g.Released())
	r.pending(g, stream.Consumer{}, limit)
	r.BulkString("consumers")
	r.Array(g.Consumers())
	g.EachConsumer(func(c stream.Consumer) {
		r.Map(5)
		r.name(c.Name())
		r.number("seen-time", int64(c.Seen()))
		r.number("active-time", int64(c.Active()))
		r.count("pel-count", c.PendingLen())
		r.pending(g, c, limit)
	})
}

// progress writes three fields.
func (r report) progress(g stream.Group) {
	at := g.Position()
	lag, known := g.Lag()
	r.id("last-delivered-id", at.LastID)
	r.numberIf("entries-read", at.Read, at.Read != stream.Unknown)
	r.numberIf("lag", lag, known)
}

// pending lists a consumer's entries or, given nobody, all of the group's with their owners.
func (r report) pending(g stream.Group, owner stream.Consumer, limit int64) {
	r.BulkString("pending")
	start, n := r.Mark(), 0
	for w := g.ByID(owner, stream.ID{}); int64(n) != limit && w.Next(); n++ {
		if owner.Exists() {
			r.Array(3)
			writeID(r.Writer, w.ID)
		} else {
			r.Array(4)
			writeID(r.Writer, w.ID)
			r.Bulk(w.Owner.Name())
		}
		r.Int(int64(w.Time))
		r.Int(w.Deliveries)
	}
	r.ArrayAt(start, n)
}

func runInfoGroups(c *command.Call) error {
	s, err := existing(read(c, 0))
	if err != nil {
		return err
	}
	r := report{c.Out}
	r.Array(s.Groups())
	s.EachGroup(func(g stream.Group) {
		r.Map(6)
		r.name(g.Name())
		r.count("consumers", g.Consumers())
		r.count("pending", g.PendingLen())
		r.progress(g)
	})
	return nil
}

func runInfoConsumers(c *command.Call) error {
	s, err := existing(read(c, 0))
	if err != nil {
		return err
	}
	g, err := subcommandGroup(c, s)
	if err != nil {
		return err
	}
	r, now := report{c.Out}, c.Tx.Now()
	r.Array(g.Consumers())
	g.EachConsumer(func(consumer stream.Consumer) {
		inactive := int64(-1)
		if consumer.Active() != stream.Never {
			inactive = max(int64(now-consumer.Active()), 0)
		}
		r.Map(4)
		r.name(consumer.Name())
		r.count("pending", consumer.PendingLen())
		r.number("idle", max(int64(now-consumer.Seen()), 0))
		r.number("inactive", inactive)
	})
	return nil
}
