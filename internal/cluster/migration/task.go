package migration

import (
	"cmp"
	"context"
	"errors"
	"net"
	"slices"
	"time"

	"github.com/sorrel-db/sorrel/internal/cluster/route"
	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/hexid"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/slot"
)

const (
	errReplica    = resp.Error("ERR slot migration not allowed on replica.")
	errUnstable   = resp.Error("ERR all slot states must be STABLE to start a slot migration task.")
	errManyOwners = resp.Error("ERR slots belong to different source nodes")
	errOwner      = resp.Error("ERR this node is already the owner of the slot range")
	errBusy       = resp.Error("ERR another ASM task is already in progress")
)

var (
	errCancelled      = errors.New("Cancelled due to user request") //nolint:staticcheck // as Redis has it
	errEndedElsewhere = errors.New("the other node ended the move, or a shard failed over")
	errForgotten      = errors.New("this node restarted, or had given up starting the move")
)

// An Operation is a node's side of a move.
type Operation string

// The operations.
const (
	Import  Operation = "import"
	Migrate Operation = "migrate"
)

// A State is how far a move has got, by the nearest of Redis's names.
type State string

const (
	connecting        State = "connecting"
	receivingSnapshot State = "accumulate-buffer"
	catchingUp        State = "wait-stream-eof"

	awaitingSnapshot State = "wait-bgsave-start"
	sendingSnapshot  State = "send-bulk-and-stream"
	sendingJournal   State = "send-stream"
	handingOff       State = "handoff"

	completed State = "completed"
	cancelled State = "canceled"
	failed    State = "failed"
)

// A Status describes a node's side of a move.
type Status struct {
	ID           string
	Slots        slot.Set
	Source, Dest string // nodes
	Operation    Operation
	State        State
	LastError    string
	// The last two are zero until then.
	Created, Started, Ended time.Time
	// WritePause is how long the source kept the slots frozen.
	WritePause time.Duration
}

// A task is a node's side of a move. The manager's lock guards what changes after it has been taken.
type task struct {
	Status
	taken    bool // up by a goroutine, which has the fields below to itself
	transfer topology.Transfer
	epoch    uint64 // of the node's shard
	thaw     func() // nil unless the slots have been frozen

	committed   bool          // an import's start is known to be
	stream      chan net.Conn // from the target
	ended       chan struct{}
	userCancels int // that are under way or have succeeded
}

func (t *task) isActive() bool { return t.Ended.IsZero() }

func (t *task) isOver(table *route.Table) bool {
	_, underWay := table.State.Transfer(t.ID)
	return !underWay
}

// hasMoved is for a table in which the transfer has just ended.
func (t *task) hasMoved(table *route.Table) bool {
	to := table.State.Shard(t.transfer.To)
	return to != nil && t.Slots.Minus(to.Slots).Empty()
}

// find and add are for a caller that holds mu.
func (m *Manager) find(id string) *task {
	if i := slices.IndexFunc(m.tasks, func(t *task) bool { return t.ID == id }); i >= 0 {
		return m.tasks[i]
	}
	return nil
}

func (m *Manager) add(id string, op Operation, slots slot.Set, source, dest string) *task {
	t := &task{
		Status: Status{ID: id, Slots: slots, Source: source, Dest: dest, Operation: op, State: connecting, Created: time.Now()},
		stream: make(chan net.Conn), ended: make(chan struct{}),
	}
	close(m.added)
	m.tasks, m.added = slices.Insert(m.tasks, 0, t), make(chan struct{})
	return t
}

func (m *Manager) advance(t *task, state State) {
	m.mu.Lock()
	defer m.mu.Unlock()
	t.State = state
}

// finish records how a task has ended, and forgets the oldest of those that have.
func (m *Manager) finish(t *task, moved bool, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch t.Ended = time.Now(); {
	case moved:
		t.State = completed
	case t.userCancels > 0:
		t.State, t.LastError = cancelled, errCancelled.Error()+" (state: "+string(t.State)+")"
	default:
		t.State, t.LastError = failed, cmp.Or(err, errEndedElsewhere).Error()+" (state: "+string(t.State)+")"
	}
	close(t.ended)
	m.router.Log.Info("A move of slots has ended", "id", t.ID, "slots", t.Slots.String(), "state", t.State, "error", t.LastError)
	room := m.router.Config.Current().Cluster.MaxArchivedMigrations
	m.tasks = slices.DeleteFunc(m.tasks, func(other *task) bool {
		if !other.isActive() {
			room--
		}
		return !other.isActive() && room < 0
	})
}

