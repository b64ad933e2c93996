package geocmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/geo"
	"github.com/sorrel-db/sorrel/internal/value/zset"
)

var geoAdd = command.Spec{
	Name:   "GEOADD",
	Arity:  command.AtLeast(5),
	Flags:  command.Write | command.DenyOOM,
	Keys:   []command.KeySpec{command.KeyAt(1, command.RW|command.Update)},
	Member: -1,
	Doc: command.Doc{
		Summary:    "Puts members of a sorted set at places on the map.",
		Syntax:     "key [NX|XX] [CH] <" + pointSyntax + " member>...",
		Complexity: "O(log N) for each member, in a set of N",
		Since:      "3.2.0",
	},
	Run: runGeoAdd,
}

func runGeoAdd(c *command.Call) error {
	const wordsEach = 3
	mode, counted, places := parseAddOptions(c.Args[2:])
	if len(places) == 0 || len(places)%wordsEach != 0 || mode == zset.OnlyNew|zset.OnlyExisting {
		return command.ErrSyntax
	}
	scores := command.Room[float64](len(places) / wordsEach)
	for i := 0; i < len(places); i += wordsEach {
		p, err := parsePoint(places[i:])
		if err != nil {
			return err
		}
		scores = append(scores, p.Score())
	}
	// Room for many members can change the encoding, which by itself modifies nothing.
	cell, err := c.Tx.EditQuietly(c.Keys[0], value.SortedSet)
	if err != nil {
		return err
	}
	z, names := zset.Of(cell), places[wordsEach-1:]
	if mode != zset.OnlyExisting || !cell.IsEmpty() {
		z.Expect(len(scores))
	}
	var count int64
	changed := false
	for i, score := range scores {
		z.LookAhead(names, i*wordsEach, wordsEach)
		// Only an increment can fail.
		_, outcome, _ := z.Add(names[i*wordsEach], score, mode)
		changed = changed || outcome >= zset.Updated
		if outcome >= counted {
			count++
		}
	}
	if changed {
		c.Tx.Signal(c.Keys[0])
		c.Tx.Announce(notify.ZAdd, c.Keys[0])
	}
	c.Out.Int(count)
	return nil
}

// parseAddOptions also returns the least outcome that the reply counts, and the words that follow.
func parseAddOptions(args [][]byte) (mode zset.Mode, counted zset.Outcome, rest [][]byte) {
	counted = zset.Added
	for ; len(args) > 0; args = args[1:] {
		switch {
		case command.Is(args[0], "NX"):
			mode |= zset.OnlyNew
		case command.Is(args[0], "XX"):
			mode |= zset.OnlyExisting
		case command.Is(args[0], "CH"):
			counted = zset.Updated
		default:
			return mode, counted, args
		}
	}
	return mode, counted, nil
}

var geoPos = command.Spec{
	Name:   "GEOPOS",
	Arity:  command.AtLeast(2),
	Flags:  command.ReadOnly,
	Keys:   []command.KeySpec{source(1)},
	Member: -1,
	Doc: command.Doc{
		Summary:    "Returns the longitudes and latitudes of members.",
		Syntax:     "key [member...]",
		Complexity: "O(1) for each member",
		Since:      "3.2.0",
	},
	Run: func(c *command.Call) error { return writePlaces(c, writePoint, (*resp.Writer).NullArray) },
}

var geoHash = command.Spec{
	Name:   "GEOHASH",
	Arity:  command.AtLeast(2),
	Flags:  command.ReadOnly,
	Keys:   []command.KeySpec{source(1)},
	Member: -1,
	Doc: command.Doc{
		Summary:    "Returns the places of members as standard geohashes.",
		Syntax:     "key [member...]",
		Complexity: "O(1) for each member",
		Since:      "3.2.0",
	},
	Run: func(c *command.Call) error { return writePlaces(c, writeGeohash, (*resp.Writer).Null) },
}

func writeGeohash(out *resp.Writer, p geo.Point) {
	text := p.Geohash()
	out.Bulk(text[:])
}

func writePlaces(c *command.Call, found func(*resp.Writer, geo.Point), missing func(*resp.Writer)) error {
	z, err := read(c, c.Keys[0])
	if err != nil {
		return err
	}
	names := c.Args[2:]
	c.Out.Array(len(names))
	for i, name := range names {
		z.LookAhead(names, i, 1)
		if score, ok := z.Score(name); ok {
			found(c.Out, geo.At(score))
		} else {
			missing(c.Out)
		}
	}
	return nil
}

var geoDist = command.Spec{
	Name:   "GEODIST",
	Arity:  command.AtLeast(4),
	Flags:  command.ReadOnly,
	Keys:   []command.KeySpec{source(1)},
	Member: 2,
	Doc: command.Doc{
		Summary:    "Returns how far apart two members are.",
		Syntax:     "key member1 member2 [" + unitSyntax + "]",
		Complexity: "O(1)",
		Since:      "3.2.0",
	},
	Run: runGeoDist,
}

func runGeoDist(c *command.Call) (err error) {
	unit := 1.0
	switch options := c.Args[4:]; {
	case len(options) > 1:
		return command.ErrSyntax
	case len(options) == 1:
		if unit, err = parseUnit(options[0]); err != nil {
			return err
		}
	}
	z, err := read(c, c.Keys[0])
	if err != nil {
		return err
	}
	from, hasFrom := z.Score(c.Args[2])
	to, hasTo := z.Score(c.Args[3])
	if hasFrom && hasTo {
		writeDistance(c.Out, geo.Distance(geo.At(from), geo.At(to))/unit)
	} else {
		c.Out.Null()
	}
	return nil
}

func source(index int) command.KeySpec { return command.KeyAt(index, command.RO|command.Access) }

func read(c *command.Call, key keyspace.Key) (zset.Set, error) {
	cell, err := c.Tx.Read(key, value.SortedSet)
	return zset.Of(cell), err
}
