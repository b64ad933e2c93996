package server

import (
	"context"
	"errors"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/config"
)

// A frailService offers every command, and fails with the error that it is sent.
type frailService chan error

func (frailService) Attach(shared *command.Server) *command.Registry { return shared.Commands }
func (s frailService) Run(context.Context) error                     { return <-s }
func (frailService) Close() error                                    { return nil }

func TestAFailureStopsTheServerInSpiteOfAScript(t *testing.T) {
	t.Parallel()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	f, service := &fixture{t: t, addr: l.Addr(), clock: clock.NewManual(time.Now())}, make(frailService)
	f.Server, err = Start(Options{Config: config.Default(), Listeners: []net.Listener{l}, Clock: f.clock, Service: service})
	require.NoError(t, err)
	runaway, other := f.dial(), f.dial()
	runaway.Queue("EVAL", "while true do end", "0")
	require.NoError(t, runaway.Flush())
	f.await("the script", func() bool {
		f.clock.Advance(time.Second)
		return strings.HasPrefix(other.do("PING").Text, "BUSY")
	})

	broken := errors.New("broken")
	service <- broken
	select {
	case <-f.Done():
	case <-time.After(patience):
		t.Error("the server has not stopped")
	}
	require.ErrorIs(t, f.Close(), broken)
}

func TestShutdownLeavesAServerAloneOnceItIsStopping(t *testing.T) {
	t.Parallel()
	f := start(t, Options{})
	var closers sync.WaitGroup
	for range 4 {
		closers.Go(func() { assert.NoError(t, f.Close()) })
	}
	closers.Wait()
	require.NoError(t, f.Shutdown(config.Shutdown{Save: true}), "it has no disk, so it cannot have tried to save")
}
