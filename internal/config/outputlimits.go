package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// OutputLimit bounds the replies that may wait for one client to read them.
// A limit of zero bytes is no limit.
type OutputLimit struct {
	Hard    int64 // bytes at which the client is closed at once
	Soft    int64 // bytes at which it is closed after SoftFor
	SoftFor time.Duration
}

// OutputLimits holds the limit for each class of client.
type OutputLimits struct {
	Normal, Replica, PubSub OutputLimit
}

func outputLimitsSetting() setting {
	return setting{
		names:   []string{"client-output-buffer-limit"},
		list:    true,
		accepts: "class, hard size, soft size, seconds; repeated",
		about: "Close a client whose unread replies reach the hard size, or stay at the soft size for that long. " +
			"0 means no limit. The classes are `normal`, `replica` and `pubsub`; those left out keep their limits.",
		reset: func(c *Config) {
			c.ClientOutputBufferLimit = OutputLimits{
				Replica: OutputLimit{Hard: 256 * mb, Soft: 64 * mb, SoftFor: time.Minute},
				PubSub:  OutputLimit{Hard: 32 * mb, Soft: 8 * mb, SoftFor: time.Minute},
			}
		},
		set: func(c *Config, text string) error { return c.ClientOutputBufferLimit.update(strings.Fields(text)) },
		get: func(c *Config) string {
			l := c.ClientOutputBufferLimit
			return fmt.Sprintf("normal %s slave %s pubsub %s", l.Normal.text(), l.Replica.text(), l.PubSub.text())
		},
	}
}

func (l OutputLimit) text() string {
	return fmt.Sprintf("%d %d %s", l.Hard, l.Soft, seconds.format(l.SoftFor))
}

// update changes the classes that words name, and leaves the others.
func (l *OutputLimits) update(words []string) error {
	const wordsPerClass = 4
	if len(words)%wordsPerClass != 0 {
		return redisError("Wrong number of arguments in buffer limit configuration.")
	}
	for clause := range slices.Chunk(words, wordsPerClass) {
		var limit *OutputLimit
		switch strings.ToLower(clause[0]) {
		case "normal":
			limit = &l.Normal
		case "replica", "slave":
			limit = &l.Replica
		case "pubsub":
			limit = &l.PubSub
		default:
			return redisError("Invalid client class specified in buffer limit configuration.")
		}
		hard, hardErr := size.parse(clause[1])
		soft, softErr := size.parse(clause[2])
		softFor, forErr := seconds.parse(clause[3])
		if cmp.Or(hardErr, softErr, forErr) != nil {
			return redisError("Error in hard, soft or soft_seconds setting in buffer limit configuration.")
		}
		*limit = OutputLimit{Hard: hard, Soft: soft, SoftFor: softFor}
	}
	return nil
}
