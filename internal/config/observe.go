package config

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// Observation is the settings of the slow log and of the statistics on latency.
type Observation struct {
	SlowMicros         int // -1 turns the slow log off
	SlowlogLength      int
	SlowlogArgs        int
	SlowlogArgLength   int
	LatencyMillis      int // 0 turns the latency monitor off
	LatencyTracking    bool
	LatencyPercentiles string // numbers, separated by spaces
}

var observation = []setting{
	field("slowlog-log-slower-than", integer(-1, math.MaxInt64), 10000, func(c *Config) *int { return &c.SlowMicros },
		"Microseconds from which a command goes into the slow log. -1 means never. Under 1000, every command is timed, which costs speed."),
	field("slowlog-max-len", largeCount, 128, func(c *Config) *int { return &c.SlowlogLength },
		"How many commands the slow log keeps."),
	field("slowlog-entry-max-argc", integer(2, math.MaxInt32), 32, func(c *Config) *int { return &c.SlowlogArgs },
		"How many words of each it keeps."),
	field("slowlog-entry-max-string-len", integer(1, math.MaxInt64), 128, func(c *Config) *int { return &c.SlowlogArgLength },
		"How many bytes of each word it keeps."),
	field("latency-monitor-threshold", largeCount, 0, func(c *Config) *int { return &c.LatencyMillis },
		"Milliseconds from which an event is kept for LATENCY. 0 means never."),
	field("latency-tracking", yesNo, true, func(c *Config) *bool { return &c.LatencyTracking },
		"Keep a histogram of each command's times."),
	field("latency-tracking-info-percentiles", percentileList(), "50 99 99.9", func(c *Config) *string { return &c.LatencyPercentiles },
		"The percentiles that INFO latencystats shows."),
}

func percentileList() syntax[string] {
	syn := wordList(percentiles)
	syn.accepts = "numbers from 0 to 100"
	return syn
}

func percentiles(words []string) ([]string, error) {
	for i, word := range words {
		p, err := strconv.ParseFloat(word, 64)
		if err != nil || math.IsNaN(p) {
			return nil, redisError("Invalid latency-tracking-info-percentiles parameters")
		}
		if p < 0 || p > 100 {
			return nil, errors.New("latency-tracking-info-percentiles parameters should sit between [0.0,100.0]")
		}
		words[i] = strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(p, 'f', 6, 64), "0"), ".")
	}
	return words, nil
}
