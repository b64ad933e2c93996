package topology

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sorrel-db/sorrel/internal/slot"
)

func card(name string) Card { return Card{Name: name, ID: uint64(name[0]), Timeout: time.Second} }

func join(name string, slots ...slot.Slot) Join {
	return Join{Card: card(name), View: Found(card(name), "boot", "shard-"+name).Shards[0].View, Slots: slot.SetOf(slots...)}
}

func after(t require.TestingT, s *State, changes ...Change) *State {
	for _, c := range changes {
		var refusal Refusal
		s, refusal = s.Apply(c)
		require.Empty(t, refusal, "%T%+v", c, c)
	}
	return s
}

// sample has the voter a with slots 0 and 1, b with 2 and 3, b's replicas c (in sync) and d (not), and an empty e.
func sample(t require.TestingT) *State {
	s := after(t, Found(card("a"), "boot", "shard-a"), AddSlots{"a", slot.SetOf(0, 1)},
		join("b", 2, 3), join("c"), join("d"), join("e"), Replicate{"c", "b"}, Replicate{"d", "b"})
	view := s.Shard("shard-b").View
	view.InSync = append(view.InSync[:1:1], member("c", "boot"))
	return after(t, s, SetView{view})
}

func TestRefusals(t *testing.T) {
	two := slot.SetOf(2)
	transfer, grant := StartTransfer{ID: "t", Node: "a", Slots: two}, Grant{Shard: "shard-b", Epoch: 1, Slots: two, To: "shard-a"}
	finish, force, failed := grant, Failover{"c", Force, "boot"}, MarkFailed{"b", true}
	finish.Transfer = "t"
	renewed := grant
	renewed.Epoch = 2
	for name, c := range map[string]struct {
		changes []Change
		want    Refusal
	}{
		"adding a taken slot":              {[]Change{AddSlots{"a", slot.SetOf(3, 4)}}, ErrSlotBusy},
		"adding to a replica":              {[]Change{AddSlots{"c", slot.SetOf(4)}}, ErrNotPrimary},
		"deleting a free slot":             {[]Change{DelSlots{slot.SetOf(3, 4)}}, ErrSlotUnassigned},
		"assigning to a replica":           {[]Change{Assign{0, "c"}}, ErrTargetIsReplica},
		"migrating another's slot":         {[]Change{Migrate{"a", 2, "b"}}, ErrNotOwner},
		"importing one's own":              {[]Change{Import{"a", 0, "b"}}, ErrAlreadyOwner},
		"opening a slot in transfer":       {[]Change{transfer, Migrate{"b", 2, "e"}}, ErrSlotMoving},
		"transferring an open slot":        {[]Change{Import{"e", 2, "b"}, transfer}, ErrSlotMoving},
		"transferring from two shards":     {[]Change{StartTransfer{ID: "t", Node: "e", Slots: slot.SetOf(1, 2)}}, ErrNotOwner},
		"a deposed primary's grant":        {[]Change{force, grant}, ErrOutdated},
		"a grant under an old lease":       {[]Change{force, renewed}, ErrUnsettled},
		"finishing a cancelled transfer":   {[]Change{transfer, CancelTransfer{ID: "t"}, finish}, ErrUnknownTransfer},
		"finishing after a failover":       {[]Change{StartTransfer{ID: "t", Node: "b", Slots: slot.SetOf(0)}, force, Grant{Shard: "shard-a", Epoch: 1, Slots: slot.SetOf(0), To: "shard-b", Transfer: "t"}}, ErrUnknownTransfer},
		"replicating with slots":           {[]Change{Replicate{"a", "b"}}, ErrNotEmpty},
		"replicating while importing":      {[]Change{Import{"e", 2, "b"}, Replicate{"e", "a"}}, ErrNotEmpty},
		"moving a failed primary's heir":   {[]Change{failed, Replicate{"c", "a"}}, ErrNeeded},
		"forgetting a serving primary":     {[]Change{failed, Forget{Node: "b"}}, ErrServing},
		"forgetting one's own primary":     {[]Change{Forget{"b", "c"}}, ErrMyPrimary},
		"forgetting an importer":           {[]Change{Import{"e", 2, "b"}, Forget{Node: "e"}}, ErrReceiving},
		"forgetting one with remnants":     {[]Change{Migrate{"b", 2, "e"}, Stabilize{"b", 2}, Forget{Node: "e"}}, ErrReceiving},
		"forgetting oneself":               {[]Change{Forget{"e", "e"}}, ErrMyself},
		"forgetting a stranger":            {[]Change{Forget{Node: "z"}}, ErrUnknownNode},
		"a late copy of a join":            {[]Change{Forget{Node: "e"}, join("e")}, ErrOutdated},
		"unseating the last voter":         {[]Change{Seat{Node: "a"}}, ErrVoter},
		"a handover from a failed node":    {[]Change{failed, Failover{"c", Handover, "boot"}}, ErrPrimaryDown},
		"forcing a stale replica":          {[]Change{Failover{"d", Force, "boot"}}, ErrNotInSync},
		"forcing one that has restarted":   {[]Change{Failover{"c", Force, "later"}}, ErrNotInSync},
		"setting an epoch in a company":    {[]Change{SetConfigEpoch{5}}, ErrNotAlone},
		"a controller that is out of date": {[]Change{Replicate{"e", "b"}, SetView{sample(t).Shard("shard-b").View}}, ErrOutdated},
	} {
		t.Run(name, func(t *testing.T) {
			last := len(c.changes) - 1
			s := after(t, sample(t), c.changes[:last]...)
			next, refusal := s.Apply(c.changes[last])
			require.Equal(t, c.want, refusal)
			require.Same(t, s, next)
		})
	}
}

