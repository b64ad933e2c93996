package sentinel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/failover"
	"github.com/sorrel-db/sorrel/internal/failover/consensus"
	"github.com/sorrel-db/sorrel/internal/hexid"
)

// A step runs in a watch's goroutine. An error stops the sentinel.
type step func(now failover.Instant) error

// A watch is the shell of the seat for one monitored name.
type watch struct {
	*sentinel
	name   string
	steps  chan step
	status atomic.Pointer[status]
	origin time.Time

	ctx    context.Context // nil until it starts
	cancel func()
	done   chan struct{}

	// The rest is the goroutine's own.
	record     *record
	seat       *consensus.Seat
	nodes      couriers[struct{}]
	peers      couriers[consensus.Envelope]
	troubles   map[string]error // by address
	forgetting bool             // whether SENTINEL RESET has yet to finish
}

func (s *sentinel) newWatch(cfg *config.Config, name string, r *record) (*watch, error) {
	w := &watch{
		sentinel: s, name: name, record: r, origin: time.Now(), steps: make(chan step, queueLength), done: make(chan struct{}),
		nodes: couriers[struct{}]{}, peers: couriers[consensus.Envelope]{}, troubles: map[string]error{},
	}
	primary, self, err := s.locate(cfg, cmp.Or(r.State.View.Primary.Addr, r.Settings.Primary))
	if err != nil && r.State.View.Group == "" {
		return nil, err
	}
	r.Self = failover.Voter{ID: cmp.Or(r.Self.ID, rand.Uint64()>>1+1), Name: s.id, Addr: cmp.Or(self, r.Self.Addr)}
	charter := consensus.Charter{
		Group: hexid.New(), Primary: primary,
		Quorum: cmp.Or(r.Wanted.Quorum, r.Settings.Quorum), Timeout: cmp.Or(r.Wanted.Timeout, r.Settings.Timeout),
	}
	if w.seat, err = consensus.NewSeat(0, r.Self, charter, r.State); err != nil {
		return nil, err
	}
	w.status.Store(w.survey(0))
	return w, s.store.put(name, r)
}

// start does nothing the second time. The caller holds the sentinel's lock.
func (w *watch) start() {
	if w.ctx != nil {
		return
	}
	w.ctx, w.cancel = context.WithCancel(w.server.Stopping)
	first := w.status.Load()
	w.announce("+monitor", fmt.Sprintf("%s quorum %d", first.describePrimary(), first.quorum))
	w.running.Go(func() {
		defer close(w.done)
		defer w.cancel()
		if err := w.run(); err != nil {
			w.fail(fmt.Errorf("monitoring %s: %w", w.name, err))
		}
	})
}

func (w *watch) stop() {
	w.start()
	w.cancel()
	<-w.done
}

func (w *watch) run() error {
	ticker := time.NewTicker(failover.PollInterval)
	defer ticker.Stop()
	for next := step(w.tick); ; {
		now := time.Since(w.origin)
		if err := next(now); err != nil {
			return err
		}
		if err := w.flush(now); err != nil {
			return err
		}
		select {
		case <-w.ctx.Done():
			return nil
		case <-ticker.C:
			next = w.tick
		case next = <-w.steps:
		}
	}
}

// send queues a step, unless the watch has ended.
func (w *watch) send(s step) {
	select {
	case w.steps <- s:
	case <-w.done:
	}
}

// ask runs a function in the watch's goroutine, and returns its error.
func (w *watch) ask(f func(now failover.Instant) error) error {
	answer := make(chan error, 1)
	w.send(func(now failover.Instant) error {
		answer <- f(now)
		return nil
	})
	select {
	case err := <-answer:
		return err
	case <-w.done:
		return errNoSuchName
	}
}

func (w *watch) tick(now failover.Instant) error {
	w.seat.Tick()
	w.poll()
	view := w.seat.View()
	inUse := func(addr string) bool {
		return slices.Contains(w.seat.Nodes(), addr) || w.seat.IsPeer(addr)
	}
	w.nodes.keep(inUse)
	w.peers.keep(inUse)
	maps.DeleteFunc(w.troubles, func(addr string, _ error) bool { return !inUse(addr) })
	if view.Group == "" {
		return nil
	}
	return w.amend(now, view)
}

// amend proposes what an operator has asked for here, until the view shows it.
func (w *watch) amend(now failover.Instant, next failover.View) error {
	wanted := w.record.Wanted
	quorum, timeout := cmp.Or(wanted.Quorum, next.Quorum), cmp.Or(wanted.Timeout, next.Timeout)
	w.forgetting = w.forgetting && w.seat.Forget(now, &next)
	if w.forgetting || quorum != next.Quorum || timeout != next.Timeout {
		next.Quorum = quorum
		next.SetTimeout(timeout)
		w.seat.Propose(next)
	} else if wanted != (settings{}) {
		w.record.Wanted = settings{}
		return w.store.put(w.name, w.record)
	}
	return nil
}

func (w *watch) poll() {
	for _, addr := range w.seat.Nodes() {
		w.nodes.post(w, addr, 1, struct{}{}, w.deliverOrder)
	}
}

// flush stores what has changed, and only then lets anybody hear of it.
func (w *watch) flush(now failover.Instant) error {
	state, envelopes, err := w.seat.Flush(now)
	if err == nil && state != nil {
		w.record.State = *state
		err = w.store.put(w.name, w.record)
	}
	if err != nil {
		return err
	}
	for _, e := range envelopes {
		w.peers.post(w, e.To.Addr, queueLength, e, w.deliverEnvelopes)
	}
	latest := w.survey(now)
	before := w.status.Swap(latest)
	if latest.order.View.Version != before.order.View.Version {
		w.poll()
	}
	latest.changesSince(before, w.announce)
	return nil
}

// noteTrouble logs why an address cannot be used, once for each cause. That it cannot be reached shows as +sdown.
func (w *watch) noteTrouble(addr string, err error) {
	if _, unreachable := errors.AsType[net.Error](err); unreachable || errors.Is(err, io.EOF) || err == nil {
		delete(w.troubles, addr)
		return
	}
	if old := w.troubles[addr]; old == nil || old.Error() != err.Error() {
		w.server.Log.Warn("Cannot work with a node or sentinel", "name", w.name, "address", addr, "error", err)
	}
	w.troubles[addr] = err
}
