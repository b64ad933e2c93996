// Package sentinel makes a server answer as Redis Sentinel does, with package failover deciding.
//
// The server supplies sessions, pub/sub, ACL, TLS and protected mode. Each monitored name is a watch: one
// goroutine that owns a [consensus.Seat], stores its state, and then publishes a status. Commands read that
// status and take no lock that is held across a disk write. Sentinels reach each other on their ordinary port, with SENTINEL PEER.
//
// Redis's own election was turned down: it promotes whichever replica looks best, which may lack acknowledged writes.
package sentinel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/pubsub"
	"github.com/sorrel-db/sorrel/internal/server"
	"github.com/sorrel-db/sorrel/internal/tlsconfig"
)

// A sentinel is the [server.Service] that monitors shards.
type sentinel struct {
	options
	store  *store
	route  route
	server *command.Server

	watches atomic.Pointer[map[string]*watch] // replaced, never changed
	mu      sync.Mutex                        // for those who replace it, or start a watch
	running sync.WaitGroup
	failed  chan error
}

// Start is [server.Start] for a sentinel.
func Start(opts server.Options) (*server.Server, error) {
	s, err := open(opts.Config)
	if err != nil {
		return nil, errors.Join(err, server.CloseAll(opts.Listeners))
	}
	opts.Service, opts.Disk, opts.DefaultLoops = s, nil, 1
	started, err := server.Start(opts)
	if err != nil {
		return nil, errors.Join(err, s.store.Close())
	}
	return started, nil
}

func open(cfg *config.Config) (*sentinel, error) {
	opts, err := parseOptions(cfg.Sentinel.Directives)
	if err != nil {
		return nil, err
	}
	s := &sentinel{options: opts, failed: make(chan error, 1)}
	if s.announcePort = cmp.Or(s.announcePort, cfg.Port); cfg.Replication.TLS {
		s.announcePort = cmp.Or(opts.announcePort, cfg.TLS.Port)
		if s.route.tls, err = tlsconfig.LoadClient(cfg); err != nil {
			return nil, err
		}
	}
	if s.route.source, err = cfg.Replication.Source(); err != nil {
		return nil, err
	}
	if s.announcePort == 0 {
		return nil, errors.New("a sentinel needs a TCP port: port, or tls-port with tls-replication")
	}
	if s.store, err = openStore(statePath(cfg)); err != nil {
		return nil, err
	}
	if err := s.restore(cfg); err != nil {
		return nil, errors.Join(err, s.store.Close())
	}
	return s, nil
}

// statePath is beside the configuration file, where Redis keeps the same: a stock sentinel.conf has /tmp for its dir.
func statePath(cfg *config.Config) string {
	if cfg.File != "" {
		return cfg.File + ".db"
	}
	return cfg.Path(fmt.Sprintf("sentinel-%d.db", cmp.Or(cfg.Port, cfg.TLS.Port)))
}

// restore makes a watch of each name that the file declares or the store remembers.
func (s *sentinel) restore(cfg *config.Config) error {
	records, err := s.store.records()
	if err != nil {
		return err
	}
	if s.id, err = s.store.identity(s.id); err != nil {
		return err
	}
	watches := map[string]*watch{}
	for name := range s.declared {
		if records[name] == nil {
			records[name] = new(record)
		}
	}
	for name, r := range records {
		if !r.reconcile(s.declared[name]) {
			err = s.store.remove(name)
		} else if !r.Removed {
			watches[name], err = s.newWatch(cfg, name, r)
		}
		if err != nil {
			return fmt.Errorf("sentinel monitor %s: %w", name, err)
		}
	}
	s.watches.Store(&watches)
	return nil
}

// Attach implements [server.Service].
func (s *sentinel) Attach(shared *command.Server) *command.Registry {
	s.server = shared
	return s.commands(shared.Commands)
}

// Run implements [server.Service].
func (s *sentinel) Run(ctx context.Context) (err error) {
	s.server.Log.Info("Running as a sentinel, which manages Sorrel nodes only", "id", s.id, "state", s.store.Path())
	s.mu.Lock()
	for _, w := range s.all() {
		w.start()
	}
	s.mu.Unlock()
	select {
	case <-ctx.Done():
	case err = <-s.failed:
	}
	return err
}

// Close implements [server.Service].
func (s *sentinel) Close() error {
	s.running.Wait()
	return s.store.Close()
}

// fail stops the server. A voter that cannot keep its word must not go on.
func (s *sentinel) fail(err error) {
	select {
	case s.failed <- err:
	default:
	}
}

// all returns the watches in the order of their names.
func (s *sentinel) all() []*watch {
	return slices.SortedFunc(maps.Values(*s.watches.Load()), func(a, b *watch) int { return cmp.Compare(a.name, b.name) })
}

func (s *sentinel) find(name []byte) (*watch, error) {
	if w := (*s.watches.Load())[string(name)]; w != nil {
		return w, nil
	}
	return nil, errNoSuchName
}

// monitor starts to watch a name.
func (s *sentinel) monitor(name string, set settings) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	watches := maps.Clone(*s.watches.Load())
	if watches[name] != nil {
		return errDuplicateName
	}
	w, err := s.newWatch(s.server.Config.Current(), name, &record{Settings: set, Declared: s.declared[name]})
	if err != nil {
		return err
	}
	watches[name] = w
	s.watches.Store(&watches)
	w.start()
	return nil
}

// remove ends a watch, and with it this sentinel's place in the group.
func (s *sentinel) remove(name []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	w, err := s.find(name)
	if err != nil {
		return err
	}
	w.stop()
	watches := maps.Clone(*s.watches.Load())
	delete(watches, w.name)
	s.watches.Store(&watches)
	s.announce("-monitor", w.status.Load().describePrimary())
	return s.store.put(w.name, &record{Removed: true, Declared: s.declared[w.name]})
}

// announce publishes an event and logs it.
func (s *sentinel) announce(event, detail string) {
	s.server.Log.Info(event, "detail", detail)
	s.server.PubSub.Publish(pubsub.Channel, []byte(event), []byte(detail), 0, nil)
}
