// Package bus connects the nodes of a cluster, on a port of their own.
//
// It runs on goroutines, apart from the event loops, so nothing that clients do can silence a node. Each kind of
// traffic has its own connection: control, published messages and streams. So a flood of one never delays another.
// A link is made when there is something to send, and what cannot be sent is dropped, which its senders make up for.
//
// A member proves its group's secret, so a change of password breaks no cluster. A guest, which is a node
// that has been told to meet this one, shows a login instead, and gets to exchange control frames and nothing else.
//
// Redis's own bus was turned down: it has no authentication, and its gossip cannot carry Raft.
package bus

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sorrel-db/sorrel/internal/pubsub"
)

// An Identity is who a node is.
type Identity struct{ Name, Group, Secret string }

// A Login is what a guest shows.
type Login struct{ User, Password string }

// A Peer is a node to be called.
type Peer struct {
	Name string // "" for whoever answers
	Addr string
	// Fallback, if there is one, is tried when the node is not at Addr.
	Fallback string
}

// A Caller is the other end of a link.
type Caller struct {
	Name, Group string
	Guest       bool
	Outbound    bool // this node made the call
	// IP is its address as seen from here, and OwnIP this node's as seen from there.
	IP, OwnIP netip.Addr
}

// Settings may change while a bus runs. A link keeps those that it was made with.
type Settings struct {
	Login                Login
	Source               net.Addr    // nil for any
	ServerTLS, ClientTLS *tls.Config // nil for none
	// Patience is how long the other end may take to answer.
	Patience time.Duration
	// MessageLimit is how many bytes of published messages may wait for one node.
	MessageLimit int64
}

// A Host is the node that a bus serves. It is called from many goroutines, each of which stands for one link.
type Host interface {
	Settings() *Settings
	// Admit returns why a guest is not let in, or nil.
	Admit(login Login, from netip.AddrPort) error
	// Linked comes before anything that a link brings.
	Linked(Caller)
	// Control and Message are lent their bytes.
	Control(from Caller, body []byte)
	Message(from Caller, kind pubsub.Kind, channel, payload []byte)
	// Stream has the use of a connection until it returns.
	Stream(from Caller, service string, conn net.Conn)
}

// Counts are of frames, and of the messages that a full queue has dropped.
type Counts struct{ ControlSent, ControlReceived, MessagesSent, MessagesReceived, MessagesDropped atomic.Int64 }

// A Bus is safe for concurrent use.
type Bus struct {
	Counts Counts

	host    Host
	log     *slog.Logger
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	lobby   chan struct{} // holds a token for each caller that has yet to be let in

	mu           sync.Mutex
	era          *era
	couriers     map[route]*courier
	links        map[*link]struct{}
	complaint    string // the last that was logged about a caller
	complainedAt time.Time
}

// An era is the time in which a node has one identity. Its links end with it.
type era struct {
	Identity
	ctx context.Context
	end context.CancelFunc
}

// New returns a bus that calls others, and has yet to be given listeners.
func New(host Host, self Identity, log *slog.Logger) *Bus {
	b := &Bus{host: host, log: log, lobby: make(chan struct{}, lobbySize), couriers: map[route]*courier{}, links: map[*link]struct{}{}}
	b.ctx, b.cancel = context.WithCancel(context.Background())
	b.era = b.newEra(self)
	return b
}

func (b *Bus) newEra(self Identity) *era {
	e := &era{Identity: self}
	e.ctx, e.end = context.WithCancel(b.ctx)
	return e
}

// SetIdentity closes every link that was made under another.
func (b *Bus) SetIdentity(self Identity) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if self != b.era.Identity {
		b.era.end()
		b.era = b.newEra(self)
	}
}

func (b *Bus) currentEra() *era {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.era
}

// Close closes the listeners and the links, and waits until the host is no longer called.
func (b *Bus) Close() {
	b.mu.Lock()
	b.cancel()
	b.mu.Unlock()
	b.running.Wait()
}

// Send queues a control frame for a member.
func (b *Bus) Send(to Peer, body []byte) {
	b.post(route{Peer: to, purpose: forControl}, appendFrame(nil, controlFrame, body), maxControl)
}

// Visit is Send to a node that may be of another group. It uses a link that the node has made as a guest, if there is one.
func (b *Bus) Visit(to Peer, body []byte) {
	frame := appendFrame(nil, controlFrame, body)
	if l := b.guestLink(to.Name); l != nil {
		l.out.Put(frame, len(frame), maxControl)
	} else {
		b.post(route{Peer: to, purpose: forVisit}, frame, maxControl)
	}
}

// Publish queues messages for a member, which gets them in order, and once at most.
func (b *Bus) Publish(to Peer, messages []Message) {
	limit := b.host.Settings().MessageLimit
	for _, m := range messages {
		if !b.post(route{Peer: to, purpose: forMessages}, m, limit) {
			b.Counts.MessagesDropped.Add(1)
		}
	}
}

// OpenStream returns a connection to a member's [Host.Stream], which the caller closes. The context bounds only the opening.
func (b *Bus) OpenStream(ctx context.Context, to Peer, service string) (net.Conn, error) {
	conn, _, err := b.call(ctx, b.currentEra().Identity, route{to, forStream, service})
	return conn, err
}

// A LinkStatus describes a connection to a member.
type LinkStatus struct {
	Name     string
	Outbound bool
	Created  time.Time
	Queued   int64 // bytes
}

// Links returns the control links, with what waits on all links to the same member.
func (b *Bus) Links() (all []LinkStatus) {
	b.mu.Lock()
	defer b.mu.Unlock()
	queued := map[string]int64{}
	for r, c := range b.couriers {
		queued[r.Name] += c.out.size()
	}
	for l := range b.links {
		if l.purpose == forControl {
			status := LinkStatus{Name: l.Name, Outbound: l.Outbound, Created: l.created}
			if l.Outbound {
				status.Queued = queued[l.Name]
			}
			all = append(all, status)
		}
	}
	return all
}

func (b *Bus) guestLink(name string) (newest *link) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for l := range b.links {
		if l.Guest && l.Name == name && (newest == nil || l.created.After(newest.created)) {
			newest = l
		}
	}
	return newest
}
