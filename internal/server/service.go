package server

import (
	"context"
	"errors"

	"github.com/sorrel-db/sorrel/internal/command"
)

// A Service is what a server offers in place of data, as a sentinel does.
type Service interface {
	// Attach is called before any client is served. It returns the commands to offer, of which the server has all so far.
	Attach(shared *command.Server) *command.Registry
	// Run works until the context is done, or fails, which stops the server.
	Run(ctx context.Context) error
	// Close is called when no command is running any more.
	Close() error
}

func (s *Server) runService() {
	if err := s.service.Run(s.stopping); err != nil {
		s.serviceErr = err
		s.halt()
	}
}

func (s *Server) closeService() error {
	if s.service == nil {
		return nil
	}
	return errors.Join(s.serviceErr, s.service.Close())
}
