package server

import (
	"time"

	"github.com/sorrel-db/sorrel/internal/client"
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

// open decides whether a new connection gets a session.
func (s *Server) open(conn transport.Conn, peer transport.Peer) (transport.Session, string) {
	cfg, lane := s.shared.Config.Current(), s.lanes[peer.Lane]
	id := client.Identity{FD: peer.FD, Unix: !peer.Remote.IsValid(), Created: s.shared.Keyspace.Tick()}
	if id.Unix {
		id.Addr = cfg.UnixSocket + ":0"
		id.LocalAddr = id.Addr
	} else {
		id.Addr, id.LocalAddr = peer.Remote.String(), peer.Local.String()
	}

	if cfg.ProtectedMode && cfg.RequirePass == "" && !id.Unix && !peer.Remote.Addr().IsLoopback() {
		lane.stats.Add(stats.RejectedConnections, 1)
		return nil, refusalProtected
	}
	c := s.shared.Clients.Add(id, conn.Abort, cfg.MaxClients)
	if c == nil {
		lane.stats.Add(stats.RejectedConnections, 1)
		return nil, refusalFull
	}
	lane.stats.Add(stats.Connections, 1)
	c.Authenticated = cfg.RequirePass == ""
	return newSession(s, lane, conn, c), ""
}

func (s *Server) keepAlive() time.Duration { return s.shared.Config.Current().TCPKeepalive }
