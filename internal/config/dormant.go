package config

import (
	"strconv"
)

// dormant declares the settings of features that Sorrel lacks. They are inert,
// because whatever would switch such a feature on is refused.
var dormant = []topic{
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
		kept("tls-cluster", yesNo, false),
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
	{"The OOM killer", []setting{
		kept("oom-score-adj-values", wordList(oomScores), "0 200 800"),
	}},
}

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
