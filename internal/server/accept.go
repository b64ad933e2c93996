package server

import (
	"context"
	"crypto/tls"
	"time"

	"github.com/sorrel-db/sorrel/internal/acl"
	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/stats"
	"github.com/sorrel-db/sorrel/internal/transport"
)

const (
	refusalFull      = "-ERR max number of clients reached\r\n"
	refusalProtected = "-DENIED Redis is running in protected mode because protected mode is enabled and no password is set for " +
		"the default user. In this mode connections are only accepted from the loopback interface. If you want to " +
		"connect from external computers to Redis you may adopt one of the following solutions: 1) Just disable " +
		"protected mode sending the command 'CONFIG SET protected-mode no' from the loopback interface by " +
		"connecting to Redis from the same host the server is running, however MAKE SURE Redis is not publicly " +
		"accessible from internet if you do so. Use CONFIG REWRITE to make this change permanent. 2) Alternatively" +
		" you can just disable the protected mode by editing the Redis configuration file, and setting the " +
		"protected mode option to 'no', and then restarting the server. 3) If you started the server manually just" +
		" for testing, restart it with the '--protected-mode no' option. 4) Set up an authentication password for " +
		"the default user. NOTE: You only need to do one of the above things in order for the server to start " +
		"accepting connections from the outside.\r\n"
)

// open is the [transport.Opener] of plain connections.
func (s *Server) open(conn transport.Conn, peer transport.Peer) (transport.Session, string) {
	c, refusal := s.admit(conn, peer)
	if c == nil {
		return nil, refusal
	}
	return newSession(s, s.lanes[peer.Lane], conn, c), ""
}

// openTLS is that of the TLS port. A client counts against maxclients from the start of its handshake.
func (s *Server) openTLS(conn transport.Conn, peer transport.Peer) (transport.Session, string) {
	c, refusal := s.admit(conn, peer)
	if c == nil {
		return s.tls.Wrap(conn, transport.Refusal(refusal), s.tlsConfig.Load(), func(tls.ConnectionState, error) {}), ""
	}
	c.Routing.TLS = true
	return s.tls.Wrap(conn, newSession(s, s.lanes[peer.Lane], conn, c), s.tlsConfig.Load(), func(state tls.ConnectionState, err error) {
		if err != nil {
			s.shared.Log.Log(context.Background(), config.LogVerbose.Level(), "A TLS handshake failed", "client", c.Addr, "error", err)
		} else if len(state.VerifiedChains) > 0 && s.shared.Config.Current().TLS.UserFromName {
			s.logInByCertificate(c, state.VerifiedChains[0][0].Subject.CommonName)
		}
	}), ""
}

// logInByCertificate leaves a client as it is unless the name is that of a user who is on.
func (s *Server) logInByCertificate(c *client.Client, name string) {
	if name == "" {
		return
	}
	if user := s.shared.Users.Find(name); user != nil && user.Rules().IsEnabled() {
		c.LogIn(user)
		return
	}
	s.shared.LogDenial(c, acl.Incident{Reason: acl.DeniedCertificate, Context: acl.TopLevel, Object: name, Username: name})
}

// admit lists a new connection as a client, or returns why not.
func (s *Server) admit(conn transport.Conn, peer transport.Peer) (*client.Client, string) {
	cfg, lane, users := s.shared.Config.Current(), s.lanes[peer.Lane], s.shared.Users
	id := client.Identity{Loop: peer.Lane, FD: peer.FD, Unix: !peer.Remote.IsValid(), Created: s.shared.Keyspace.Tick()}
	if id.Unix {
		id.Addr = cfg.UnixSocket + ":0"
		id.LocalAddr = id.Addr
	} else {
		id.Addr, id.LocalAddr = peer.Remote.String(), peer.Local.String()
	}
	id.Local = id.Unix || peer.Remote.Addr().IsLoopback()

	if s.isProtectedFrom(id.Local) {
		lane.stats.Add(stats.RejectedConnections, 1)
		return nil, refusalProtected
	}
	c := s.shared.Clients.Add(id, users.Default(), conn.Abort, cfg.MaxClients)
	if c == nil {
		lane.stats.Add(stats.RejectedConnections, 1)
		return nil, refusalFull
	}
	lane.stats.Add(stats.Connections, 1)
	c.Authenticated = users.AreOpen()
	return c, ""
}

// isProtectedFrom reports whether protected mode shuts out a peer, which may be on this machine.
func (s *Server) isProtectedFrom(local bool) bool {
	return s.Config().ProtectedMode && !local && !s.shared.Users.Default().Rules().NeedsPassword()
}

func (s *Server) keepAlive() time.Duration { return s.shared.Config.Current().TCPKeepalive }
