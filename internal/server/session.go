package server

import (
	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/stats"
	"github.com/sorrel-db/sorrel/internal/transport"
)

// A session turns one connection's input into its output. This file is its
// side towards the transport; run.go has its commands, and limits.go its bounds.
type session struct {
	server   *command.Server
	lane     *lane
	watchdog *watchdog
	budget   *clientBudget
	conn     transport.Conn
	client   *client.Client

	in      input
	batch   *batch        // nil when nothing is parsed ahead
	starved bool          // the input has no whole request
	call    *command.Call // nil between turns
	cohort  *cohort       // that the turn is in
	out     resp.Writer
	replyAt int // where the running request's reply starts in out
	gate    gate
	multi   command.Multi
	blocked *blocked // nil unless a command is waiting for a write
	paused  bool     // the next request waits for the end of a pause, or for its slot
	charged int      // its share of the budget
	fed     bool     // the output is a replica's feed
	routed  bool     // the server is a cluster's node
	doomed  bool     // close without sending any more

	activity  client.Activity
	published client.Activity // as the lane's counters know it
	lastSpec  *command.Spec
	publishFn func()
	blockFn   func(command.Wait)
}

func newSession(server *Server, lane *lane, conn transport.Conn, c *client.Client) *session {
	s := &session{
		server:   &server.shared,
		lane:     lane,
		watchdog: &server.watchdog,
		budget:   &server.budget,
		conn:     conn,
		client:   c,
		in:       input{pool: lane.buffers, backlog: buffer.NewQueue(lane.buffers)},
		starved:  true,
		routed:   server.shared.Cluster != nil,
		out:      resp.NewWriter(lane.buffers),
		gate:     gate{journal: server.journal, wake: conn.Wake},
		activity: c.Activity(),
	}
	s.multi = command.NewMulti(lane.buffers)
	s.out.Meter, s.publishFn, s.blockFn = s, s.publish, s.block
	c.Inbox.Open(s)
	c.Waker = conn
	return s
}

// ReadSpace implements [transport.Session].
func (s *session) ReadSpace() []byte {
	defer s.survive()
	if s.doomed {
		return nil
	}
	return s.in.space()
}

// Received implements [transport.Session]. It parses at once if that is quick, so that Prefetch knows the keys.
func (s *session) Received(n int) {
	defer s.survive()
	s.in.commit(n)
	s.activity.BytesIn += int64(n)
	s.activity.Reads += int64(min(n, 1))
	s.starved = s.starved && n == 0
	switch {
	case s.client.Quitting:
		s.dropInput()
	case s.in.size() > buffer.ChunkSize:
		s.enforceInputLimit()
	case s.batch == nil && !s.starved:
		_ = s.parse() // Run meets any error again
	}
}

// Prefetch implements [transport.Session].
func (s *session) Prefetch(v *mem.Volley) bool {
	return s.batch != nil && !s.batch.isDone() && s.batch.ahead.Lead(v)
}

// Output implements [transport.Session].
func (s *session) Output(parts [][]byte, limit int) [][]byte {
	if s.doomed {
		return parts
	}
	if s.client.Feed != nil && s.startFeed() {
		return s.client.Feed.Output(parts, limit)
	}
	if len(s.gate.holds) > 0 {
		limit = min(limit, s.passGate())
	}
	if s.client.IsKilled() { // asked last: a deposed primary kills its clients, and then opens the gate
		return parts
	}
	return s.out.Front(parts, limit)
}

// Sent implements [transport.Session].
func (s *session) Sent(n int) {
	s.discardOutput(n)
	s.out.Terse = n <= buffer.ScrapSize/2
	s.activity.BytesOut += int64(n)
	s.activity.Writes += int64(min(n, 1))
}

// EndTurn implements [transport.Session].
func (s *session) EndTurn() transport.State {
	s.gate.endTurn()
	if s.gate.journal.HasAsides() {
		s.gate.journal.Hurry()
	}
	s.publish()
	s.charge(s.activity.Memory())
	switch {
	case s.doomed, s.client.Quitting && s.out.Len() == 0:
		return transport.Finished
	case s.canRun():
		return transport.Runnable
	case s.out.Len() > 0:
		return transport.Sending
	}
	return transport.Idle
}

// Close implements [transport.Session].
func (s *session) Close() {
	s.server.Clients.Remove(s.client)
	s.client.Detach()
	if s.client.Feed != nil {
		s.client.Feed.Close()
	}
	if s.blocked != nil {
		s.blocked.abandon()
	}
	if s.paused {
		s.server.Pause.Withdraw(&s.client.Postponed)
	}
	s.charge(0)
	s.lane.stats.Add(stats.WatchingClients, -watching(&s.published))
	s.multi.Close(s.server.Keyspace)
	s.dropInput()
	s.out.Truncate(0)
}

func (s *session) dropInput() {
	s.dropBatch()
	s.in.clear()
	s.starved = true
}

func (s *session) dropBatch() {
	if s.batch != nil {
		s.lane.returnBatch(s.batch)
		s.batch = nil
	}
}

func (s *session) lastCommand() string {
	if s.lastSpec == nil {
		return ""
	}
	return s.lastSpec.FullName()
}

// watching returns a client's share of [stats.WatchingClients].
func watching(a *client.Activity) int64 { return int64(min(a.Multi.Watched, 1)) }

// publish shows the session's progress to the rest of the server.
func (s *session) publish() {
	a, counters := &s.activity, s.lane.stats
	a.DB, a.Protocol, a.LastCommand = s.client.DB, s.out.Protocol, s.lastCommand()
	a.Input, a.InputFree, a.Output = len(s.in.unparsed())+s.in.backlog.Len(), len(s.in.current.Space()), s.out.Len()
	a.Multi, a.Closing = s.multi.Activity(), s.client.Quitting
	s.client.Publish(a)

	counters.Add(stats.Commands, a.Commands-s.published.Commands)
	counters.Add(stats.BytesIn, a.BytesIn-s.published.BytesIn)
	counters.Add(stats.BytesOut, a.BytesOut-s.published.BytesOut)
	counters.Add(stats.Reads, a.Reads-s.published.Reads)
	counters.Add(stats.Writes, a.Writes-s.published.Writes)
	counters.Add(stats.WatchingClients, watching(a)-watching(&s.published))
	s.published = *a
	if s.call != nil {
		lookups := &s.call.Tx.Lookups
		counters.Add(stats.Hits, lookups.Hits)
		counters.Add(stats.Misses, lookups.Misses)
		counters.Add(stats.Commands, s.call.Invoked)
		*lookups, s.call.Invoked = keyspace.Lookups{}, 0
		s.call.Recorder.Flush()
		s.call.Tx.TallyChanges()
	}
}
