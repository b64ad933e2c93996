package server

import (
	"errors"
	"net/netip"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/command/servercmd"
)

// The methods here are for those who watch the server without being its clients.

var errStopping = errors.New("the server is stopping")

// Ready returns why a server that has started should get no traffic, or nil.
func (s *Server) Ready() error {
	if s.stopping.Err() != nil {
		return errStopping
	}
	if err := s.shared.Conditions.Refusal(command.DiskFailed); err != nil || s.node == nil {
		return err
	}
	return s.node.Ready()
}

// offLoop stands in for a session where the caller has a goroutine of its own.
type offLoop struct{}

// Leave implements [keyspace.Host].
func (offLoop) Leave() {}

// Spend implements [pubsub.Meter].
func (offLoop) Spend(int) {}

// Info returns every section of INFO.
func (s *Server) Info() (string, error) {
	s.mapped.RLock()
	defer s.mapped.RUnlock()
	if s.stopping.Err() != nil {
		return "", errStopping
	}
	tx := s.shared.Keyspace.NewTx(buffer.NewPool(s.shared.Heap))
	defer tx.Drain()
	tx.Host = offLoop{}
	call := command.Call{Server: &s.shared, Tx: tx, Args: [][]byte{[]byte("INFO"), []byte("all")}, Publish: func() {}}
	return string(servercmd.Info(&call)), nil
}

// IsAdmin reports whether a password is that of a user who may run every administrative
// command. A user who needs no password never is. The error says why it was not checked.
func (s *Server) IsAdmin(name, password string, from netip.AddrPort) (bool, error) {
	login, err := s.LogIn(name, password, from)
	if errors.Is(err, ErrWrongPassword) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	rules := login.User().Rules()
	for spec := range s.shared.Commands.Original().Each() {
		if spec.Categories()&command.ACLAdmin != 0 && !spec.IsAllowedBy(rules) {
			return false, nil
		}
	}
	return rules.NeedsPassword(), nil
}
