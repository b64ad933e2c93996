package server

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/failover/agent"
	"github.com/sorrel-db/sorrel/internal/journal"
)

// A ClusterNode is the part of a server that deals with the rest of its cluster.
type ClusterNode interface {
	agent.Cluster
	// Attach is called before the agent is made, the data is loaded or any client is served.
	Attach(*command.Server, *journal.Journal) error
	// Run works until the context is done, or fails, which stops the server.
	Run(context.Context) error
	// Ready returns why the node should get no traffic, or nil.
	Ready() error
	// DropMessages sees that nothing that has been published so far goes to other nodes. It may tell of writes that are lost.
	DropMessages()
	// Retire hands the node's duties to others, as far as that is quick, before a shutdown.
	Retire()
	// Close is called when Run has returned, if it was called, and no command is running any more.
	Close() error
}

// ListenBus opens the port on which a cluster's nodes call each other.
func ListenBus(cfg *config.Config) ([]net.Listener, error) {
	if len(cfg.Bind) == 0 || cfg.ClusterClientPort() == 0 && cfg.Cluster.Port == 0 {
		return nil, errors.New("a cluster's node needs bind, and port, or tls-port with tls-cluster")
	}
	own := *cfg
	own.Port = cfg.BusPort()
	listeners, err := listenOn(&own, plainPort)
	if err != nil {
		return nil, fmt.Errorf("cluster-port: %w", err)
	}
	return listeners, nil
}

// startNode lets the node vote while its data is loading.
func (s *Server) startNode() {
	if s.node == nil {
		return
	}
	s.housekeeping.Go(func() {
		if s.nodeErr = s.node.Run(s.stopping); s.nodeErr != nil {
			s.halt()
		}
	})
}

func (s *Server) closeNode() error {
	if s.node == nil {
		return nil
	}
	return errors.Join(s.nodeErr, s.node.Close())
}
