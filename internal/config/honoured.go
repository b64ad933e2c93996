package config

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	maxDatabases  = 65536
	maxEventLoops = 1024
	maxAddresses  = 16
)

// honoured declares the settings that the server acts on.
var honoured = slices.Concat(
	general, allLight(encodings), process, memory, accessSettings, tlsSettings, allLight(notifications), allLight(tracking),
	persistence, replication, failover, cluster, allLight(scriptSettings), allLight(observation),
)

var general = []setting{
	field("port", portNumber, 6379, func(c *Config) *int { return &c.Port },
		"The TCP port. 0 turns TCP off."),
	bindSetting(),
	field("protected-mode", yesNo, true, func(c *Config) *bool { return &c.ProtectedMode },
		"While the default user has no password, serve only loopback and Unix socket clients.").light(),
	field("requirepass", anyText, "", func(c *Config) *string { return &c.RequirePass },
		"The default user's password, which clients give to AUTH or HELLO."),
	field("unixsocket", anyText, "", func(c *Config) *string { return &c.UnixSocket },
		"The path of a Unix socket to listen on.").startOnly(),
	field("unixsocketperm", permissions, 0, func(c *Config) *fs.FileMode { return &c.UnixSocketPerm },
		"That socket's mode. 0 leaves it to the umask.").startOnly(),
	field("tcp-backlog", count, 511, func(c *Config) *int { return &c.TCPBacklog },
		"How many connections may wait to be accepted.").startOnly(),
	field("tcp-keepalive", seconds, 300*time.Second, func(c *Config) *time.Duration { return &c.TCPKeepalive },
		"Silence after which TCP probes a client. 0 means never.").light(),
	field("timeout", seconds, 0, func(c *Config) *time.Duration { return &c.Timeout },
		"Idle time after which a client is closed, unless it is blocked or subscribed. 0 means never.").light(),
	field("maxclients", integer(1, math.MaxUint32), 10000, func(c *Config) *int { return &c.MaxClients },
		"How many clients may be connected at once."),
	field("event-loops", integer(0, maxEventLoops), 0, func(c *Config) *int { return &c.EventLoops },
		"How many threads serve clients. 0 means one per core. Redis has no such setting.").ownStartOnly(),
	field("databases", integer(1, maxDatabases), 16, func(c *Config) *int { return &c.Databases },
		"How many databases SELECT can choose from.").startOnly(),

	field("proto-max-bulk-len", sizeFrom(mb), 512*mb, func(c *Config) *int64 { return &c.ProtoMaxBulkLen },
		"The longest argument, and the longest string.").light(),
	field("client-query-buffer-limit", sizeFrom(mb), gb, func(c *Config) *int64 { return &c.ClientQueryBufferLimit },
		"How much unprocessed input a client may have before it is closed.").light(),
	outputLimitsSetting().light(),

	field("loglevel", enum[LogLevel](logLevelNames), LogNotice, func(c *Config) *LogLevel { return &c.LogLevel },
		"The least severe messages to log.").light(),
	field("logfile", anyText, "", func(c *Config) *string { return &c.LogFile },
		"A file to append the log to, instead of printing it.").startOnly(),
	field("pidfile", anyText, "", func(c *Config) *string { return &c.PidFile },
		"A file that holds the process ID while the server runs.").startOnly(),

	dirSetting().protected(),
	field("dbfilename", baseName("dbfilename", "filename"), "dump.rdb", func(c *Config) *string { return &c.DBFilename },
		"The snapshot's name in `dir`.").protected(),
	field("appendfilename", requiredBaseName("appendfilename", "filename"), "appendonly.aof",
		func(c *Config) *string { return &c.AppendFilename },
		"How the names of the append-only files begin.").startOnly(),
	field("appenddirname", requiredBaseName("appenddirname", "dirname"), "appendonlydir",
		func(c *Config) *string { return &c.AppendDirname },
		"The folder in `dir` for the append-only files.").startOnly(),
}

