package config

import (
	"errors"
	"math"
	"strings"
)

// unsupported declares the settings that would change safety or behaviour in a
// way that Sorrel does not provide. To ignore one would mislead the operator.
var unsupported = []topic{
	{"Persistence", []setting{
		offOnly("aof-timestamp-enabled", yesNo, false),
		offOnly("aof-use-rdb-preamble", yesNo, true),
		offOnly("aof-disable-auto-gc", yesNo, false).hidden(),
	}},
	{"Memory limits", []setting{
		offOnly("maxmemory-clients", sizeOrPercent, "0"),
	}},
	{"Replication and failover", []setting{
		offOnly("replicaof", wordList(primaryAddress), "").alias("slaveof").startOnly(),
		offOnly("min-replicas-to-write", count, 0).alias("min-slaves-to-write"),
		offOnly("cluster-enabled", yesNo, false).startOnly(),
		refused("sentinel"),
	}},
	{"Access control", []setting{
		offOnly("tls-dh-params-file", anyText, ""),
		offOnly("hide-user-data-from-log", yesNo, false),
	}},
	{"The operating system", []setting{
		offOnly("syslog-enabled", yesNo, false).startOnly(),
		offOnly("oom-score-adj", oneOf("no", "yes", "relative", "absolute"), "no"),
		offOnly("socket-mark-id", integer(0, math.MaxUint32), 0).startOnly(),
	}},
	{"Other features", []setting{
		offOnly("gopher-enabled", yesNo, false).fileOnly(),
		refused("loadmodule"),
	}},
}

var sizeOrPercent = syntax[string]{
	parse: func(text string) (string, error) {
		if n, err := size.parse(text); err == nil {
			return size.format(n), nil
		}
		digits, isPercent := strings.CutSuffix(text, "%")
		percent, err := largeCount.parse(digits)
		switch {
		case !isPercent || err != nil:
			return "", errors.New("argument must be a memory or percent value")
		case percent > 100:
			return "", errors.New("percentage argument must be less or equal to 100")
		case percent == 0:
			return "0", nil
		}
		return text, nil
	},
	format: verbatim,
}

// primaryAddress spells "no one" as no address.
func primaryAddress(words []string) ([]string, error) {
	if strings.EqualFold(strings.Join(words, " "), "no one") {
		return nil, nil
	}
	return words, nil
}
