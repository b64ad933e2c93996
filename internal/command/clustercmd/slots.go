package clustercmd

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/cluster/route"
	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/slot"
)

const perSlot = "O(N) for N slots"

var (
	addSlots = command.Spec{
		Name: "ADDSLOTS", Arity: command.AtLeast(3), Flags: changes,
		Doc: command.Doc{Summary: "Gives this node slots that have no owner.", Syntax: "slot:int...", Complexity: perSlot},
		Run: listing(parseSlots, (*order).add),
	}
	delSlots = command.Spec{
		Name: "DELSLOTS", Arity: command.AtLeast(3), Flags: changes,
		Doc: command.Doc{Summary: "Takes slots from their owners, which keep the keys.", Syntax: "slot:int...", Complexity: perSlot},
		Run: listing(parseSlots, (*order).remove),
	}
	addSlotsRange = byRanges(addSlots, (*order).add)
	delSlotsRange = byRanges(delSlots, (*order).remove)
)

func byRanges(spec command.Spec, act func(*order, []slot.Range) error) command.Spec {
	spec.Doc.Summary, spec.Doc.Syntax = "Does what "+spec.Name+" does, for ranges.", "<start-slot:int end-slot:int>..."
	spec.Arity, spec.Run = command.AtLeast(4), listing(parseRanges, act)
	return renamed(spec, spec.Name+"RANGE", "7.0.0")
}

func listing(parse func(*command.Call) ([]slot.Range, error), act func(*order, []slot.Range) error) command.Handler {
	return ordering(func(o *order) error {
		ranges, err := parse(o.Call)
		if err != nil {
			return err
		}
		return act(o, ranges)
	})
}

func parseSlots(c *command.Call) (ranges []slot.Range, err error) {
	for _, arg := range c.Args[2:] {
		s, err := command.Slot(arg)
		if err != nil {
			return nil, err
		}
		ranges = append(ranges, slot.Range{First: s, Last: s})
	}
	return ranges, nil
}

func parseRanges(c *command.Call) (ranges []slot.Range, err error) {
	if len(c.Args)%2 != 0 {
		return nil, resp.Errorf("ERR wrong number of arguments for '%s' command", c.Spec.FullName())
	}
	for bounds := range slices.Chunk(c.Args[2:], 2) {
		r, err := parseRange(bounds[0], bounds[1], "start")
		if err != nil {
			return nil, err
		}
		ranges = append(ranges, r)
	}
	return ranges, nil
}

// parseRange is given the word with which its refusal starts, since Redis's commands spell that differently.
func parseRange(first, last []byte, start string) (r slot.Range, err error) {
	if r.First, err = command.Slot(first); err != nil {
		return r, err
	}
	if r.Last, err = command.Slot(last); err == nil && r.First > r.Last {
		err = resp.Errorf("ERR %s slot number %d is greater than end slot number %d", start, r.First, r.Last)
	}
	return r, err
}

// check returns the slots of some ranges, if each is named once, and has an owner or not as it should.
func (o *order) check(ranges []slot.Range, owned bool, otherwise string) (slot.Set, error) {
	t, err := o.catchUp()
	if err != nil {
		return slot.Set{}, err
	}
	assigned, named := t.State.Assigned(), make([]bool, slot.Count)
	for _, r := range ranges {
		for s := r.First; s <= r.Last; s++ {
			if assigned.Has(s) != owned {
				return slot.Set{}, resp.Errorf("ERR Slot %d is already %s", s, otherwise)
			}
			if named[s] {
				return slot.Set{}, errRepeated(s)
			}
			named[s] = true
		}
	}
	return slot.FromRanges(ranges...), nil
}

func errRepeated(s slot.Slot) error { return resp.Errorf("ERR Slot %d specified multiple times", s) }

func (o *order) add(ranges []slot.Range) error {
	wanted, err := o.check(ranges, false, "busy")
	if err != nil {
		return err
	}
	return o.propose(topology.AddSlots{Node: o.self(), Slots: wanted}, nil)
}

func (o *order) remove(ranges []slot.Range) error {
	unwanted, err := o.check(ranges, true, "unassigned")
	if err != nil {
		return err
	}
	return o.disown(unwanted)
}

func (o *order) disown(unwanted slot.Set) error {
	t, err := o.wish(topology.DelSlots{Slots: unwanted}, unwanted, nil)
	if err == nil && !t.State.Assigned().Intersect(unwanted).Empty() {
		return resp.Error("ERR Not all of the slots were given up. Their owner's log says why.")
	}
	return err
}

// wish proposes a change that is up to the owners of some slots, and returns the table that has their answers.
func (o *order) wish(change topology.Change, about slot.Set, known replies) (*route.Table, error) {
	if o.wouldAwaitItself(change, about) {
		return nil, resp.Error("ERR A slot cannot be given up from a transaction or script that may use its keys")
	}
	if err := o.propose(change, known); err != nil {
		return nil, err
	}
	return o.router.Await(o.ctx, func(t *route.Table) bool {
		return !slices.ContainsFunc(t.State.Wishes, func(w topology.Wish) bool { return !w.Slots.Intersect(about).Empty() })
	})
}