var encodings = []setting{
	field("hash-max-listpack-entries", largeCount, 512, func(c *Config) *int { return &c.Values.HashEntries },
		"The most fields in a packed hash, which keeps them in the order added.").alias("hash-max-ziplist-entries"),
	field("hash-max-listpack-value", size, 64, func(c *Config) *int64 { return &c.Values.HashValue },
		"The longest field or value in a packed hash.").alias("hash-max-ziplist-value"),
	field("set-max-intset-entries", largeCount, 512, func(c *Config) *int { return &c.Values.IntSetEntries },
		"The most members in a packed set of integers, which keeps them sorted."),
	field("set-max-listpack-entries", largeCount, 128, func(c *Config) *int { return &c.Values.SetEntries },
		"The most members in any other packed set, which keeps them in the order added."),
	field("set-max-listpack-value", largeCount, 64, func(c *Config) *int { return &c.Values.SetValue },
		"The longest member in a packed set."),
	field("zset-max-listpack-entries", largeCount, 128, func(c *Config) *int { return &c.Values.SortedSetEntries },
		"The most members in a packed sorted set.").alias("zset-max-ziplist-entries"),
	field("zset-max-listpack-value", size, 64, func(c *Config) *int64 { return &c.Values.SortedSetValue },
		"The longest member in a packed sorted set.").alias("zset-max-ziplist-value"),
	field("hll-sparse-max-bytes", size, 3000, func(c *Config) *int64 { return &c.Values.HLLSparseBytes },
		"The size at which a HyperLogLog becomes dense."),
	field("stream-node-max-bytes", size, 4*kb, func(c *Config) *int64 { return &c.Values.StreamNodeBytes },
		"The most bytes in a node of a stream, the unit of approximate trimming. 0 means any."),
	field("stream-node-max-entries", largeCount, 100, func(c *Config) *int { return &c.Values.StreamNodeEntries },
		"The most entries in such a node. 0 means any."),
	field("stream-idmp-duration", integer(1, 86400), 100, func(c *Config) *int { return &c.Values.StreamIdempotenceSeconds },
		"For how many seconds a new stream remembers an idempotent XADD."),
	field("stream-idmp-maxsize", integer(1, 10000), 100, func(c *Config) *int { return &c.Values.StreamIdempotenceEntries },
		"How many of those it remembers for each producer."),
}

func bindSetting() setting {
	addresses := syntax[[]string]{
		parse: func(text string) ([]string, error) {
			list := strings.Fields(text)
			if len(list) > maxAddresses {
				return nil, redisError("Too many bind addresses specified.")
			}
			return list, nil
		},
		format:  func(list []string) string { return strings.Join(list, " ") },
		list:    true,
		accepts: fmt.Sprintf("up to %d addresses", maxAddresses),
	}
	all := []string{"*", "-::*"}
	s := field("bind", addresses, all, func(c *Config) *[]string { return &c.Bind },
		"Where to listen. `*` is all of IPv4 and `::*` all of IPv6. An address after `-` is skipped if unavailable.")
	s.reset = func(c *Config) { c.Bind = slices.Clone(all) } // each Default gets a slice of its own
	return s
}

func dirSetting() setting {
	return setting{
		names:   []string{"dir"},
		accepts: "an existing folder",
		about:   "Where files go. Relative paths in other settings start here.",
		reset:   func(c *Config) { c.Dir = "." },
		set: func(c *Config, text string) error {
			if text == "" {
				return errors.New("dir can't be empty")
			}
			dir, err := filepath.Abs(c.Path(text))
			if err != nil {
				return err
			}
			info, err := os.Stat(dir)
			if err != nil {
				return pathError(err)
			}
			if !info.IsDir() {
				return fmt.Errorf("%q is not a directory", dir)
			}
			c.Dir = dir
			return nil
		},
		get: func(c *Config) string {
			dir, err := filepath.Abs(c.Dir)
			if err != nil { // the working directory is gone
				return c.Dir
			}
			return dir
		},
	}
}

var permissions = syntax[fs.FileMode]{
	parse: func(text string) (fs.FileMode, error) {
		mode, err := strconv.ParseInt(text, 8, 64)
		if err != nil {
			return 0, errors.New("argument couldn't be parsed as an octal number")
		}
		if mode < 0 || mode > int64(fs.ModePerm) {
			return 0, errors.New("argument must be between 0 and 777 inclusive")
		}
		return fs.FileMode(mode), nil
	},
	format:  func(mode fs.FileMode) string { return strconv.FormatUint(uint64(mode), 8) },
	accepts: "octal, 0 to 777",
}

// baseName is the syntax of a name that stays within dir.
func baseName(directive, kind string) syntax[string] {
	syn := anyText.where(func(name string) error {
		if strings.ContainsAny(name, `/\`) {
			return fmt.Errorf("%s can't be a path, just a %s", directive, kind)
		}
		return nil
	})
	syn.accepts = "a name, not a path"
	return syn
}

func requiredBaseName(directive, kind string) syntax[string] {
	return baseName(directive, kind).where(func(name string) error {
		if name == "" {
			return fmt.Errorf("%s can't be empty", directive)
		}
		return nil
	})
}