// Statuses returns the moves that are under way and the last few that have ended, the newest first.
func (m *Manager) Statuses() []Status {
	m.mu.Lock()
	defer m.mu.Unlock()
	statuses := make([]Status, len(m.tasks))
	for i, t := range m.tasks {
		statuses[i] = t.Status
	}
	return statuses
}

// Import starts to move some slots to this node, and returns the move's ID. A refusal that Redis has too is a [resp.Error].
func (m *Manager) Import(ctx context.Context, slots slot.Set) (string, error) {
	if _, err := m.router.Propose(ctx, nil); err != nil {
		return "", err
	}
	t, err := m.plan(m.router.Table(), slots)
	if err != nil {
		return "", err
	}
	_, err = m.router.Propose(ctx, topology.StartTransfer{ID: t.ID, Node: t.Dest, Slots: slots})
	defer m.endUntaken()
	m.mu.Lock()
	defer m.mu.Unlock()
	if err != nil && !t.taken {
		m.tasks = slices.DeleteFunc(m.tasks, func(other *task) bool { return other == t })
		return "", err
	}
	t.committed = true
	return t.ID, nil
}

func (m *Manager) plan(table *route.Table, slots slot.Set) (*task, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !table.IsPrimary {
		return nil, errReplica
	}
	if len(table.Shard.Migrating)+len(table.Shard.Importing) > 0 {
		return nil, errUnstable
	}
	for _, t := range m.tasks {
		for _, r := range slots.Ranges() {
			if t.isActive() && t.Operation == Import && !t.Slots.Intersect(slot.FromRanges(r)).Empty() {
				return nil, resp.Errorf("ERR overlapping import exists for slot range: %d-%d", r.First, r.Last)
			}
		}
	}
	source, err := soleOwner(table.State, slots)
	switch {
	case err != nil:
		return nil, err
	case source.ID() == table.Shard.ID():
		return nil, errOwner
	case slices.ContainsFunc(m.tasks, func(t *task) bool { return t.isActive() && (!t.taken || !t.isOver(table)) }):
		return nil, errBusy
	}
	return m.add(hexid.New(), Import, slots, source.Primary(), table.Self), nil
}

func soleOwner(state *topology.State, slots slot.Set) (*topology.Shard, error) {
	owner := state.Owner(slots.Ranges()[0].First)
	if owner != nil {
		if slots = slots.Minus(owner.Slots); slots.Empty() {
			return owner, nil
		}
	}
	if first := slots.Ranges()[0].First; state.Owner(first) == nil {
		return nil, resp.Errorf("ERR slot has no owner: %d", first)
	}
	return nil, errManyOwners
}

// Cancel ends those of the node's moves that pass a test, unless they complete first, and returns how many it ended.
func (m *Manager) Cancel(ctx context.Context, test func(id string) bool) (count int, err error) {
	m.mu.Lock()
	chosen := slices.DeleteFunc(slices.Clone(m.tasks), func(t *task) bool { return !t.isActive() || !test(t.ID) })
	m.mu.Unlock()
	for _, t := range chosen {
		m.countCancel(t, +1)
		switch _, err := m.router.Propose(ctx, topology.CancelTransfer{ID: t.ID}); {
		case errors.Is(err, topology.ErrUnknownTransfer):
			m.countCancel(t, -1)
			continue
		case err != nil:
			return count, err
		}
		count++
		select {
		case <-t.ended: // so that its status says so
		case <-ctx.Done():
		}
	}
	return count, nil
}

func (m *Manager) countCancel(t *task, change int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	t.userCancels += change
}

// endUntaken ends an import whose transfer was over before the node had taken it up.
func (m *Manager) endUntaken() {
	m.mu.Lock()
	table := m.router.Table()
	i := slices.IndexFunc(m.tasks, func(t *task) bool { return t.committed && !t.taken && t.isOver(table) })
	if i < 0 {
		m.mu.Unlock()
		return
	}
	t := m.tasks[i]
	t.taken = true
	m.mu.Unlock()
	m.finish(t, false, errEndedElsewhere)
}
