package route

import (
	"context"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/slot"
)

// retryInterval is the pause before a duty that has failed is tried again.
const retryInterval = 50 * time.Millisecond

// Options are the parts of the server that a router works with.
type Options struct {
	Keyspace *keyspace.Keyspace
	Journal  *journal.Journal
	Config   *config.Store
	Log      *slog.Logger
	// Review is called, off the loops, after the table has changed. Lost are the slots that have left the node's shard.
	Review func(lost slot.Set)
}

// A Router keeps a node's [Table], and does what the cluster's state asks of it as an owner of slots. It is safe for concurrent use.
type Router struct {
	table atomic.Pointer[Table]
	Options
	Control
	Usage Usage

	mu      sync.Mutex
	freezes map[*slot.Set]struct{}
	debts   map[slot.Slot]debt
	round   uint64           // see [Stamp]
	parked  map[int64]func() // by client
	lost    slot.Set         // since the last review
	fences  map[slot.Slot]fence
}

// New returns a router that serves no slot.
func New(opts Options) *Router {
	r := &Router{
		Options: opts,
		freezes: map[*slot.Set]struct{}{}, debts: map[slot.Slot]debt{}, parked: map[int64]func(){}, fences: map[slot.Slot]fence{},
	}
	r.table.Store(newTable(Picture{State: new(topology.State)}, opts.Config.Current().Cluster, slot.Set{}))
	return r
}

// Attach must precede the first Update, and the first command.
func (r *Router) Attach(control Control) { r.Control = control }

// Table returns the current table.
func (r *Router) Table() *Table { return r.table.Load() }

// Update puts a picture into force for the commands that take their keys from now on. It waits for no job, and its calls take turns.
func (r *Router) Update(p Picture) {
	// Keys that have been imported must come into sight before any command can reach them.
	if own := p.State.ShardOf(p.Self); own != nil && !own.Copies.Equal(r.Table().Shard.Copies) {
		r.Keyspace.SetHidden(own.Copies)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if p != r.Table().Picture {
		r.publish(p)
	}
}

// Reconfigure must be called after the settings have changed.
func (r *Router) Reconfigure() {
	r.revise(func() bool { return r.Table().settings != r.Config.Current().Cluster })
}

// revise publishes a new table if a step, which runs under the lock, reports a change.
func (r *Router) revise(step func() bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if step() {
		r.publish(r.Table().Picture)
	}
}

// publish needs the lock.
func (r *Router) publish(p Picture) {
	var frozen slot.Set
	for slots := range r.freezes {
		frozen = frozen.Union(*slots)
	}
	old, next := r.Table(), newTable(p, r.Config.Current().Cluster, frozen)
	r.reckonDebts(old, next)
	next.debts = maps.Clone(r.debts)
	r.lost = r.lost.Union(old.Shard.Slots.Minus(next.Shard.Slots))
	r.table.Store(next)
	close(old.superseded)
	r.rouse()
}

// Rouse wakes the parked clients, of which some may be waiting for the primary's lease and not for a table.
func (r *Router) Rouse() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.rouse()
}

func (r *Router) rouse() {
	for _, wake := range r.parked {
		wake()
	}
	clear(r.parked)
}

// Park has a client woken once a table that made it [Wait] is superseded. Wake must not block.
func (r *Router) Park(t *Table, client int64, wake func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if t == r.Table() {
		r.parked[client] = wake
	} else {
		wake()
	}
}

// Freeze makes the commands on some slots wait. It returns once none is running, and all that they wrote is safe.
// Unless it fails, the caller must thaw them. It is on no event loop and in no transaction.
func (r *Router) Freeze(ctx context.Context, slots slot.Set) (thaw func(), err error) {
	r.revise(func() bool { r.freezes[&slots] = struct{}{}; return true })
	thaw = func() { r.revise(func() bool { delete(r.freezes, &slots); return true }) }
	r.Keyspace.WhileSlotsIdle(slots, func(*keyspace.Tx) {})
	if err := r.AwaitSafety(ctx, r.Journal.End()); err != nil {
		thaw()
		return nil, err
	}
	return thaw, nil
}

// AwaitSafety returns once the journal is safe up to an offset.
func (r *Router) AwaitSafety(ctx context.Context, end journal.Offset) error {
	safe := make(chan struct{})
	r.Journal.WhenSafe(end, func() { close(safe) })
	select {
	case <-safe:
		return r.Journal.Failure(end)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Await returns the first table, from the current one on, that passes a test.
func (r *Router) Await(ctx context.Context, test func(*Table) bool) (*Table, error) {
	for {
		t := r.Table()
		if test(t) {
			return t, nil
		}
		select {
		case <-t.superseded:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Run does the node's duties until the context is done.
func (r *Router) Run(ctx context.Context) {
	var duties sync.WaitGroup
	for _, duty := range []func(context.Context, *Table) bool{r.review, r.grantWishes, r.settleDebts, r.clearRemnants} {
		duties.Go(func() { r.Attend(ctx, duty) })
	}
	r.reportStrays(ctx)
	duties.Wait()
}

// Attend calls a duty with each new table, and again for as long as it reports that it is not done.
func (r *Router) Attend(ctx context.Context, duty func(context.Context, *Table) (done bool)) {
	for ctx.Err() == nil {
		t := r.Table()
		var retry <-chan time.Time
		if !duty(ctx, t) {
			retry = time.After(retryInterval)
		}
		select {
		case <-t.superseded:
		case <-retry:
		case <-ctx.Done():
		}
	}
}

func (r *Router) review(context.Context, *Table) bool {
	r.mu.Lock()
	lost := r.lost
	r.lost = slot.Set{}
	r.mu.Unlock()
	r.Review(lost)
	if !lost.Empty() {
		r.Usage.reset(lost)
		r.Keyspace.WhileSlotsIdle(lost, func(tx *keyspace.Tx) { tx.BreakWatches(lost) })
	}
	return true
}

// IsInOffice reports whether the node's keys are those of the primary that a table takes it for.
func (r *Router) IsInOffice(t *Table) bool { return t.IsPrimary && r.InOffice(t.Shard.View.Epoch) }

// offLoop is the host of the router's own transactions.
type offLoop struct{}

func (offLoop) Leave() {}

func (r *Router) transact(request keyspace.Request, step func(*keyspace.Tx)) {
	pool := buffer.NewPool(r.Keyspace.Heap())
	defer pool.Drain()
	tx := r.Keyspace.NewTx(pool)
	defer tx.Drain()
	tx.Host, tx.Request = offLoop{}, request
	r.Keyspace.Tick()
	tx.Begin()
	step(tx)
	tx.End()
}
