package streamcmd

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value/stream"
)

const errNewWithoutGroup = resp.Error("ERR The > ID can be specified only when calling XREADGROUP using the GROUP <group> <consumer> option.")

var xRead = command.Spec{
	Name:  "XREAD",
	Arity: command.AtLeast(4),
	Flags: command.ReadOnly | command.Blocking,
	Keys:  streamKeys(1),
	Doc: command.Doc{
		Summary:    "Returns the entries after an ID in each of several streams, and may wait for some.",
		Syntax:     "[COUNT count:int] [BLOCK milliseconds:int] <STREAMS key... id...>",
		Complexity: "O(log N + M) for each stream, with M entries returned",
		Since:      "5.0.0",
	},
	Run: runRead,
}

// fewStreams is how many streams an everyday request reads.
const fewStreams = 4

func runRead(c *command.Call) error {
	var options readOptions
	if err := options.parse(c, false); err != nil {
		return err
	}
	streams, afters := make([]stream.Stream, 0, fewStreams), make([]stream.ID, 0, fewStreams)
	ready := 0
	for key := range c.Keys {
		s, err := read(c, key)
		if err != nil {
			return err
		}
		after, err := parseAfter(s, idArg(c, key))
		if err != nil {
			return err
		}
		if streams, afters = append(streams, s), append(afters, after); hasAfter(s, after) {
			ready++
		}
	}
	for key, s := range streams {
		if !s.Exists() {
			c.Tx.Touch(c.Keys[key]) // Redis looks twice, and misses twice
		}
	}
	switch {
	case ready > 0:
		startStreams(c.Out, ready)
		for key, s := range streams {
			if hasAfter(s, afters[key]) {
				writeAfter(c, key, s, afters[key], options.limit)
			}
		}
	case options.blocks:
		awaitEntries(c, options, slices.Clone(afters))
	default:
		c.Out.NullArray()
	}
	return nil
}

func awaitEntries(c *command.Call, options readOptions, afters []stream.ID) {
	c.Block(command.Wait{Keys: len(c.Keys), Timeout: options.timeout, Serve: func(c *command.Call, key int) (bool, error) {
		s, err := read(c, key)
		ready := err == nil && hasAfter(s, afters[key]) // a key of another type may yet give way to a stream
		if ready {
			startStreams(c.Out, 1)
			writeAfter(c, key, s, afters[key], options.limit)
		}
		return ready, nil
	}})
}

// parseAfter also takes "$" for whatever comes next, and "+" for the last entry.
func parseAfter(s stream.Stream, arg []byte) (stream.ID, error) {
	switch {
	case isSymbol(arg, '>'):
		return stream.ID{}, errNewWithoutGroup
	case !isSymbol(arg, '$') && !isSymbol(arg, '+'):
		return parseID(arg)
	case s.Exists() && isSymbol(arg, '$'):
		return s.History().LastID, nil
	case s.Exists() && s.Len() > 0:
		before, _ := s.TopID().Prev()
		return before, nil
	}
	return stream.ID{}, nil
}

func hasAfter(s stream.Stream, id stream.ID) bool {
	return s.Exists() && (id.Less(s.FirstID()) || id.Less(s.History().LastID) && id.Less(s.TopID()))
}

// writeAfter writes one stream's part of the reply, given that it has entries after an ID.
func writeAfter(c *command.Call, key int, s stream.Stream, after stream.ID, limit int64) {
	startStream(c, key)
	var w entryWriter
	first, _ := after.Next()
	w.Forward(s, first, stream.MaxID())
	w.writeAll(c.Out, limit)
}

// startStreams starts a reply of so many streams: a map in RESP3, but an array of pairs in RESP2.
func startStreams(out *resp.Writer, n int) {
	if out.Protocol == resp.RESP3 {
		out.Map(n)
	} else {
		out.Array(n)
	}
}

// startStream writes what comes before the array of a key's entries.
func startStream(c *command.Call, key int) {
	if c.Out.Protocol != resp.RESP3 {
		c.Out.Array(2)
	}
	c.Out.Bulk(c.Keys[key].Name)
}
