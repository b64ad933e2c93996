package sentinel

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/sorrel-db/sorrel/internal/failover"
	"github.com/sorrel-db/sorrel/internal/failover/consensus"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// queueLength is how many envelopes may wait, for a peer or for the watch. Raft makes up for any that are dropped.
const queueLength = 64

var errNotSorrel = errors.New("it is not a Sorrel node, and Sorrel's sentinels manage only those")

// A courier is a goroutine that talks to one address for a watch, so that a slow one holds up no other.
type courier[T any] struct {
	queue  chan T
	cancel func()
}

// couriers are a watch's, by address.
type couriers[T any] map[string]courier[T]

// post hands over an item, unless too many are waiting.
func (cs couriers[T]) post(w *watch, addr string, room int, item T, deliver func(context.Context, *link, []T)) {
	c, exists := cs[addr]
	if !exists {
		ctx, cancel := context.WithCancel(w.ctx)
		c = courier[T]{make(chan T, room), cancel}
		cs[addr] = c
		w.running.Go(func() { c.run(ctx, &link{addr: addr, route: w.route}, deliver) })
	}
	select {
	case c.queue <- item:
	default:
	}
}

func (c courier[T]) run(ctx context.Context, l *link, deliver func(context.Context, *link, []T)) {
	defer l.close()
	for {
		select {
		case <-ctx.Done():
			return
		case first := <-c.queue:
			items := []T{first}
			for range len(c.queue) {
				items = append(items, <-c.queue)
			}
			deliver(ctx, l, items)
		}
	}
}

// keep dismisses those whose addresses are of no more use.
func (cs couriers[T]) keep(wanted func(addr string) bool) {
	for addr, c := range cs {
		if !wanted(addr) {
			c.cancel()
			delete(cs, addr)
		}
	}
}

// deliverOrder sends the newest order, and brings back the node's report.
func (w *watch) deliverOrder(ctx context.Context, l *link, _ []struct{}) {
	latest := w.status.Load()
	order, _ := json.Marshal(latest.order) // it has only strings and numbers
	reply, err := l.call(ctx, latest.login, failover.OrderCommand, string(order))
	var report failover.Report
	if err == nil {
		err = cmp.Or(json.Unmarshal(reply, &report), report.View.Check())
	}
	if refusal, ok := errors.AsType[resp.Error](err); ok && strings.HasPrefix(string(refusal), "ERR unknown command") {
		err = errNotSorrel
	}
	w.send(func(now failover.Instant) error {
		if err == nil {
			w.noteTrouble(l.addr, w.objection(report))
			return w.seat.Hear(now, l.addr, report)
		}
		w.noteTrouble(l.addr, err)
		return nil
	})
}

// objection returns why a node that answers cannot be managed, or nil.
func (w *watch) objection(r failover.Report) error {
	switch group := w.seat.View().Group; {
	case group != "" && r.View.Group != "" && r.View.Group != group:
		return fmt.Errorf("it obeys another group of sentinels, until it is sent %s", failover.ReleaseCommand)
	case group == "" && r.View.Group == "" && r.Following != "":
		return fmt.Errorf("it is a replica of %s, and a group is founded on a primary", r.Following)
	}
	return nil
}

func (w *watch) deliverEnvelopes(ctx context.Context, l *link, envelopes []consensus.Envelope) {
	as := w.peerLogin
	if as.Password == "" {
		as.Password = w.server.Config.Current().RequirePass
	}
	batch, _ := json.Marshal(envelopes) // likewise
	_, err := l.call(ctx, as, "SENTINEL", "PEER", w.name, string(batch))
	w.send(func(failover.Instant) error {
		w.noteTrouble(l.addr, err)
		return nil
	})
}