func TestOnlyAFailedShardLosesSlotsUnasked(t *testing.T) {
	s := after(t, sample(t), Migrate{"b", 2, "a"}, Assign{2, "a"})
	require.Equal(t, "b", s.Owner(2).Primary())
	require.Equal(t, []Wish{{"shard-b", "shard-a", slot.SetOf(2)}}, s.Wishes)

	s = after(t, s, MarkFailed{"b", true}, MarkStranded{"shard-b", 1, true}, Assign{2, "a"})
	require.Equal(t, "a", s.Owner(2).Primary())
	require.Equal(t, s.CurrentEpoch, s.Owner(2).ConfigEpoch)
	require.Empty(t, s.Wishes)
	require.Empty(t, s.Shard("shard-b").Migrating)

	require.Equal(t, "c", after(t, s, Forget{Node: "b"}).Owner(3).Primary())
	require.Nil(t, after(t, s, Forget{Node: "c"}, Forget{Node: "b"}).Owner(3))
}

func TestAFailedShardKeepsKeysUntilAnotherServesTheirSlot(t *testing.T) {
	two := slot.SetOf(2)
	for name, c := range map[string]struct {
		changes []Change
		dropped bool
	}{
		"assigned to another":    {[]Change{Assign{2, "a"}}, true},
		"added by another":       {[]Change{DelSlots{two}, AddSlots{"a", slot.SetOf(2, 9)}}, true},
		"left without an owner":  {[]Change{DelSlots{two}}, false},
		"given back":             {[]Change{DelSlots{two}, Assign{2, "b"}}, false},
		"added after its return": {[]Change{DelSlots{two}, MarkFailed{"b", false}, AddSlots{"a", two}}, false},
		"half moved":             {[]Change{Migrate{"b", 2, "a"}, DelSlots{two}, AddSlots{"a", two}}, false},
	} {
		s := after(t, after(t, sample(t), MarkFailed{"b", true}, MarkStranded{"shard-b", 1, true}), c.changes...)
		left := s.Leftovers(s.Shard("shard-b"))
		require.Equal(t, c.dropped, left.Has(2), name)
		require.True(t, left.Minus(two).Empty(), name)
	}
}

func TestARequestTakesEffectOnce(t *testing.T) {
	add := Proposal{AddSlots{"a", slot.SetOf(9)}, "a", 'a', 7}
	s := sample(t).Commit(add)
	require.Equal(t, Receipt{Serial: 7, Changed: true}, s.Node("a").Receipt)
	require.Same(t, s, s.Commit(add))
	add.Serial++
	require.Equal(t, Receipt{Serial: 8, Refusal: ErrSlotBusy}, s.Commit(add).Node("a").Receipt)
}

func anyChange(t *rapid.T, s *State) Change {
	names := rapid.SampledFrom([]string{"a", "b", "c", "d", "e", "f"})
	node, other, one := names.Draw(t, "node"), names.Draw(t, "other"), slot.Slot(rapid.IntRange(0, 4).Draw(t, "slot"))
	sh, to, flag := rapid.SampledFrom(s.Shards).Draw(t, "shard"), rapid.SampledFrom(s.Shards).Draw(t, "to"), rapid.Bool().Draw(t, "flag")
	slots, rejoin := slot.SetOf(one), join(node, one)
	rejoin.Seen = s.Version
	return rapid.SampledFrom([]Change{
		AddSlots{node, slots},
		DelSlots{slots},
		Assign{one, node},
		Migrate{node, one, other},
		Import{node, one, other},
		Stabilize{node, one},
		Gather{sh.ID(), sh.View.Epoch, one},
		Grant{Shard: sh.ID(), Epoch: sh.View.Epoch, Slots: slots, To: to.ID()},
		Decline{sh.ID(), sh.View.Epoch, slots},
		Grant{Shard: sh.ID(), Epoch: sh.View.Epoch, Slots: slots, To: to.ID(), Transfer: "t"},
		StartTransfer{ID: "t", Node: node, Slots: slots},
		CancelTransfer{ID: "t"},
		DropCopies{Shard: sh.ID(), Epoch: sh.View.Epoch, Slots: slots},
		rejoin,
		Forget{node, other},
		Seat{node, flag},
		MarkFailed{node, flag},
		MarkStranded{sh.ID(), sh.View.Epoch, flag},
		Replicate{node, other},
		Failover{node, FailoverMode(one % 3), "boot"},
		BumpEpoch{node},
		SetConfigEpoch{3},
		SetView{sh.View},
	}).Draw(t, "change")
}

// Whatever is asked, the state stays sound and its predecessor untouched, and one that was stored goes the same way.
func TestAnyChanges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		encode := func(v any) []byte {
			data, err := json.Marshal(v)
			require.NoError(t, err)
			return data
		}
		s := sample(t)
		for range 20 {
			p, before := Proposal{Change: anyChange(t, s)}, encode(s)
			next := s.Commit(p)
			require.NoError(t, next.Check())
			require.Equal(t, before, encode(s))

			var stored State
			var sent Proposal
			require.NoError(t, json.Unmarshal(before, &stored))
			require.NoError(t, json.Unmarshal(encode(p), &sent))
			require.Equal(t, encode(next), encode(stored.Commit(sent)))
			s = next
		}
	})
}
