package server

import (
	"errors"
	"fmt"

	"github.com/sorrel-db/sorrel/internal/config"
)

// Done is closed when the server has stopped, by Close or by the SHUTDOWN command.
func (s *Server) Done() <-chan struct{} { return s.done }

// Close saves if there are rules for that, and stops the server even if that fails.
// It lets running commands finish, and gives back all its memory. It may be called again.
func (s *Server) Close() error {
	err := s.Shutdown(config.Shutdown{Force: true})
	<-s.done
	return errors.Join(err, s.closeErr)
}

// Shutdown saves as SHUTDOWN does, and then starts to stop the server. If
// saving fails, the server stops only if Force is set. It does not wait for Done.
// Once the server is stopping, it does nothing.
func (s *Server) Shutdown(opts config.Shutdown) error {
	s.mapped.RLock()
	defer s.mapped.RUnlock()
	if s.stopping.Err() != nil {
		return nil
	}
	if s.node != nil && !opts.Now {
		s.node.Retire()
	}
	resume, err := s.shared.Replication.Drain(opts.Now)
	if err != nil && !opts.Force {
		return err
	}
	if opts.Force { // a snapshot waits for scripts, which may never end by themselves
		s.shared.Scripts.Stop(s.abandonSaving)
	}
	err = s.shared.Persistence.Shutdown(opts)
	if err == nil || opts.Force {
		s.halt()
	} else {
		resume()
	}
	if err != nil {
		return fmt.Errorf("saving at shutdown: %w", err)
	}
	return nil
}

// halt starts to stop the server, without saving. That waits for the running commands, so scripts are told to end.
func (s *Server) halt() {
	s.shared.Scripts.Stop(s.abandonSaving)
	s.cancel()
}

func (s *Server) abandonSaving() {
	s.shared.Replication.Halt()
	s.shared.Log.Warn("Cutting short a script that has written; none of it, and nothing after it, is saved")
	s.shared.Persistence.Abort(errors.New("a script that had written was cut short"))
}

func (s *Server) stop() {
	s.shared.Replication.Halt()
	err := errors.Join(s.ports.close(), s.transport.Close())
	s.housekeeping.Wait()
	s.closeErr = errors.Join(err, s.closeService(), s.closeNode(), s.release())
	s.shared.Log.Info("Stopped")
	close(s.done)
}

func (s *Server) release() error {
	s.mapped.Lock()
	defer s.mapped.Unlock()
	s.watchdog.stop()
	s.shared.Pause.End()
	s.shared.Replication.Wait()
	if s.shared.Failover != nil {
		s.shared.Failover.Wait()
	}
	err := errors.Join(s.shared.Persistence.Close(), s.closeIdleWriter(), s.shared.Replication.Close())
	s.shared.Keyspace.Close()
	s.shared.Tracking.Close()
	s.journal.Close()
	return errors.Join(err, s.shared.Heap.Close())
}