// wouldAwaitItself reports whether a change asks this node for slots that it can grant only once the command's transaction has ended.
func (o *order) wouldAwaitItself(change topology.Change, about slot.Set) bool {
	t := o.router.Table()
	next, _ := t.State.Apply(change)
	return t.IsPrimary && slices.ContainsFunc(next.Wishes, func(w topology.Wish) bool {
		return w.From == t.Shard.ID() && o.Tx.KeepsBusy(w.Slots.Intersect(about))
	})
}

var flushSlots = command.Spec{
	Name: "FLUSHSLOTS", Arity: command.Exactly(2), Flags: changes,
	Doc: command.Doc{Summary: "Gives up all of this node's slots, if it has no keys."},
	Run: ordering(runFlushSlots),
}

func runFlushSlots(o *order) error {
	if o.hasKeys() {
		return resp.Error("ERR DB must be empty to perform CLUSTER FLUSHSLOTS.")
	}
	t, err := o.catchUp()
	if err != nil || !t.IsPrimary || t.Shard.Slots.Empty() {
		return err
	}
	return o.disown(t.Shard.Slots)
}

var setSlot = command.Spec{
	Name: "SETSLOT", Arity: command.AtLeast(4), Flags: changes,
	Doc: command.Doc{
		Summary: "Opens a slot for MIGRATE, closes it, or gives it to a node once its owner has no keys left there.",
		Syntax:  "slot:int <IMPORTING node-id|MIGRATING node-id|NODE node-id|STABLE>",
	},
	Run: ordering(runSetSlot),
}

const (
	errOnlyPrimaries   = resp.Error("ERR Please use SETSLOT only with masters.")
	errTargetIsReplica = resp.Error("ERR Target node is not a master")
)

func runSetSlot(o *order) error {
	if !o.router.Table().IsPrimary {
		return errOnlyPrimaries
	}
	s, err := command.Slot(o.Args[2])
	if err != nil {
		return err
	}
	action, other := o.Args[3], string(o.Args[len(o.Args)-1])
	known := replies{
		topology.ErrNotPrimary:      errOnlyPrimaries,
		topology.ErrTargetIsReplica: errTargetIsReplica,
		topology.ErrUnknownNode:     resp.Errorf("ERR I don't know about node %.128s", other),
		topology.ErrNotOwner:        resp.Errorf("ERR I'm not the owner of hash slot %d", s),
		topology.ErrAlreadyOwner:    resp.Errorf("ERR I'm already the owner of hash slot %d", s),
	}
	if slices.ContainsFunc(o.router.Table().State.Transfers, func(t topology.Transfer) bool { return t.Slots.Has(s) }) {
		return resp.Errorf("ERR Slot %d is currently in an active atomic slot migration. CLUSTER SETSLOT cannot be used at this time. "+
			"To perform a legacy slot migration instead, first cancel the ongoing task with CLUSTER MIGRATION CANCEL", s)
	}
	switch namesNode := len(o.Args) == 5; {
	case command.Is(action, "MIGRATING") && namesNode:
		return o.propose(topology.Migrate{Node: o.self(), Slot: s, To: other}, known)
	case command.Is(action, "IMPORTING") && namesNode:
		return o.propose(topology.Import{Node: o.self(), Slot: s, From: other}, known)
	case command.Is(action, "NODE") && namesNode:
		return o.assign(s, other)
	case command.Is(action, "STABLE") && len(o.Args) == 4:
		return o.propose(topology.Stabilize{Node: o.self(), Slot: s}, known)
	}
	return resp.Error("ERR Invalid CLUSTER SETSLOT action or number of arguments. Try CLUSTER HELP")
}

func (o *order) assign(s slot.Slot, to string) error {
	before := o.router.Table().State
	t, err := o.wish(topology.Assign{Slot: s, To: to}, slot.SetOf(s),
		replies{topology.ErrUnknownNode: errUnknownNode(to), topology.ErrTargetIsReplica: errTargetIsReplica})
	switch {
	case err != nil:
		return err
	case to == t.Self && t.Shard.Migrating[s] != "":
		return o.propose(topology.Stabilize{Node: to, Slot: s}, nil)
	case t.State.Owner(s) == t.State.ShardOf(to):
		if to != t.Self && before.Owner(s) == nil {
			o.router.Inform(o.ctx, to) // the client's next step may be to MIGRATE keys there
		}
		return nil
	case t.Shard.Slots.Has(s) && o.hasKeys():
		return resp.Errorf("ERR Can't assign hashslot %d to a different node while I still hold keys for this hash slot.", s)
	}
	return resp.Errorf("ERR Can't assign hashslot %d to a different node while its owner still holds keys for it, or cannot reach that node.", s)
}
