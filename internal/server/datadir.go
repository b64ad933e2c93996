package server

import (
	"context"
	"errors"
	"sync"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/persist"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/transport"
)

const (
	// maxUnsafe is how much of the journal may wait for the disk before writers do.
	maxUnsafe = 32 << 20

	errLoading = resp.Error("LOADING Redis is loading the dataset in memory")
)

func (s *Server) newPersistence(opts Options) *persist.Manager {
	shared := &s.shared
	return persist.New(persist.Options{
		Disk: opts.Disk, Journal: s.journal, Keyspace: shared.Keyspace,
		Config: shared.Config, Clock: shared.Clock, Log: shared.Log,
		Libraries:   func() []string { return shared.Scripts.Catalog().Sources() },
		LoadLibrary: shared.Scripts.LoadLibrary,
		Replication: shared.Replication,
		RefuseWrites: func(refusal error) {
			shared.Conditions.Set(command.DiskFailed, refusal != nil, refusal)
		},
	})
}

func (s *Server) flusher() transport.Flusher {
	if s.writer != nil {
		return s.writer
	}
	return nil
}

// loadAndServe serves the listeners once the data is loaded, or sooner if that takes long.
func (s *Server) loadAndServe(opts Options) error {
	if err := s.readClaim(opts); err != nil {
		return errors.Join(err, CloseAll(opts.Listeners))
	}
	if opts.Interrupt != nil {
		defer context.AfterFunc(opts.Interrupt, s.halt)()
	}
	var err error
	var served sync.Once
	serve := func() {
		served.Do(func() {
			s.ports.mu.Lock()
			defer s.ports.mu.Unlock()
			err = s.serve(opts.Listeners)
		})
	}
	s.shared.Conditions.Raise(command.IsLoading, errLoading)
	s.startNode()
	r := newReplayer(&s.shared)
	loadErr := s.shared.Persistence.Load(s.stopping, persist.Loader{Apply: r.apply, Lengthy: serve})
	r.close()
	if loadErr != nil {
		served.Do(func() { err = CloseAll(opts.Listeners) })
		return errors.Join(loadErr, err)
	}
	s.shared.Replication.Start(s.shared.Persistence)
	s.shared.Failover.Start(s.hasLoggedData())
	if s.shared.Conditions.Clear(command.IsLoading); s.node != nil {
		s.node.RoleChanged()
	}
	serve()
	return err
}
