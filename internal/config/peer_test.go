package config

import (
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/peer"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
)

// Sorrel differs from Redis on purpose in these ways, besides refusing values
// that switch on what it does not support.
var (
	onlyInSorrel = []string{
		"event-loops", "rdb-dialect", "load-from", "repl-spill-limit", "http-port", "http-bind", "http-console", "http-hosts",
		"failover-durability", "failover-required",
	}
	// The peer is started with values of its own for these.
	setForPeer   = []string{"port", "bind", "dir", "save", "appendonly"}
	otherDefault = []string{"cluster-allow-replica-migration"}
	// A probe of these would make Redis listen where it is told.
	listening = []string{"port", "bind", "tls-port"}
	// Redis checks these inert values further: against the system, the build or each other.
	checkedLess = []string{
		"activedefrag", "array-sparse-kmin", "array-sparse-kmax", "cluster-slot-stats-enabled",
		"key-memory-histograms", "locale-collate", "proc-title-template", "tls-cluster", "tls-replication",
	}
	// Redis fits these to the limit on open files and to hz.
	adjustedByRedis = []string{"maxclients", "watchdog-period"}
)

// Sorrel's sizes stop at the largest int64, where a few of Redis's go on to the
// largest uint64, so the probes stop there too.
var probes = []string{
	"", "zz", "a b", "yes", "NO", "0", "1", "2", "-1", "-2", "+1", "01", "1.5", "64", "65", "99", "100", "101",
	"128", "129", "256", "300", "501", "1000", "1001", "1024", "10001", "65535", "65536", "86401",
	"2147483647", "2147483648", "-2147483649", "9223372036854775807",
	"2mb", "2M", "3GB", "5kb", "7b", "1tb", "mb", "0%", "101%", "1 2 3", "1 2 3000", "50.0 99.1234567",
	"AllKeys-LFU", "warning", "always", "nosave", "default", "cn", "swapdb", "panic", "hostname",
	"REPLICA 1mb 2kb 3 pubsub 0 0 0", "master 1 2 3", "normal 1 1 -1",
}

func startRedis(t *testing.T) *redis.Client {
	t.Helper()
	client := redis.NewClient(&redis.Options{Addr: peertest.Start(t, peer.Redis).Addr, PoolSize: 1})
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func shown(store *Store, pattern string) map[string]string {
	return maps.Collect(store.Get([][]byte{[]byte(pattern)}))
}

func TestDefaultsMatchRedis(t *testing.T) {
	client, store := startRedis(t), NewStore(Default())
	for _, pattern := range append(slices.Collect(maps.Keys(byName)), "*") {
		want, err := client.ConfigGet(t.Context(), pattern).Result()
		require.NoError(t, err)
		got := shown(store, pattern)
		for _, name := range slices.Concat(onlyInSorrel, setForPeer, otherDefault) {
			delete(want, name)
			delete(got, name)
		}
		assert.Equal(t, want, got, pattern)
	}
}

func TestSetMatchesRedis(t *testing.T) {
	client := startRedis(t)
	skipped := slices.Concat(onlyInSorrel, listening, adjustedByRedis)
	for name := range byName {
		if slices.Contains(skipped, name) {
			continue
		}
		initial := shown(NewStore(Default()), name)[name]
		for _, value := range append(slices.Clone(probes), initial) {
			store := NewStore(Default())
			got := store.SetAlone([][]byte{[]byte(name), []byte(value)})
			if errors.Is(got, errUnsupported) {
				continue
			}
			// The transaction keeps Redis from ever running with a probe in force.
			var set *redis.StatusCmd
			var get *redis.MapStringStringCmd
			_, _ = client.TxPipelined(t.Context(), func(tx redis.Pipeliner) error { // errors are checked one by one
				set, get = tx.ConfigSet(t.Context(), name, value), tx.ConfigGet(t.Context(), name)
				tx.ConfigSet(t.Context(), name, initial)
				return nil
			})
			require.NoError(t, get.Err())
			switch {
			case got == nil && set.Err() != nil && slices.Contains(checkedLess, name):
			case set.Err() != nil:
				assert.EqualError(t, got, set.Err().Error(), "%s %q", name, value)
			case assert.NoError(t, got, "%s %q", name, value):
				assert.Equal(t, get.Val(), shown(store, name), "%s %q", name, value)
			}
		}
	}
}
