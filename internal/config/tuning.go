package config

import (
	"errors"
	"math"
	"math/bits"
)

// tuning declares the settings that only tune the internals of Redis.
var tuning = []topic{
	{"Threads and scheduling", []setting{
		kept("hz", clamped(count, 1, 500), 10),
		kept("dynamic-hz", yesNo, true),
		kept("io-threads", integer(1, 128), 1).startOnly(),
		kept("io-threads-do-reads", yesNo, false).fileOnly(),
		kept("lookahead", positive, 16),
		kept("prefetch-batch-max-size", integer(0, 128), 16).hidden(),
		kept("max-new-connections-per-cycle", integer(1, 1000), 10),
		kept("server-cpulist", anyText, "").alias("server_cpulist").startOnly(),
		kept("bio-cpulist", anyText, "").alias("bio_cpulist").startOnly(),
		kept("bgsave-cpulist", anyText, "").alias("bgsave_cpulist").startOnly(),
		kept("aof-rewrite-cpulist", anyText, "").alias("aof_rewrite_cpulist").startOnly(),
	}},
	{"Replication", []setting{
		kept("rdb-del-sync-files", yesNo, false),
		kept("propagation-error-behavior", oneOf("ignore", "panic", "panic-on-replicas"), "ignore"),
		kept("repl-disable-tcp-nodelay", yesNo, false),
		kept("repl-diskless-load", oneOf("disabled", "on-empty-db", "swapdb", "flushdb"), "disabled"),
		kept("repl-rdb-channel", yesNo, true).hidden(),
		kept("replica-full-sync-buffer-limit", size, 0),
		kept("replica-lazy-flush", yesNo, false).alias("slave-lazy-flush"),
	}},
	{"Cluster: gossip, elections and the moving of spare replicas", []setting{
		kept("cluster-migration-barrier", count, 1),
		kept("cluster-replica-validity-factor", count, 10).alias("cluster-slave-validity-factor"),
		kept("cluster-ping-interval", largeCount, 0).hidden(),
		kept("cluster-compatibility-sample-ratio", integer(0, 100), 0),
		kept("cluster-slot-migration-sync-buffer-drain-timeout", largeCount, 60000).hidden(),
	}},
	{"Saving and loading", []setting{
		kept("rdb-save-incremental-fsync", yesNo, true),
		kept("aof-rewrite-incremental-fsync", yesNo, true),
		kept("no-appendfsync-on-rewrite", yesNo, false),
		kept("sanitize-dump-payload", oneOf("no", "yes", "clients"), "no"),
		kept("key-load-delay", signed, 0).hidden(),
		kept("loading-process-events-interval-bytes", integer(kb, math.MaxInt32), 512*kb).hidden(),
	}},
	{"TLS", []setting{
		kept("tls-dh-params-file", anyText, ""),
		kept("tls-prefer-server-ciphers", yesNo, false),
		kept("tls-session-cache-size", count, 20480),
		kept("max-new-tls-connections-per-cycle", integer(1, 1000), 1),
	}},
	{"The allocator", []setting{
		kept("jemalloc-bg-thread", yesNo, true),
		kept("disable-thp", yesNo, true).startOnly(),
		kept("activedefrag", yesNo, false),
		kept("active-defrag-cycle-min", integer(1, 99), 1),
		kept("active-defrag-cycle-max", integer(1, 99), 25),
		kept("active-defrag-threshold-lower", integer(0, 1000), 10),
		kept("active-defrag-threshold-upper", integer(0, 1000), 100),
		kept("active-defrag-ignore-bytes", sizeFrom(1), 100*mb),
		kept("active-defrag-max-scan-fields", integer(1, math.MaxInt64), 1000),
	}},
	{"Expiry, rehashing and freeing", []setting{
		kept("maxmemory-eviction-tenacity", integer(0, 100), 10),
		kept("active-expire-effort", integer(1, 10), 1),
		kept("activerehashing", yesNo, true),
		kept("lazyexpire-nested-arbitrary-keys", yesNo, true).hidden(),
		kept("lazyfree-lazy-eviction", yesNo, false),
		kept("lazyfree-lazy-expire", yesNo, false),
		kept("lazyfree-lazy-server-del", yesNo, false),
		kept("lazyfree-lazy-user-del", yesNo, false),
		kept("lazyfree-lazy-user-flush", yesNo, false),
	}},
	{"Encodings", []setting{
		kept("list-max-listpack-size", signed, -2).alias("list-max-ziplist-size"),
		kept("list-max-ziplist-entries", largeCount, 512).fileOnly(),
		kept("list-max-ziplist-value", size, 64).fileOnly(),
		kept("list-compress-depth", count, 0),
		kept("array-slice-size", sliceSize, 4096),
		kept("array-sparse-kmin", integer(0, 256), 5),
		kept("array-sparse-kmax", integer(0, 256), 10),
	}},
	{"Banner, process title and crash reports", []setting{
		kept("always-show-logo", yesNo, false).startOnly(),
		kept("ignore-warnings", anyText, ""),
		kept("set-proc-title", yesNo, true).startOnly(),
		kept("proc-title-template", anyText, "{title} {listen-addr} {server-mode}"),
		kept("crash-log-enabled", yesNo, true),
		kept("crash-memcheck-enabled", yesNo, true),
		kept("use-exit-on-panic", yesNo, false).hidden(),
		kept("watchdog-period", count, 0).hidden(),
	}},
}

var sliceSize = integer(256, 65536).where(func(n int) error {
	if bits.OnesCount(uint(n)) != 1 {
		return errors.New("array-slice-size must be a power of two")
	}
	return nil
})
