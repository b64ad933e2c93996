// Package config holds a server's settings and reads them as Redis does.
//
// One declaration per setting drives the configuration file, the command line,
// CONFIG GET and SET, and the tables in docs/configuration.md. Every directive
// of Redis is declared, in one of three ways:
//
//   - field: the server honours it, through a typed field of [Config];
//   - kept: it is checked and remembered, and has no effect;
//   - offOnly: it would change safety or behaviour, so only the value that
//     means off is accepted.
//
// All three take a name, a syntax and a default, so implementing a setting is a
// matter of adding its field and changing the constructor.
//
// A Config is never changed once shared. A [Store] swaps whole snapshots, which
// spares readers a lock and makes CONFIG SET all or nothing.
package config

import (
	"io/fs"
	"path/filepath"
	"time"

	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/value"
)

// Config is a snapshot of the settings. Start from [Default].
type Config struct {
	Port           int      // 0 means no TCP
	Bind           []string // "*" is all of IPv4, "::*" all of IPv6; a "-" prefix marks an address as optional
	ProtectedMode  bool
	UnixSocket     string      // see [Config.Path]
	UnixSocketPerm fs.FileMode // 0 leaves the mode to the umask
	TCPBacklog     int
	TCPKeepalive   time.Duration // 0 means none
	Timeout        time.Duration // 0 means never
	MaxClients     int
	RequirePass    string
	Databases      int
	EventLoops     int // 0 means one per core

	Dir            string
	DBFilename     string
	AppendFilename string
	AppendDirname  string
	Persistence

	LogLevel LogLevel
	LogFile  string // see [Config.Path]
	PidFile  string // see [Config.Path]
	Process

	ProtoMaxBulkLen         int64
	ClientQueryBufferLimit  int64
	ClientOutputBufferLimit OutputLimits

	TrackingTableMaxKeys int // 0 means no limit

	Memory
	Observation

	BusyReplyMillis int // see [Config.BusyReplyThreshold]

	Replication Replication

	Sentinel Sentinel
	Failover Failover
	Cluster  Cluster

	Access Access
	TLS    TLS

	Values value.Limits

	NotifyKeyspaceEvents notify.Flags

	// File is the absolute path of the configuration file, if there is one.
	File string

	// kept holds the values given to settings that have no field. Copies of a
	// Config share it, so it is replaced rather than changed.
	kept map[string]string
}

// Default returns a new Config with every setting at its default.
func Default() *Config {
	c := new(Config)
	for _, s := range honoured {
		s.reset(c)
	}
	return c
}

// Path resolves a file name from the settings. Redis makes Dir its working
// directory, so relative names are relative to it.
func (c *Config) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(c.Dir, name)
}
