package config

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sorrel-db/sorrel/internal/rdb"
)

// Persistence is the settings that say what is kept on disk, and how.
type Persistence struct {
	AppendOnly bool
	// AppendOnlyGiven is false if AppendOnly was left to follow the save rules.
	AppendOnlyGiven   bool
	AppendFsync       Fsync
	RewritePercentage int
	RewriteMinSize    int64
	LoadTruncated     bool
	LoadCorruptTail   int // bytes

	Save                  []SaveRule
	StopWritesOnSaveError bool
	RDBCompression        bool
	RDBChecksum           bool
	KeySaveMicros         int
	RDBDialect            rdb.Dialect

	LoadFrom            Source
	OnSigint, OnSigterm Shutdown

	saveGiven bool
	diskless  bool
}

// A SaveRule asks for a snapshot once so much time has passed since the last, with so many changes.
type SaveRule struct {
	After   time.Duration
	Changes int64
}

// Fsync says when the append-only file is synced.
type Fsync uint8

// The policies.
const (
	FsyncEverySecond Fsync = iota
	FsyncAlways
	FsyncNever
)

// A Source is the files that a server starts from.
type Source uint8

// The sources.
const (
	LoadAuto Source = iota
	LoadAOF
	LoadRDB
)

// Shutdown is the options of SHUTDOWN.
type Shutdown struct{ Save, NoSave, Now, Force bool }

var errDiskless = errors.New("this server has no folder to keep data in")

var persistence = []setting{
	field("appendonly", yesNo, true, func(c *Config) *bool { return &c.AppendOnly },
		"Write every change to the append-only file before replying. If it is not given, `save \"\"` at start-up turns it off.",
	).then(func(c *Config) error {
		c.AppendOnlyGiven = true
		return c.checkDiskless()
	}),
	field("appendfsync", enum[Fsync]([]string{"everysec", "always", "no"}), FsyncEverySecond,
		func(c *Config) *Fsync { return &c.AppendFsync },
		"When that file is synced, which bounds what a power cut loses."),
	field("auto-aof-rewrite-percentage", count, 100, func(c *Config) *int { return &c.RewritePercentage },
		"Rewrite the append-only file when it has grown by this much. 0 means never."),
	field("auto-aof-rewrite-min-size", size, 64*mb, func(c *Config) *int64 { return &c.RewriteMinSize },
		"But not while it is smaller than this."),
	field("aof-load-truncated", yesNo, true, func(c *Config) *bool { return &c.LoadTruncated },
		"Cut a torn tail off at start-up, instead of stopping."),
	field("aof-load-corrupt-tail-max-size", largeCount, 0, func(c *Config) *int { return &c.LoadCorruptTail },
		"Cut off a damaged tail too, if it has at most so many bytes."),
	field("save", saveRules, []SaveRule{{time.Hour, 1}, {5 * time.Minute, 100}, {time.Minute, 10000}},
		func(c *Config) *[]SaveRule { return &c.Save },
		"Take a snapshot after so many seconds with so many changes, and at shutdown. Several lines add up.",
	).adding().then(func(c *Config) error {
		c.saveGiven = true
		return c.checkDiskless()
	}),
	field("stop-writes-on-bgsave-error", yesNo, true, func(c *Config) *bool { return &c.StopWritesOnSaveError },
		"While there are `save` rules, refuse writes from when a background snapshot fails until one succeeds."),
	field("rdbcompression", yesNo, true, func(c *Config) *bool { return &c.RDBCompression },
		"Compress long strings in snapshots."),
	field("rdbchecksum", yesNo, true, func(c *Config) *bool { return &c.RDBChecksum },
		"End snapshots with a checksum.").startOnly(),
	field("rdb-key-save-delay", signed, 0, func(c *Config) *int { return &c.KeySaveMicros },
		"Microseconds that a snapshot waits for each key, if positive. It is for testing.").hidden(),
	field("rdb-dialect", enum[rdb.Dialect]([]string{rdb.Redis: "redis", rdb.Valkey: "valkey"}), rdb.Redis,
		func(c *Config) *rdb.Dialect { return &c.RDBDialect },
		"Whose format to write for data that the two store differently. Redis has no such setting."),
	field("load-from", enum[Source]([]string{"auto", "aof", "rdb"}), LoadAuto, func(c *Config) *Source { return &c.LoadFrom },
		"Which to start from if there is both an append-only file and a snapshot. Redis has no such setting.").ownStartOnly().once(),
	field("shutdown-on-sigint", shutdownOptions, Shutdown{}, func(c *Config) *Shutdown { return &c.OnSigint },
		"The options of SHUTDOWN that SIGINT stands for."),
	field("shutdown-on-sigterm", shutdownOptions, Shutdown{}, func(c *Config) *Shutdown { return &c.OnSigterm },
		"Those that SIGTERM stands for."),
}

