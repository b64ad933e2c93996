package clustercmd

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sorrel-db/sorrel/internal/cluster/migration"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/slot"
	"github.com/sorrel-db/sorrel/internal/value"
)

const errUnknownArgument = resp.Error("ERR unknown argument")

var moveSlots = command.Spec{
	Name: "MIGRATION", Arity: command.AtLeast(4), Flags: changes,
	Doc: command.Doc{
		Summary:    "Starts, cancels or describes a move of whole slots to this node.",
		Syntax:     "<IMPORT <start-slot:int end-slot:int>... | CANCEL <ID task-id | ALL> | STATUS <ID task-id | ALL>>",
		Complexity: perSlot, Since: "8.4.0",
	},
	Run: func(c *command.Call) error {
		switch verb := c.Args[2]; {
		case command.Is(verb, "IMPORT"):
			return runImport(c)
		case command.Is(verb, "CANCEL"):
			return runCancel(c)
		case command.Is(verb, "STATUS"):
			return runStatus(c)
		}
		return errUnknownArgument
	},
}

func runImport(c *command.Call) error {
	if len(c.Args)%2 == 0 {
		return c.Spec.ErrArity()
	}
	wanted, err := parseSet(c.Args[3:])
	if err != nil {
		return err
	}
	ctx, cancel := leaveForCluster(c)
	defer cancel()
	id, err := c.Server.Migrations.Import(ctx, wanted)
	if err != nil {
		return asReply(err)
	}
	c.Out.BulkString(id)
	return nil
}

// parseSet takes pairs of bounds, which must not overlap.
func parseSet(args [][]byte) (slot.Set, error) {
	var ranges []slot.Range
	named := make([]bool, slot.Count)
	for bounds := range slices.Chunk(args, 2) {
		r, err := parseRange(bounds[0], bounds[1], "start")
		if err != nil {
			return slot.Set{}, err
		}
		for s := r.First; s <= r.Last; s++ {
			if named[s] {
				return slot.Set{}, errRepeated(s)
			}
			named[s] = true
		}
		ranges = append(ranges, r)
	}
	return slot.FromRanges(ranges...), nil
}

// parseChoice reads which moves a request is about.
func parseChoice(c *command.Call) (isChosen func(id string) bool, err error) {
	switch byID := command.Is(c.Args[3], "ID"); {
	case !byID && !command.Is(c.Args[3], "ALL"):
		return nil, errUnknownArgument
	case byID && len(c.Args) == 5:
		return func(id string) bool { return id == string(c.Args[4]) }, nil
	case !byID && len(c.Args) == 4:
		return func(string) bool { return true }, nil
	}
	return nil, c.Spec.ErrArity()
}

func runCancel(c *command.Call) error {
	isChosen, err := parseChoice(c)
	if err != nil {
		return err
	}
	ctx, cancel := leaveForCluster(c)
	defer cancel()
	count, err := c.Server.Migrations.Cancel(ctx, isChosen)
	if err != nil {
		return asReply(err)
	}
	c.Out.Int(int64(count))
	return nil
}

func runStatus(c *command.Call) error {
	isChosen, err := parseChoice(c)
	if err != nil {
		return err
	}
	chosen := slices.DeleteFunc(c.Server.Migrations.Statuses(), func(s migration.Status) bool { return !isChosen(s.ID) })
	out := c.Out
	out.Array(len(chosen))
	for _, s := range chosen {
		var ranges []string
		for _, r := range s.Slots.Ranges() {
			ranges = append(ranges, strconv.Itoa(int(r.First))+"-"+strconv.Itoa(int(r.Last)))
		}
		out.Map(12)
		out.TextField("id", s.ID)
		out.TextField("slots", strings.Join(ranges, " "))
		out.TextField("source", s.Source)
		out.TextField("dest", s.Dest)
		out.TextField("operation", string(s.Operation))
		out.TextField("state", string(s.State))
		out.TextField("last_error", s.LastError)
		out.IntField("retries", 0) // a move that fails is not tried again
		out.IntField("create_time", millisOf(s.Created))
		out.IntField("start_time", millisOf(s.Started))
		out.IntField("end_time", millisOf(s.Ended))
		out.IntField("write_pause_ms", s.WritePause.Milliseconds())
	}
	return nil
}

func millisOf(t time.Time) int64 {
	if t.IsZero() {
		return -1
	}
	return t.UnixMilli()
}

func activeMoves(c *command.Call) int {
	return len(slices.DeleteFunc(c.Server.Migrations.Statuses(), func(s migration.Status) bool { return !s.Ended.IsZero() }))
}

var trimSlots = command.Spec{
	Name: "TRIMSLOTS", Arity: command.AtLeast(5), Flags: command.Write | command.Roams, ACL: command.ACLKeyspace | command.ACLDangerous,
	Doc: command.Doc{
		Summary:    "Removes the keys of slots that this node does not serve.",
		Syntax:     "RANGES numranges:int <startslot:int endslot:int>...",
		Complexity: perSlot + ", and the keys are freed in the background", Since: "8.4.0",
	},
	Run: runTrimSlots,
}

func runTrimSlots(c *command.Call) error {
	switch {
	case c.Server.Cluster == nil && !c.Tx.Replays:
		return errNoCluster
	case !command.Is(c.Args[1], "RANGES"):
		return resp.Error("ERR missing ranges argument")
	}
	count, err := command.Int(c.Args[2])
	if err != nil {
		return err
	}
	if bounds := int64(len(c.Args) - 3); bounds%2 != 0 || count != bounds/2 {
		return resp.Error("ERR invalid number of ranges")
	}
	trimmed, err := parseSet(c.Args[3:])
	if err != nil {
		return err
	}
	if c.Server.Cluster == nil {
		deleteByScan(c, trimmed)
	} else {
		c.Tx.HoldSlots(trimmed)
		if err := checkUnserved(c, trimmed); err != nil {
			return err
		}
		c.Tx.DropSlots(trimmed)
	}
	c.Out.OK()
	return nil
}

func checkUnserved(c *command.Call, trimmed slot.Set) error {
	if c.Tx.Replays {
		return nil
	}
	t := c.Server.Cluster.Table()
	arriving := t.Shard.Copies.Minus(t.State.Leftovers(t.Shard))
	for s := range trimmed.All() {
		if t.Shard.Slots.Has(s) || arriving.Has(s) || t.Shard.Importing[s] != "" {
			return resp.Errorf("ERR the slot %d is served by this node", s)
		}
	}
	return nil
}

// deleteByScan lets a standalone server load a node's file, or follow one.
func deleteByScan(c *command.Call, trimmed slot.Set) {
	c.Tx.Roam()
	c.Tx.Scan(0, math.MaxInt, func(name []byte, _ value.Kind) {
		if trimmed.Has(slot.Of(name)) {
			c.Tx.Delete(c.Server.Keyspace.Key(bytes.Clone(name)))
		}
	})
}
