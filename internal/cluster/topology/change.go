package topology

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// A Change is a step from one state to the next. Its preconditions are checked when it is applied.
type Change interface {
	apply(d *draft) Refusal
}

// kinds lists the changes. They are stored under the names of their types.
func kinds() []Change {
	return []Change{
		AddSlots{},
		DelSlots{},
		Assign{},
		Migrate{},
		Import{},
		Stabilize{},
		Gather{},
		Grant{},
		Decline{},
		StartTransfer{},
		CancelTransfer{},
		DropCopies{},
		Join{},
		Announce{},
		Forget{},
		Seat{},
		MarkFailed{},
		Replicate{},
		Failover{},
		SetConfigEpoch{},
		BumpEpoch{},
		SetView{},
		MarkStranded{},
	}
}

// A Proposal is a change on its way into the log.
type Proposal struct {
	Change Change
	// A node's request has its name, its ID and a serial number. It is void unless that is the highest yet.
	Node       string
	ID, Serial uint64
}

type encodedProposal struct {
	Kind       string
	Change     json.RawMessage
	Node       string `json:",omitzero"`
	ID, Serial uint64 `json:",omitzero"`
}

// MarshalJSON implements [json.Marshaler].
func (p Proposal) MarshalJSON() ([]byte, error) {
	body, err := json.Marshal(p.Change)
	if err != nil {
		return nil, err
	}
	return json.Marshal(encodedProposal{reflect.TypeOf(p.Change).Name(), body, p.Node, p.ID, p.Serial})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (p *Proposal) UnmarshalJSON(data []byte) error {
	var e encodedProposal
	if err := json.Unmarshal(data, &e); err != nil {
		return err
	}
	for _, kind := range kinds() {
		if t := reflect.TypeOf(kind); t.Name() == e.Kind {
			change := reflect.New(t)
			err := json.Unmarshal(e.Change, change.Interface())
			*p = Proposal{change.Elem().Interface().(Change), e.Node, e.ID, e.Serial}
			return err
		}
	}
	return fmt.Errorf("unknown change %q", e.Kind)
}

// Apply returns the state after a change. That is the same pointer if it is refused, or has nothing to do.
func (s *State) Apply(change Change) (*State, Refusal) {
	d := s.draft()
	if refusal := change.apply(d); refusal != "" || !d.changed {
		return s, refusal
	}
	if d.exposesCopies() {
		return s, ErrSlotMoving
	}
	return &d.State, ""
}

// Commit applies a proposal. A request leaves a [Receipt] with its node, even if it is refused.
func (s *State) Commit(p Proposal) *State {
	if p.Node == "" {
		next, _ := s.Apply(p.Change)
		return next
	}
	if n := s.Node(p.Node); n == nil || n.ID != p.ID || p.Serial <= n.Receipt.Serial {
		return s
	}
	next, refusal := s.Apply(p.Change)
	if next.Node(p.Node) == nil {
		return next
	}
	d := next.draft()
	d.Version = s.Version + 1
	d.editNode(p.Node).Receipt = Receipt{p.Serial, next != s, refusal}
	return &d.State
}

// A draft is the next state. It shares each node and shard with the last until it edits them.
type draft struct {
	State
	changed bool
}

func (s *State) draft() *draft {
	d := &draft{State: *s}
	d.Version++
	d.Nodes, d.Shards = slices.Clone(s.Nodes), slices.Clone(s.Shards)
	d.Wishes, d.Transfers = slices.Clone(s.Wishes), slices.Clone(s.Transfers)
	return d
}

func (d *draft) editNode(name string) *Node {
	i, _ := d.findNode(name)
	d.Nodes[i], d.changed = new(*d.Nodes[i]), true
	return d.Nodes[i]
}

// editShard returns a copy whose maps may be changed, though not the slices of its view.
func (d *draft) editShard(id string) *Shard {
	i, _ := d.findShard(id)
	sh := *d.Shards[i]
	sh.Migrating, sh.Importing = maps.Clone(sh.Migrating), maps.Clone(sh.Importing)
	d.Shards[i], d.changed = &sh, true
	return &sh
}

// led returns the shard of which a node is the primary. If it is a replica, it returns the refusal that it is given.
func (d *draft) led(name string, ifReplica Refusal) (*Shard, Refusal) {
	switch sh := d.ShardOf(name); {
	case sh == nil:
		return nil, ErrUnknownNode
	case sh.Primary() != name:
		return nil, ifReplica
	default:
		return sh, ""
	}
}

// pair returns the shards of two primaries: the one that was asked, and one that it names.
func (d *draft) pair(node, named string) (own, other *Shard, refusal Refusal) {
	if own, refusal = d.led(node, ErrNotPrimary); refusal == "" {
		other, refusal = d.led(named, ErrTargetIsReplica)
	}
	return own, other, refusal
}

// inEpoch returns a shard, unless it has failed over since an epoch.
func (d *draft) inEpoch(id string, epoch uint64) (*Shard, Refusal) {
	switch sh := d.Shard(id); {
	case sh == nil:
		return nil, ErrUnknownShard
	case sh.View.Epoch != epoch:
		return nil, ErrOutdated
	default:
		return sh, ""
	}
}

// raiseEpoch gives a shard that is being edited the highest config epoch.
func (d *draft) raiseEpoch(sh *Shard) {
	d.CurrentEpoch++
	sh.ConfigEpoch = d.CurrentEpoch
}

func (d *draft) hasHighestEpoch(sh *Shard) bool {
	return sh.ConfigEpoch != 0 && sh.ConfigEpoch == d.CurrentEpoch
}
