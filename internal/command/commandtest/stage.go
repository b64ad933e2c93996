package commandtest

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/peer"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
)

// StageStart is the Unix time, in milliseconds, at which the clock of a [Stage] starts. It is in
// the year 2100, so that a peer finds none of the deadlines passed.
const StageStart = 4_102_444_800_000

// A Stage is a server whose clock stands still, and a client of it.
type Stage struct {
	Client
	Clock  *sorrel.Clock
	opts   sorrel.Options
	server *sorrel.Server
}

// NewStage starts a server, with a clock of its own unless the options have one.
func NewStage(t *testing.T, opts sorrel.Options) *Stage {
	t.Helper()
	if opts.Clock == nil {
		opts.Clock = sorrel.NewClock(time.UnixMilli(StageStart))
	}
	server := Start(t, opts)
	return &Stage{Client: Dial(t, server.Addr()), Clock: opts.Clock, opts: opts, server: server}
}

// Addr returns the server's address.
func (s *Stage) Addr() string { return s.server.Addr() }

// Advance moves the clock.
func (s *Stage) Advance(ms int64) { s.Clock.Advance(time.Duration(ms) * time.Millisecond) }

// Restart stops the server, and starts another with the same options and clock.
func (s *Stage) Restart() {
	s.t.Helper()
	require.NoError(s.t, s.server.Close())
	*s = *NewStage(s.t, s.opts)
}

// Reconfigure replaces the settings for the next Restart.
func (s *Stage) Reconfigure(config string) { s.opts.Config = config }

// Block returns a new client whose request is waiting, behind so many others.
func (s *Stage) Block(behind int, request string) Client {
	s.t.Helper()
	s.AwaitBlocked(behind)
	c := Dial(s.t, s.Addr())
	c.Send(request)
	s.AwaitBlocked(behind + 1)
	return c
}

// Events returns the names of the keyspace events that a script for Converse causes.
func (s *Stage) Events(script string) string {
	s.t.Helper()
	const prefix, end = "__keyevent@0__:", "end"
	listener := Dial(s.t, s.Addr())
	listener.Ask("PSUBSCRIBE", prefix+"*")
	s.Ask("CONFIG", "SET", "notify-keyspace-events", "EAn")
	s.Converse(script)
	s.Ask("PUBLISH", prefix+end, "")
	var names []string
	for {
		channel, _, err := listener.ReceiveMatch()
		require.NoError(s.t, err)
		if channel == prefix+end {
			return strings.Join(names, " ")
		}
		names = append(names, strings.TrimPrefix(channel, prefix))
	}
}

// HandToRedis stops the server, and returns a client of a Redis that has loaded its folder.
func (s *Stage) HandToRedis(args ...string) Client {
	s.t.Helper()
	require.NoError(s.t, s.server.Close())
	return Dial(s.t, peertest.Start(s.t, peer.Redis, append([]string{"--dir", s.opts.Dir}, args...)...).Addr)
}
