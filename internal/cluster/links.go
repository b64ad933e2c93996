package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"time"

	"github.com/sorrel-db/sorrel/internal/acl"
	"github.com/sorrel-db/sorrel/internal/cluster/bus"
	"github.com/sorrel-db/sorrel/internal/cluster/council"
	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/failover"
	"github.com/sorrel-db/sorrel/internal/pubsub"
	"github.com/sorrel-db/sorrel/internal/tlsconfig"
)

const (
	// A link is given up after half the node timeout, within these bounds, so that a new one has time to work.
	minLinkPatience, maxLinkPatience = time.Second, 5 * time.Second
	defaultMessageLimit              = 64 << 20

	// The services that streams are for.
	routeService     = "route"
	migrationService = "migration"
)

var (
	errProtected = errors.New("the node is in protected mode: set a password, or protected-mode no")
	errUnproven  = errors.New("the node's clients need a certificate, so one that meets it needs tls-cluster or a password")
	errLogin     = errors.New("a node that meets another needs masteruser and masterauth, or else requirepass, that are valid there")
	errRights    = errors.New("the user of a node that meets another must be allowed PSYNC or CLUSTER MEET")
)

func linkSettings(cfg *config.Config) (s *bus.Settings, err error) {
	s = &bus.Settings{
		Login:        bus.Login{User: cfg.Replication.User, Password: cfg.Replication.Password},
		Patience:     min(max(cfg.Cluster.NodeTimeout()/2, minLinkPatience), maxLinkPatience),
		MessageLimit: cmp.Or(cfg.Cluster.LinkBufferLimit, defaultMessageLimit),
	}
	if s.Login.Password == "" {
		s.Login = bus.Login{Password: cfg.RequirePass}
	}
	if s.Source, err = cfg.Replication.Source(); err == nil {
		s.ServerTLS, s.ClientTLS, err = tlsconfig.LoadBus(cfg)
	}
	return s, err
}

// peerAt falls back on a node's host name, which may follow it to a new address.
func peerAt(name string, at topology.Address) bus.Peer {
	p := bus.Peer{Name: name, Addr: at.Bus()}
	if at.IP != "" && at.Hostname != "" {
		p.Fallback = net.JoinHostPort(at.Hostname, strconv.Itoa(at.BusPort))
	}
	return p
}

func (n *node) openStream(ctx context.Context, name, service string) (net.Conn, error) {
	other := n.outlook.Load().state.Node(name)
	if other == nil {
		return nil, fmt.Errorf("node %s: %w", name, topology.ErrUnknownNode)
	}
	return n.bus.OpenStream(ctx, peerAt(name, other.Address), service)
}

// Dial implements [route.Control].
func (n *node) Dial(ctx context.Context, name string) (net.Conn, error) {
	return n.openStream(ctx, name, routeService)
}

// busHost is the node, as a [bus.Host].
type busHost node

func (h *busHost) Settings() *bus.Settings { return h.links.Load() }

// Admit lets in a guest who could have copied the data, or sent the MEET, by the clients' port.
func (h *busHost) Admit(login bus.Login, from netip.AddrPort) error {
	cfg, users := h.server.Config.Current(), h.server.Users
	user := users.Default()
	if cfg.ProtectedMode && !from.Addr().IsLoopback() && !user.Rules().NeedsPassword() {
		return errProtected
	}
	name := cmp.Or(login.User, acl.DefaultName)
	needsCertificate := cfg.Port == 0 && cfg.TLS.AuthClients == config.CertificateRequired && !cfg.Cluster.TLS
	if needsCertificate || !users.AreOpen() || !h.mayMeet(user) {
		user = users.Authenticate(name, []byte(login.Password))
	}
	switch {
	case user == nil:
		h.server.LogDenialOf("addr="+from.String(), acl.Incident{Reason: acl.DeniedAuth, Context: acl.TopLevel, Object: "cluster bus", Username: name})
		return errLogin
	case !h.mayMeet(user):
		return errRights
	case needsCertificate && !user.Rules().NeedsPassword():
		return errUnproven
	}
	return nil
}

func (h *busHost) mayMeet(user *acl.User) bool {
	for spec := range h.server.Commands.Original().Each() {
		if name := spec.FullName(); (name == "psync" || name == "cluster|meet") && spec.IsAllowedBy(user.Rules()) {
			return true
		}
	}
	return false
}

func (h *busHost) Linked(with bus.Caller) {
	(*node)(h).post(func(failover.Instant) error {
		if !h.place.learn(with) {
			return nil
		}
		(*node)(h).reconfigure(h.server.Config.Current())
		return h.file.Put(bucket, ipKey, []byte(h.place.ip.String()))
	})
}

func (h *busHost) Control(from bus.Caller, body []byte) {
	m, err := council.Decode(body)
	if err != nil {
		h.log.Debug("A message on the cluster bus is malformed", "node", from.Name, "error", err)
		return
	}
	if !from.Guest && h.isMember(from) {
		h.heard.Store(from.Name, time.Now())
	}
	(*node)(h).post(func(now failover.Instant) error {
		// The node may have been reset since the sender proved to be of its group.
		group, _ := h.council.Group()
		h.council.Receive(now, m, council.Origin{Member: !from.Guest && from.Group == group, IP: from.IP.String()})
		return nil
	})
}

// isMember tells a member from a node that has been forgotten, and still has the secret.
func (h *busHost) isMember(c bus.Caller) bool { return h.outlook.Load().state.Node(c.Name) != nil }

func (h *busHost) Message(from bus.Caller, kind pubsub.Kind, channel, payload []byte) {
	if h.isMember(from) {
		h.server.PubSub.Publish(kind, channel, payload, 0, nil)
	}
}

func (h *busHost) Stream(from bus.Caller, service string, conn net.Conn) {
	if !h.isMember(from) {
		return
	}
	switch service {
	case routeService:
		h.router.ServePeer(h.server.Stopping, conn)
	case migrationService:
		h.server.Migrations.Serve(h.server.Stopping, from.Name, conn)
	}
}
