package config

import (
	"log/slog"
	"math"
)

// LogLevel is the least severe kind of message that is logged.
type LogLevel uint8

// The log levels, from most to least talkative.
const (
	LogDebug LogLevel = iota
	LogVerbose
	LogNotice
	LogWarning
	LogNothing
)

var logLevelNames = []string{
	LogDebug:   "debug",
	LogVerbose: "verbose",
	LogNotice:  "notice",
	LogWarning: "warning",
	LogNothing: "nothing",
}

func (l LogLevel) String() string { return logLevelNames[l] }

// Level implements [slog.Leveler].
func (l LogLevel) Level() slog.Level {
	return [...]slog.Level{
		LogDebug:   slog.LevelDebug,
		LogVerbose: (slog.LevelDebug + slog.LevelInfo) / 2,
		LogNotice:  slog.LevelInfo,
		LogWarning: slog.LevelWarn,
		LogNothing: math.MaxInt32,
	}[l]
}

// MaxMemoryPolicy says which keys are evicted first.
type MaxMemoryPolicy uint8

// The policies, in the order in which error replies list them.
const (
	VolatileLRU MaxMemoryPolicy = iota
	VolatileLFU
	VolatileRandom
	VolatileTTL
	VolatileLRM
	AllKeysLRU
	AllKeysLFU
	AllKeysRandom
	AllKeysLRM
	NoEviction
)

var policyNames = []string{
	VolatileLRU:    "volatile-lru",
	VolatileLFU:    "volatile-lfu",
	VolatileRandom: "volatile-random",
	VolatileTTL:    "volatile-ttl",
	VolatileLRM:    "volatile-lrm",
	AllKeysLRU:     "allkeys-lru",
	AllKeysLFU:     "allkeys-lfu",
	AllKeysRandom:  "allkeys-random",
	AllKeysLRM:     "allkeys-lrm",
	NoEviction:     "noeviction",
}

func (p MaxMemoryPolicy) String() string { return policyNames[p] }
