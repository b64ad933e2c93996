package council

import (
	"math/rand/v2"
	"time"

	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/failover"
	"github.com/sorrel-db/sorrel/internal/failover/sim"
)

// A node is a model of a council's shell, around a model of a server.
type node struct {
	sim.Server
	w       *world
	address topology.Address
	disk    []byte

	council  *Council
	state    *topology.State // as published
	waiting  map[Ticket]func(Outcome)
	flushing bool // a flush is due
	handoffs [modelSlots]*handoff

	sent, received traffic
}

type traffic struct{ messages, bytes int }

func (n *node) name() string           { return n.council.Name() }
func (n *node) shard() *topology.Shard { return n.state.ShardOf(n.name()) }

func (n *node) wipe() { n.disk, n.Journal = nil, &sim.Entry{Data: emptyData()} }

func (n *node) start() {
	n.Stored = failover.View{}
	n.Start(n.serve)
	var seed [32]byte
	for i := range seed {
		seed[i] = byte(n.Uint32())
	}
	var err error
	n.council, err = New(n.Clock(), Options{Boot: n.Peer.Boot, Address: n.address, Timeout: n.w.timeout, Random: rand.NewChaCha8(seed)}, n.disk)
	if err != nil {
		panic(err)
	}
	n.waiting, n.flushing, n.handoffs = map[Ticket]func(Outcome){}, false, [modelSlots]*handoff{}
	n.flush()
	n.Later(n.UpTo(TickInterval), func() {
		n.Every(TickInterval, func() {
			n.council.Tick(n.Clock())
			n.obey()
			n.moveSlots()
			n.flush()
		})
	})
}

// obey resets the agent when the node changes shards.
func (n *node) obey() {
	order := failover.Order{View: n.shard().View}
	if order.View.Group != n.Node.View().Group {
		n.Peer.Node, n.KnownAs, n.Stored = n.name(), n.name(), failover.View{}
		n.w.byName[n.name()] = n
		n.Rejoin()
	}
	report := n.Obey(order)
	if report.Wish != nil {
		n.w.wished[report.View.Group] = max(n.w.wished[report.View.Group], report.View.Version)
	}
	n.council.Report(n.Clock(), report)
}

// flushSoon lets several calls share a flush, and lets a crash come between them and it.
func (n *node) flushSoon() {
	if !n.flushing {
		n.flushing = true
		n.Later(n.UpTo(ms/2), func() {
			n.flushing = false
			n.flush()
		})
	}
}

func (n *node) flush() {
	out, err := n.council.Flush(n.Clock())
	if err != nil {
		n.Failf("%s: %v", n.Addr, err)
	}
	if out.Store != nil {
		n.disk = out.Store
	}
	for _, notice := range out.Notices {
		n.w.tracef("%s: %s", n.Addr, notice)
	}
	if state := n.council.State(); state != n.state {
		n.state = state
		n.w.note(n.council.GroupID, state)
		n.obey()
		n.flushSoon()
	}
	for _, e := range out.Send {
		n.post(e)
	}
	for _, o := range out.Outcomes {
		done := n.waiting[o.Ticket]
		if delete(n.waiting, o.Ticket); done == nil {
			n.Failf("%s has a second outcome for a ticket: %+v", n.Addr, o)
		} else {
			done(o)
		}
	}
}

// post does what the bus does: only a guest gets through without the secret.
func (n *node) post(e Envelope) {
	m, secret, ip, size := e.Message, n.council.Secret, n.address.IP, 0
	if n.w.encodes || m.Proposal != nil {
		data := m.Encode()
		var err error
		if m, err = Decode(data); err != nil {
			n.Failf("%s cannot be decoded: %v", data, err)
		}
		size = len(data)
	}
	n.sent = traffic{n.sent.messages + 1, n.sent.bytes + size}
	to := n.w.byAddress[place{e.To.IP, e.To.BusPort}]
	if to == nil {
		return
	}
	n.Send(to.Machine, func() {
		if e.Guest || to.council.Secret == secret {
			to.received = traffic{to.received.messages + 1, to.received.bytes + size}
			to.council.Receive(to.Clock(), m, Origin{Member: !e.Guest, IP: ip})
			to.flushSoon()
		}
	})
}

// submit checks that an answer comes with a state which has all that was committed before the question.
func (n *node) submit(change topology.Change, patience time.Duration, done func(Outcome)) {
	group := n.council.GroupID
	before := n.w.groups[group].newest.Version
	n.waiting[n.council.Submit(n.Clock(), change, patience)] = func(o Outcome) {
		_, refused := o.Err.(topology.Refusal) //nolint:errorlint // it is never wrapped
		if (o.Err == nil || refused) && group == n.council.GroupID && n.state.Version < before {
			n.Failf("%s answered %T from version %d, after version %d", n.Addr, change, n.state.Version, before)
		}
		n.w.tracef("%s: %T%+v: %v", n.Addr, change, change, o.Err)
		done(o)
	}
	n.flushSoon()
}

func ignore(Outcome) {}

// ask is an operator's command, which is lost if the node is down.
func (n *node) ask(change topology.Change) {
	n.Later(0, func() { n.submit(change, 2*time.Second, ignore) })
}

func (n *node) meet(other *node, done func(Outcome)) {
	n.Later(0, func() {
		n.waiting[n.council.Meet(n.Clock(), other.address.IP, other.address.BusPort, time.Second)] = done
		n.flushSoon()
	})
}

func (n *node) reset(hard bool) {
	n.Journal = &sim.Entry{Data: emptyData()}
	if err := n.council.Reset(n.Clock(), hard); err != nil {
		n.Failf("%s: %v", n.Addr, err)
	}
	n.flush()
}