// then adds a step to follow each change of a setting.
func (s setting) then(step func(*Config) error) setting {
	set := s.set
	s.set = func(c *Config, text string) error {
		if err := set(c, text); err != nil {
			return err
		}
		return step(c)
	}
	return s
}

func (s setting) adding() setting {
	s.adds = true
	return s
}

// once keeps CONFIG REWRITE from making a choice for one start into that of all.
func (s setting) once() setting {
	s.transient = true
	return s
}

// HasDir reports whether a path, as the process sees it, is that of the dir setting.
func (c *Config) HasDir(path string) bool {
	if path == c.Dir {
		return true
	}
	own, _ := filepath.Abs(c.Dir) // this fails only if the working directory is gone
	other, _ := filepath.Abs(path)
	return own == other
}

// followSaveRules gives a pure cache to those who ask for one as they would ask Redis.
func (p *Persistence) followSaveRules() {
	if !p.AppendOnlyGiven {
		p.AppendOnly = len(p.Save) > 0
	}
}

// KeepInMemory turns persistence off for good. It fails if a setting has asked for some.
func (p *Persistence) KeepInMemory() error {
	p.diskless, p.AppendOnly = true, p.AppendOnly && p.AppendOnlyGiven
	if !p.saveGiven {
		p.Save = nil
	}
	return p.checkDiskless()
}

func (p *Persistence) checkDiskless() error {
	if p.diskless && (p.AppendOnly || len(p.Save) > 0) {
		return errDiskless
	}
	return nil
}

var saveRules = syntax[[]SaveRule]{
	parse: func(text string) (rules []SaveRule, err error) {
		const invalid = redisError("Invalid save parameters")
		words := strings.Fields(text)
		if len(words)%2 != 0 {
			return nil, invalid
		}
		for rule := range slices.Chunk(words, 2) {
			after, afterErr := seconds.parse(rule[0])
			changes, changesErr := largeCount.parse(rule[1])
			if cmp.Or(afterErr, changesErr) != nil || after == 0 {
				return nil, invalid
			}
			rules = append(rules, SaveRule{after, int64(changes)})
		}
		return rules, nil
	},
	format: func(rules []SaveRule) string {
		var words []string
		for _, rule := range rules {
			words = append(words, seconds.format(rule.After), strconv.FormatInt(rule.Changes, 10))
		}
		return strings.Join(words, " ")
	},
	list:    true,
	accepts: "pairs of seconds and changes",
}

var shutdownWords = anyOf("default", "save", "nosave", "now", "force")

var shutdownOptions = syntax[Shutdown]{
	parse: func(text string) (Shutdown, error) {
		text, err := shutdownWords.parse(text)
		has := func(word string) bool { return slices.Contains(strings.Fields(text), word) }
		if has("save") && has("nosave") {
			err = errors.New("shutdown options SAVE and NOSAVE can't be used simultaneously")
		}
		return Shutdown{has("save"), has("nosave"), has("now"), has("force")}, err
	},
	format: func(s Shutdown) string {
		var words []string
		for i, given := range []bool{s.Save, s.NoSave, s.Now, s.Force} {
			if given {
				words = append(words, []string{"save", "nosave", "now", "force"}[i])
			}
		}
		return cmp.Or(strings.Join(words, " "), "default")
	},
	list:    true,
	accepts: "default, or any of save, nosave, now, force",
}
