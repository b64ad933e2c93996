package config

import (
	"math"
)

// unsupported declares the settings that would change safety or behaviour in a
// way that Sorrel does not provide. To ignore one would mislead the operator.
var unsupported = []topic{
	{"Persistence", []setting{
		offOnly("aof-timestamp-enabled", yesNo, false),
		offOnly("aof-use-rdb-preamble", yesNo, true),
		offOnly("aof-disable-auto-gc", yesNo, false).hidden(),
	}},
	{"Access control", []setting{
		offOnly("hide-user-data-from-log", yesNo, false),
	}},
	{"The operating system", []setting{
		offOnly("oom-score-adj", oneOf("no", "yes", "relative", "absolute"), "no"),
		offOnly("socket-mark-id", integer(0, math.MaxUint32), 0).startOnly(),
	}},
	{"Other features", []setting{
		offOnly("gopher-enabled", yesNo, false).fileOnly(),
		refused("loadmodule"),
	}},
}
