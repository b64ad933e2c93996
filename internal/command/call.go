package command

import (
	"context"
	"log/slog"
	"time"

	"github.com/sorrel-db/sorrel/internal/acl"
	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/cluster/migration"
	"github.com/sorrel-db/sorrel/internal/cluster/route"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/failover/agent"
	"github.com/sorrel-db/sorrel/internal/hotkeys"
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/latency"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/monitor"
	"github.com/sorrel-db/sorrel/internal/pause"
	"github.com/sorrel-db/sorrel/internal/persist"
	"github.com/sorrel-db/sorrel/internal/pubsub"
	"github.com/sorrel-db/sorrel/internal/replication"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/script"
	"github.com/sorrel-db/sorrel/internal/slowlog"
	"github.com/sorrel-db/sorrel/internal/stats"
	"github.com/sorrel-db/sorrel/internal/system"
	"github.com/sorrel-db/sorrel/internal/tracking"
)

// A Call is one run of a command. A handler may keep nothing of it, nor of the bytes in it.
type Call struct {
	Spec *Spec
	Args [][]byte       // the whole request, from the command's name on
	Keys []keyspace.Key // those that Spec.Keys locates, in that order

	Tx     *keyspace.Tx
	Out    *resp.Writer
	Client *client.Client
	Server *Server
	Multi  *Multi // the client's
	Origin Origin
	// Recorder counts the calls by command. Without a Lane, they are not observed at all.
	Recorder stats.Recorder
	// Invoked counts the commands that ran within others, until the session takes it.
	Invoked int64
	// ScriptError is the last error that a command gave to the running script.
	ScriptError error
	// Unposted is the memory of the messages that wait for the transaction to commit.
	Unposted int
	// Leased says that the primary has had its lease since the session received what it is running. The session resets it.
	Leased bool

	// Publish brings the server's counters and the client's Activity up to
	// date. Otherwise they lack the commands of the batch that is running.
	Publish func()
	// Park is how the session does Block.
	Park func(Wait)

	instant     time.Time      // the transaction's reading of the clock, once one of its commands has asked
	invokedKeys []keyspace.Key // a stack
	spareQueue  queue
	accessWork  int  // what checks outside transactions have cost since one last left the loop
	parked      bool // the command has just blocked, or turned out not to be for this node
	routing     routing
	memoryFull  bool // as of the last Admit
	draft       []byte
}

// A Server is what commands may know of the server that they run in.
type Server struct {
	Commands    *Registry
	Config      *config.Store
	Clients     *client.Registry
	Stats       *stats.Stats
	HotKeys     hotkeys.Tracker
	Pause       *pause.Pause
	Slowlog     slowlog.Log
	Latency     *latency.Monitor
	Monitors    *monitor.Feed
	Keyspace    *keyspace.Keyspace
	PubSub      *pubsub.Hub
	Tracking    *tracking.Table
	Scripts     *script.Engine
	Persistence *persist.Manager
	Replication *replication.Node
	Failover    *agent.Agent
	Cluster     *route.Router      // nil unless the server is a cluster's node
	Migrations  *migration.Manager // likewise
	Heap        *mem.Heap
	Clock       clock.Clock
	Log         *slog.Logger

	Conditions Conditions
	Users      *acl.Users
	Denials    acl.Log
	Memory     system.Gauge
	memos      resp.Memos[topic]
	// Describe returns a client's line of CLIENT LIST, without its end.
	Describe func(*client.Client, clock.Time) []byte

	// Stopping is done once the server starts to stop. A command that waits for the outside world ends then.
	Stopping context.Context

	Started    time.Time
	Executable string // "" if the system does not say
	RunID      string // 40 random hex digits
	EventLoops int
	Poller     string // what its event loops wait with

	// Broadcast is nil outside a cluster. It copies a message, which the result sends to other nodes once the journal is safe up to an offset.
	Broadcast func(kind pubsub.Kind, channel, payload []byte) (post func(needs journal.Offset))
	// ChangeSettings is the [config.Change.Apply] of CONFIG SET.
	ChangeSettings func(old, next *config.Config, names []string) (culprit string, err error)
	// IsSettled reports, without waiting, whether no turn of any session, and no expiry or eviction, is under way.
	IsSettled func() bool
	// WhenSettled is the [Wait.Until] for the end of all commands, expiry and eviction that have begun.
	WhenSettled func(settled func()) (cancel func())
	// Reconfigured must be called, off the event loop, after Config has changed.
	Reconfigured func()
	// Retuned will do instead if only light settings have changed. It waits for nothing.
	Retuned func()
	// Shutdown saves, and then starts to stop the server. If saving fails, it stops only with Force.
	Shutdown func(config.Shutdown) error
}

// MaxStringLength returns the longest that an argument or a string may be.
func (s *Server) MaxStringLength() int {
	return int(min(s.Config.Current().ProtoMaxBulkLen, keyspace.MaxLength))
}

// CheckHoldings refuses to let what a client has the server keep for it grow to a size.
func (s *Server) CheckHoldings(what string, size int) error {
	if int64(size) > s.Config.Current().ClientQueryBufferLimit {
		return resp.Errorf("ERR this client's %s would take more memory than client-query-buffer-limit", what)
	}
	return nil
}

// Enter starts a run of commands within the call's own, and returns the origin to put back afterwards.
func (c *Call) Enter(origin Origin) (outer Origin) {
	if outer, c.Origin = c.Origin, origin; outer == Direct {
		c.instant = time.Time{}
	}
	return outer
}

// Instant returns the time to the clock's full precision. It stands still during a transaction or script.
func (c *Call) Instant() time.Time {
	if c.Origin == Direct || c.instant.IsZero() {
		c.instant = c.Server.Clock.Now()
	}
	return c.instant
}
