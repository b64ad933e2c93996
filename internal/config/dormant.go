package config

import (
	"math"
	"strconv"
)

// dormant declares the settings of features that Sorrel lacks. They are inert,
// because whatever would switch such a feature on is refused.
var dormant = []topic{
	{"Replication", []setting{
		kept("rdb-del-sync-files", yesNo, false),
		kept("masterauth", anyText, ""),
		kept("masteruser", anyText, ""),
		kept("bind-source-addr", anyText, ""),
		kept("min-replicas-max-lag", count, 10).alias("min-slaves-max-lag"),
		kept("propagation-error-behavior", oneOf("ignore", "panic", "panic-on-replicas"), "ignore"),
		kept("shutdown-timeout", count, 10),
		kept("repl-backlog-size", clamped(sizeFrom(1), 16*kb, math.MaxInt64), mb),
		kept("repl-backlog-ttl", largeCount, 3600),
		kept("repl-disable-tcp-nodelay", yesNo, false),
		kept("repl-diskless-load", oneOf("disabled", "on-empty-db", "swapdb", "flushdb"), "disabled"),
		kept("repl-diskless-sync", yesNo, true),
		kept("repl-diskless-sync-delay", count, 5),
		kept("repl-diskless-sync-max-replicas", count, 0),
		kept("repl-ping-replica-period", positive, 10).alias("repl-ping-slave-period"),
		kept("repl-rdb-channel", yesNo, true).hidden(),
		kept("repl-timeout", positive, 60),
		kept("replica-announce-ip", anyText, "").alias("slave-announce-ip"),
		kept("replica-announce-port", portNumber, 0).alias("slave-announce-port"),
		kept("replica-announced", yesNo, true),
		kept("replica-full-sync-buffer-limit", size, 0),
		kept("replica-ignore-disk-write-errors", yesNo, false),
		kept("replica-ignore-maxmemory", yesNo, true).alias("slave-ignore-maxmemory"),
		kept("replica-lazy-flush", yesNo, false).alias("slave-lazy-flush"),
		kept("replica-priority", count, 100).alias("slave-priority"),
		kept("replica-read-only", yesNo, true).alias("slave-read-only"),
		kept("replica-serve-stale-data", yesNo, true).alias("slave-serve-stale-data"),
	}},
	{"Cluster", []setting{
		kept("cluster-allow-pubsubshard-when-down", yesNo, true),
		kept("cluster-allow-reads-when-down", yesNo, false),
		kept("cluster-allow-replica-migration", yesNo, true),
		kept("cluster-announce-bus-port", portNumber, 0),
		kept("cluster-announce-hostname", anyText, ""),
		kept("cluster-announce-human-nodename", anyText, ""),
		kept("cluster-announce-ip", anyText, ""),
		kept("cluster-announce-port", portNumber, 0),
		kept("cluster-announce-tls-port", portNumber, 0),
		kept("cluster-compatibility-sample-ratio", integer(0, 100), 0),
		kept("cluster-config-file", anyText, "nodes.conf").startOnly(),
		kept("cluster-link-sendbuf-limit", size, 0),
		kept("cluster-migration-barrier", count, 1),
		kept("cluster-node-timeout", largeCount, 15000),
		kept("cluster-ping-interval", largeCount, 0).hidden(),
		kept("cluster-port", portNumber, 0).startOnly(),
		kept("cluster-preferred-endpoint-type", oneOf("ip", "hostname", "unknown-endpoint"), "ip"),
		kept("cluster-replica-no-failover", yesNo, false).alias("cluster-slave-no-failover"),
		kept("cluster-replica-validity-factor", count, 10).alias("cluster-slave-validity-factor"),
		kept("cluster-require-full-coverage", yesNo, true),
		kept("cluster-slot-migration-handoff-max-lag-bytes", size, mb),
		kept("cluster-slot-migration-max-archived-tasks", positive, 32).hidden(),
		kept("cluster-slot-migration-sync-buffer-drain-timeout", largeCount, 60000).hidden(),
		kept("cluster-slot-migration-write-pause-timeout", largeCount, 10000),
		kept("cluster-slot-stats-enabled", anyOf("no", "yes", "cpu", "net", "mem"), "no"),
	}},
	{"TLS between servers", []setting{
		kept("tls-client-cert-file", anyText, ""),
		kept("tls-client-key-file", anyText, ""),
		kept("tls-client-key-file-pass", anyText, ""),
		kept("tls-cluster", yesNo, false),
		kept("tls-replication", yesNo, false),
	}},
	{"Scripts", []setting{
		kept("lua-enable-deprecated-api", yesNo, false).startOnly().hidden(),
		kept("lua-replicate-commands", yesNo, true).fileOnly(),
	}},
	{"Statistics", []setting{
		kept("key-memory-histograms", yesNo, false),
	}},
	{"Vector sets and sorting", []setting{
		kept("vset-force-single-threaded-execution", yesNo, false),
		kept("locale-collate", anyText, ""),
	}},
	{"Syslog and the OOM killer", []setting{
		kept("syslog-ident", anyText, "redis").startOnly(),
		kept("syslog-facility", syslogFacility, "local0").startOnly(),
		kept("oom-score-adj-values", wordList(oomScores), "0 200 800"),
	}},
}

var syslogFacility = oneOf("user", "local0", "local1", "local2", "local3", "local4", "local5", "local6", "local7")

func oomScores(words []string) ([]string, error) {
	if len(words) != 3 {
		return nil, errArity
	}
	for i, word := range words {
		score, err := strconv.Atoi(word)
		if err != nil || score < -2000 || score > 2000 {
			return nil, redisError("Invalid oom-score-adj-values, elements must be between -2000 and 2000.")
		}
		words[i] = strconv.Itoa(score)
	}
	return words, nil
}
